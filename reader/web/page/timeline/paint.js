// Painting one lane. A state has a shape of its own as well as a colour.
import { eachCell } from '../data/cells.js';
import { ink, labelInk, threadInk } from '../theme.js';
import { printable } from '../units.js';
import { LANE_PADDING, SHELF_HEIGHT } from './layout.js';
import { fillColumn, pixelOf } from './pixels.js';
import { contentsOf } from './shelves.js';
import { sweep, sweepColumns, xOf } from './sweep.js';

/** @import {Lane, Lanes, Track} from '../types.js' */
/** @import {LaneRow} from './layout.js' */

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
 * @property {Float64Array} stack How high the thin stretches so far stand in each column.
 * @property {Uint8Array} known Gets a 1 for each column in which the lane has a state.
 */

const LEAST_BAR_WIDTH = 2;
const LEAST_RUN_HEIGHT = 2;
const LEAST_LABEL_CHARACTERS = 7; // of one that is cut
const CHARACTER_WIDTH = 6.4;
const PAINTING_ORDER = ['idle', 'waiting', 'running', 'ready', 'irq', 'masked', 'mark'];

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
		return { fill: ink('waiting'), top: height - 1, height: 1, least: 1, label: 'idle', text: ink('faint'), textY: height / 2 };
	case 'irq':
	case 'masked':
		return kind === 'irq' ? { ...whole, fill: ink(activity), least: 6, label }
			: { fill: ink(activity), top: -3, height: kind === 'cpu' ? 5 : 4, least: kind === 'cpu' ? 1 : 0 };
	case 'mark':
		return { fill: ink('faint'), top: -3, height: 4, least: 4 };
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
 * @param {ReturnType<typeof sweepColumns>} filled
 * @param {Look} look
 * @param {Shelf} shelf
 * @param {boolean} isMark
 */
function paintThin({ shares, first, end }, look, { top: rowTop, offset, stack, known }, isMark) {
	const { height, least } = look;
	const stacks = Boolean(look.stacks);
	const ceiling = stacks ? look.top + height : height;
	const foot = Math.round(rowTop + offset + look.top + height) | 0;
	const pixel = pixelOf(look.fill);
	const isState = !isMark && offset === LANE_PADDING;

	for (let column = first; column < end; column++) {
		const share = shares[column];

		if (share === 0)
			continue;

		const below = stacks ? stack[column] : 0;
		const reach = below + (share < 1 ? share : 1) * height;
		const above = reach < ceiling ? reach : ceiling;
		// The least height is the column's, so that many thin stretches do not add up to more than they are.
		const bottom = below > 0 ? Math.max(below + 0.5 | 0, LEAST_RUN_HEIGHT) : 0;
		const top = Math.max(above + 0.5 | 0, least);

		if (top > bottom)
			fillColumn(column, foot - top, foot - bottom, pixel);
		if (isMark)
			fillColumn(column + 1, foot - top, foot, pixel);
		if (isState)
			known[column] = 1;
		if (stacks)
			stack[column] = above;
	}
}

/**
 * @param {Brush} brush
 * @param {Track} track
 * @param {Look} look
 * @param {Shelf} shelf
 */
function paintTrack(brush, track, look, shelf) {
	const { context } = brush;
	const y = shelf.top + shelf.offset;
	const isMark = track.activity === 'mark';
	let isInked = false;

	const filled = sweepColumns(brush, track, LEAST_BAR_WIDTH, (left, right) => {
		if (!isMark && shelf.offset === LANE_PADDING)
			shelf.known.fill(1, left, Math.ceil(right));
		if (!isInked)
			context.fillStyle = look.fill;
		isInked = true;
		context.fillRect(left, y + look.top, right - left - (right - left > 6 && look.height > 5 ? 0.5 : 0), look.height);
		if (look.label && right - left > 2 * CHARACTER_WIDTH) {
			context.fillStyle = look.text ?? '';
			writeWithin(context, look.label, left, right, y + (look.textY ?? look.top + look.height / 2 + 0.5));
			isInked = false;
		}
	});

	if (filled.end)
		paintThin(filled, look, shelf, isMark);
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

/** @param {Track} track Of a plot. */
function stepsOf(track) {
	const steps = track.levels.map((level, i) => ({ from: track.from[i], until: track.until[i], least: level, most: level }));
	let next = 0;

	eachCell(track, (from, until) => steps.push({ from, until, least: track.ranges[next++], most: track.ranges[next++] }));
	return steps;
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
	const steps = tracks.flatMap(stepsOf).filter((step) => step.until >= from && step.from <= until).sort((a, b) => a.from - b.from);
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
 * @returns {{range: string, finish: () => void}} The range of a plot, and what is to be painted over the pixels.
 */
export function paintLane(brush, window, row, top) {
	const { shelves } = contentsOf(window, row.lane);
	const y = top + LANE_PADDING;
	const levels = row.lane.kind === 'plot' ? shelves[0] : [];
	const known = columnsOf(brush, levels);
	const range = paintPlot(brush, levels, row, y);

	shelves.slice(row.lane.kind === 'plot' ? 1 : 0, row.shelves + 1).forEach((tracks, shelf) => {
		const stack = new Float64Array(Math.ceil(brush.width) + 1);
		const ordered = tracks.toSorted((a, b) => PAINTING_ORDER.indexOf(a.activity) - PAINTING_ORDER.indexOf(b.activity));

		for (const track of ordered)
			paintTrack(brush, track, lookOf(track, row.lane, row.bar), { top, offset: shelfTop(row, shelf), stack, known });
	});
	return { range, finish: () => paintTextures(brush, window, row, known, y) };
}

/**
 * @param {LaneRow} row
 * @param {number} shelf From the top of its row.
 */
export function shelfTop({ bar }, shelf) {
	return LANE_PADDING + (shelf ? bar + 2 + (shelf - 1) * SHELF_HEIGHT : 0);
}
