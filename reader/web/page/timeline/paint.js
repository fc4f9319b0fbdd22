// Painting one lane. A state has a shape of its own as well as a colour.
import { ink, labelInk, threadInk } from '../theme.js';
import { printable } from '../units.js';
import { LANE_PADDING, SHELF_HEIGHT } from './layout.js';
import { clearPixels, fillColumn, layPixels, pixelOf } from './pixels.js';
import { contentsOf, firstReaching } from './shelves.js';

/** @import {Lane, Lanes, Track} from '../types.js' */
/** @import {LaneRow} from './layout.js' */
/** @import {Pixels} from './pixels.js' */

/**
 * @typedef {object} Brush
 * @property {CanvasRenderingContext2D} context
 * @property {number} from The time at the left edge.
 * @property {number} until
 * @property {number} width
 * @property {CanvasPattern} lost
 * @property {CanvasPattern} unknown
 */

/**
 * @typedef {object} Look
 * @property {string} fill
 * @property {number} top
 * @property {number} height
 * @property {number} least A thin stretch is drawn at least so high.
 * @property {string} [label]
 * @property {string} [text] The label's colour.
 * @property {number} [textY]
 * @property {boolean} [stacks] Its thin stretches stand on those of the tracks before it.
 */

/**
 * @typedef {object} Shelf
 * @property {number} top Of its lane.
 * @property {number} offset Its own top, from there.
 * @property {Pixels} pixels Of its lane.
 * @property {Float64Array} stack How high the thin stretches so far stand in each column.
 * @property {Uint8Array} known Gets a 1 for each column in which the lane has a state.
 */

const LEAST_BAR_WIDTH = 2;
const LEAST_SHARE = 1e-9; // of a column: so that an instant is in one too
const LEAST_RUN_HEIGHT = 2;
const LEAST_LABEL_CHARACTERS = 7; // of one that is cut
const CHARACTER_WIDTH = 6.4;
const PAINTING_ORDER = ['idle', 'waiting', 'running', 'ready', 'irq', 'masked', 'mark'];

/**
 * @param {{from: number, until: number, width: number}} scale
 * @param {number} time
 */
export function xOf({ from, until, width }, time) {
	return (time - from) / (until - from) * width;
}

/** How full each column is, during a sweep. A wide window has a quarter of a million cells. */
let columnShares = new Float64Array();

/**
 * Gives each stretch that is at least `wide` to `bar`, and then to `thin` how the rest fill each column.
 * @param {{from: number, until: number, width: number}} scale
 * @param {Track} track
 * @param {number} wide
 * @param {(left: number, right: number, index: number) => void} bar
 * @param {(column: number, share: number) => void} thin
 */
export function sweep(scale, track, wide, bar, thin) {
	/** @type {number[]} */
	const touched = [];
	/** @type {(time: number) => number} */
	const place = (time) => Math.max(0, Math.min(scale.width, xOf(scale, time)));
	/** @type {(left: number, right: number, share: number) => void} */
	const spread = (left, right, share) => {
		let column = Math.floor(left);

		do {
			if (!columnShares[column])
				touched.push(column);
			columnShares[column] += Math.max(LEAST_SHARE, (Math.min(right, column + 1) - Math.max(left, column)) * share);
		} while (++column < right);
	};

	if (columnShares.length <= scale.width)
		columnShares = new Float64Array(Math.ceil(scale.width) + 1);
	for (let i = firstReaching(track, scale.from); track.from[i] <= scale.until; i++) {
		const left = place(track.from[i]);
		const right = place(track.until[i]);

		if (track.until[i] < scale.from)
			continue;
		if (right - left >= wide)
			bar(left, right, i);
		else
			spread(left, right, 1);
	}
	for (const { from, until, share } of track.cells) {
		if (until > scale.from && from < scale.until)
			spread(place(from), place(until), share);
	}

	for (const column of touched) {
		thin(column, columnShares[column]);
		columnShares[column] = 0;
	}
}

/**
 * @param {Track} track
 * @param {Lane} lane
 * @param {number} height Of the lane's own shelf.
 * @returns {Look}
 */
