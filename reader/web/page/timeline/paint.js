// Painting one lane. A state has a shape of its own as well as a colour.
import { ink, labelInk, threadInk } from '../theme.js';
import { printable } from '../units.js';
import { LANE_PADDING, SHELF_HEIGHT } from './layout.js';
import { contentsOf, firstReaching } from './shelves.js';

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

const LEAST_BAR_WIDTH = 2;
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

/**
 * Adds a share of what lies between two places to the columns that it touches.
 * @param {Map<number, number>} columns
 * @param {number} left
 * @param {number} right
 * @param {number} share
 */
function spread(columns, left, right, share) {
	let column = Math.floor(left);

	do {
		const covered = Math.min(right, column + 1) - Math.max(left, column);

		columns.set(column, (columns.get(column) ?? 0) + covered * share);
	} while (++column < right);
}

/**
 * Gives each stretch that is at least `wide` to `bar`, and returns how the rest fill each column.
 * @param {{from: number, until: number, width: number}} scale
 * @param {Track} track
 * @param {number} wide
 * @param {(left: number, right: number, index: number) => void} bar
 */
export function sweep(scale, track, wide, bar) {
	/** @type {Map<number, number>} */
	const columns = new Map();
	/** @type {(time: number) => number} */
	const place = (time) => Math.max(0, Math.min(scale.width, xOf(scale, time)));

	for (let i = firstReaching(track, scale.from); track.from[i] <= scale.until; i++) {
		const [left, right] = [place(track.from[i]), place(track.until[i])];

		if (track.until[i] < scale.from)
			continue;
		if (right - left >= wide)
			bar(left, right, i);
		else
			spread(columns, left, right, 1);
	}
	for (const { from, until, share } of track.cells) {
		if (until > scale.from && from < scale.until)
			spread(columns, place(from), place(until), share);
	}
	return columns;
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
		return { ...whole, fill: threadInk(thread), least: 1.5, stacks: true,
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
 * @param {number} y
 * @param {Map<number, number>} stack How high the thin stretches so far stand in each column.
 */
function paintTrack(brush, track, look, y, stack) {
	const { context } = brush;
	const columns = sweep(brush, track, LEAST_BAR_WIDTH, (left, right) => {
		context.fillStyle = look.fill;
		context.fillRect(left, y + look.top, right - left - (right - left > 6 && look.height > 5 ? 0.5 : 0), look.height);
		context.fillStyle = look.text ?? '';
		if (look.label && right - left > 2 * CHARACTER_WIDTH)
			writeWithin(context, look.label, left, right, y + (look.textY ?? look.top + look.height / 2 + 0.5));
	});

	context.fillStyle = look.fill;
	for (const [column, share] of columns) {
		const below = look.stacks ? stack.get(column) ?? 0 : 0;
		const height = Math.min(Math.max(Math.min(share, 1) * look.height, look.least), look.top + look.height - below);

		if (height < 0.2)
			continue;
		context.fillRect(column, y + look.top + look.height - below - height, track.activity === 'mark' ? 2 : 1, height);
		if (look.stacks)
			stack.set(column, below + height);
	}
}

/**
 * @param {Brush} brush
 * @param {Track[]} tracks
 * @param {string|CanvasPattern} fill
 * @param {number} y
 * @param {number} height
 */
function shade(brush, tracks, fill, y, height) {
	const covered = new Uint8Array(Math.ceil(brush.width) + 2);

	for (const track of tracks) {
		const columns = sweep(brush, track, 1, (left, right) => covered.fill(1, left, Math.ceil(right)));

		columns.forEach((_, column) => (covered[column] = 1));
	}
	brush.context.fillStyle = fill;
	for (let left = covered.indexOf(1), right; left >= 0; left = covered.indexOf(1, right)) {
		right = covered.indexOf(0, left);
		brush.context.fillRect(left, y, right - left, height);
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
	const { shelves, gaps } = contentsOf(window, row.lane);
	const y = top + LANE_PADDING;
	const states = shelves[0].filter(({ activity }) => activity !== 'mark');
	const known = row.lane.kind === 'irq' ? [] : states;
	let range = '';

	if (row.lane.kind !== 'irq') {
		const [left, right] = [xOf(brush, window.from), xOf(brush, Math.min(window.until, row.lane.exited ?? Infinity))];

		brush.context.fillStyle = brush.unknown;
		brush.context.fillRect(Math.max(0, left), y, Math.max(0, Math.min(brush.width, right) - Math.max(0, left)), row.bar);
	}
	shade(brush, gaps, brush.lost, y, row.bar);
	shade(brush, known, ink('paper'), y, row.bar);

	if (row.lane.kind === 'plot')
		range = paintPlot(brush, states, row, y);
	shelves.slice(row.lane.kind === 'plot' ? 1 : 0, row.shelves + 1).forEach((tracks, shelf) => {
		const stack = new Map();
		const ordered = tracks.toSorted((a, b) => PAINTING_ORDER.indexOf(a.activity) - PAINTING_ORDER.indexOf(b.activity));

		for (const track of ordered)
			paintTrack(brush, track, lookOf(track, row.lane, row.bar), shelf ? shelfTop(row, shelf) + top : y, stack);
	});
	if (row.lane.kind === 'cpu')
		shade(brush, gaps, brush.lost, y, row.bar);
	return range;
}

/**
 * @param {LaneRow} row
 * @param {number} shelf From the top of its row.
 */
export function shelfTop({ bar }, shelf) {
	return LANE_PADDING + (shelf ? bar + 2 + (shelf - 1) * SHELF_HEIGHT : 0);
}