function lookOf({ activity, thread, label, forLock }, { kind }, height) {
	const whole = { top: 0, height, least: 3, text: ink('on-bar') };

	switch (activity) {
	case 'running':
		return { ...whole, fill: threadInk(thread), least: LEAST_RUN_HEIGHT, stacks: true,
			label: kind === 'cpu' ? label : 'running' };
	case 'ready':
		return { fill: ink('ready'), top: height * 0.35, height: height * 0.65, least: 0, stacks: true,
			label: 'ready', text: ink('on-soft') };
	case 'waiting':
		return forLock
			? { fill: ink('blocked'), top: height - 5, height: 5, least: 0, label, text: ink('blocked'), textY: height / 2 - 3 }
			: { fill: ink('waiting'), top: height - 2, height: 2, least: 0, label, text: ink('faint'), textY: height / 2 - 1 };
	case 'idle':
		return { fill: ink('waiting'), top: height - 1, height: 1, least: 1 };
	case 'irq':
	case 'masked':
		return kind === 'irq' ? { ...whole, fill: ink(activity), least: 6, label }
			: { fill: ink(activity), top: -3, height: kind === 'cpu' ? 5 : 4, least: kind === 'cpu' ? 1 : 0 };
	case 'mark':
		return { fill: ink('text'), top: -3, height: 7, least: 7 };
	default:
		return { top: 0, height: SHELF_HEIGHT - 1, least: 4, text: ink('on-soft'),
			fill: activity === 'holding' ? ink('holding') : labelInk(label),
			label: activity === 'holding' ? `holds ${label}` : label };
	}
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} left
 * @param {number} right
 * @param {number} y
 */
function writeWithin(context, text, left, right, y) {
	const room = Math.floor((right - left - 6) / CHARACTER_WIDTH);
	const shown = printable(text);

	if (room >= Math.min(shown.length, LEAST_LABEL_CHARACTERS))
		context.fillText(shown.length > room ? `${shown.slice(0, room - 1)}…` : shown, left + 4, y, right - left - 6);
}

/**
 * @param {Brush} brush
 * @param {Track} track
 * @param {Look} look
 * @param {Shelf} shelf
 */
function paintTrack(brush, track, look, { top: rowTop, offset, pixels, stack, known }) {
	const { context } = brush;
	const y = rowTop + offset;
	const foot = Math.round(offset + look.top + look.height);
	const pixel = pixelOf(look.fill);
	const isMark = track.activity === 'mark';
	const isState = !isMark && offset === LANE_PADDING;

	context.fillStyle = look.fill;
	sweep(brush, track, LEAST_BAR_WIDTH, (left, right) => {
		if (isState)
			known.fill(1, left, Math.ceil(right));
		context.fillRect(left, y + look.top, right - left - (right - left > 6 && look.height > 5 ? 0.5 : 0), look.height);
		if (look.label && right - left > 2 * CHARACTER_WIDTH) {
			context.fillStyle = look.text ?? '';
			writeWithin(context, look.label, left, right, y + (look.textY ?? look.top + look.height / 2 + 0.5));
			context.fillStyle = look.fill;
		}
	}, (column, share) => {
		const below = look.stacks ? stack[column] : 0;
		const above = Math.min(below + Math.min(share, 1) * look.height, look.stacks ? look.top + look.height : look.height);
		// The least height is the column's, so that many thin stretches do not add up to more than they are.
		const bottom = below && Math.max(Math.round(below), LEAST_RUN_HEIGHT);
		const top = Math.max(Math.round(above), look.least);

		if (top > bottom)
			fillColumn(pixels, column, foot - top, foot - bottom, pixel);
		if (isMark)
			fillColumn(pixels, column + 1, foot - top, foot, pixel);
		if (isState)
			known[column] = 1;
		if (look.stacks)
			stack[column] = above;
	});
}

/**
 * A 1 for each column that those tracks touch.
 * @param {Brush} brush
 * @param {Track[]} tracks
 */
function columnsOf(brush, tracks) {
	const covered = new Uint8Array(Math.ceil(brush.width) + 2);

	for (const track of tracks)
		sweep(brush, track, 1, (left, right) => covered.fill(1, left, Math.ceil(right)), (column) => (covered[column] = 1));
	return covered;
}

/**
 * Hatches the lost columns of a lane's own shelf, and dots those of which nothing is known.
 * @param {Brush} brush
 * @param {Lanes} window
 * @param {LaneRow & {lane: Lane}} row
 * @param {Uint8Array} known
 * @param {number} y
 */
function paintTextures(brush, window, { lane, bar }, known, y) {
	const lost = columnsOf(brush, contentsOf(window, lane).gaps);
	const [first, last] = [xOf(brush, window.from), xOf(brush, Math.min(window.until, lane.exited ?? Infinity))];
	const showsEveryGap = lane.kind === 'cpu' || lane.kind === 'irq';
	/** @type {(column: number) => CanvasPattern|false} */
	const textureAt = (column) => (lost[column] && (showsEveryGap || !known[column]) ? brush.lost
		: !known[column] && lane.kind !== 'irq' && column >= first && column + 1 <= last && brush.unknown);

	for (let left = 0, right = 1; left < brush.width; left = right++) {
		const fill = textureAt(left);

		while (right < brush.width && textureAt(right) === fill)
			right++;
		if (fill) {
			brush.context.fillStyle = fill;
			brush.context.fillRect(left, y, right - left, bar);
		}
	}
}

/**
 * Each column goes from its least level to its most, on a scale that fits what is in sight.
 * @param {Brush} brush
 * @param {Track[]} tracks
 * @param {LaneRow} row
 * @param {number} y
 */
function paintPlot(brush, tracks, { lane, bar }, y) {
	const { context, from, until } = brush;
	const steps = tracks.flatMap((track) => [
		...track.cells,
		...track.levels.map((level, i) => ({ from: track.from[i], until: track.until[i], least: level, most: level })),
	]).filter((step) => step.until >= from && step.from <= until).sort((a, b) => a.from - b.from);
	const least = steps.reduce((low, step) => Math.min(low, step.least), lane?.fromZero ? 0 : Infinity);
	const most = steps.reduce((high, step) => Math.max(high, step.most), -Infinity);
	/** @type {(level: number) => number} */
	const yOf = (level) => y + bar - 1 - (most > least ? (level - least) / (most - least) : 0) * (bar - 2);

	steps.forEach((step, i) => {
		const left = Math.floor(Math.max(0, xOf(brush, step.from)));
		const width = Math.max(1, Math.floor(Math.min(brush.width, xOf(brush, step.until))) - left);
		const before = steps[i - 1]?.until >= step.from ? steps[i - 1] : step;
		const top = yOf(Math.max(step.most, before.least));

		context.fillStyle = ink('plot-area');
		context.fillRect(left, yOf(step.least), width, y + bar - yOf(step.least));
		context.fillStyle = ink('plot');
		context.fillRect(left, yOf(step.most), width, yOf(step.least) - yOf(step.most) + 1.5);
		context.fillRect(left, top, 1, yOf(Math.min(step.least, before.most)) - top + 1);
	});
	return steps.length ? `${Number(least.toPrecision(6))} to ${Number(most.toPrecision(6))}` : '';
}

/**
 * @param {Brush} brush
 * @param {Lanes} window
 * @param {LaneRow & {lane: Lane}} row
 * @param {number} top
 * @returns {string} The range of a plot.
 */
export function paintLane(brush, window, row, top) {
	const { shelves } = contentsOf(window, row.lane);
	const y = top + LANE_PADDING;
	const levels = row.lane.kind === 'plot' ? shelves[0] : [];
	const known = columnsOf(brush, levels);
	const pixels = clearPixels(brush.width, row.height);
	const range = paintPlot(brush, levels, row, y);

	shelves.slice(row.lane.kind === 'plot' ? 1 : 0, row.shelves + 1).forEach((tracks, shelf) => {
		const stack = new Float64Array(Math.ceil(brush.width) + 1);
		const ordered = tracks.toSorted((a, b) => PAINTING_ORDER.indexOf(a.activity) - PAINTING_ORDER.indexOf(b.activity));

		for (const track of ordered)
			paintTrack(brush, track, lookOf(track, row.lane, row.bar), { top, offset: shelfTop(row, shelf), pixels, stack, known });
	});
	layPixels(brush.context, pixels, top);
	paintTextures(brush, window, row, known, y);
	return range;
}

/**
 * @param {LaneRow} row
 * @param {number} shelf From the top of its row.
 */
export function shelfTop({ bar }, shelf) {
	return LANE_PADDING + (shelf ? bar + 2 + (shelf - 1) * SHELF_HEIGHT : 0);
}
