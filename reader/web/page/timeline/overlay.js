// What is drawn around and over the lanes: the ruler, the selection, and a delay's chain of causes.
import { ink } from '../theme.js';
import { axisTicks, formatDuration } from '../units.js';
import { LANE_PADDING, SHELF_HEIGHT } from './layout.js';
import { shelfTop } from './paint.js';
import { sweep, xOf } from './sweep.js';
import { contentsOf } from './shelves.js';

/** @import {Causes, Lane, Lanes, Times} from '../types.js' */
/** @import {LaneRow} from './layout.js' */
/** @import {Brush} from './paint.js' */

/** @typedef {(wanted: (lane: Lane) => boolean) => ({row: LaneRow, top: number}|undefined)} Locate */

const TICK_SPACING = 130;
const CULPRIT_PERCENT = 5;

/** @param {Brush} brush */
function ticksFor({ from, until, width }) {
	return axisTicks(Math.max(0, from), until, width / TICK_SPACING * (until - Math.max(0, from)) / (until - from));
}

/**
 * @param {Brush} brush
 * @param {number} height
 */
export function paintGrid(brush, height) {
	brush.context.fillStyle = ink('grid');
	for (const { time } of ticksFor(brush))
		brush.context.fillRect(Math.round(xOf(brush, time)), 0, 1, height);
}

/**
 * @param {Brush} brush
 * @param {number} height
 * @param {Times} [range] The one that is being measured.
 */
export function paintRuler(brush, height, range) {
	const { context } = brush;

	context.fillStyle = ink('faint');
	for (const { time, label } of ticksFor(brush)) {
		context.fillRect(Math.round(xOf(brush, time)), height - 8, 1, 8);
		if (xOf(brush, time) + 4 + context.measureText(label).width <= brush.width)
			context.fillText(label, xOf(brush, time) + 4, height - 9);
	}
	if (!range)
		return;

	const [left, right] = [Math.max(0, xOf(brush, range.from)), Math.min(brush.width, xOf(brush, range.until))];

	context.fillStyle = ink('accent');
	context.fillRect(left, 14, right - left, 2);
	context.textAlign = 'center';
	context.fillText(formatDuration(range.until - range.from), (left + right) / 2, 7);
}

/**
 * @param {Brush} brush
 * @param {Times} times
 * @param {number} height
 */
export function paintRange(brush, { from, until }, height) {
	const [left, right] = [Math.max(-1, xOf(brush, from)), Math.min(brush.width, xOf(brush, until))];

	brush.context.fillStyle = ink('wash');
	brush.context.fillRect(left, 0, right - left, height);
	brush.context.fillStyle = ink('accent');
	brush.context.fillRect(left, 0, 1, height);
	brush.context.fillRect(right, 0, 1, height);
}

/**
 * @param {Brush} brush
 * @param {Times} times
 * @param {{row: LaneRow, top: number}} place
 * @param {number} shelf
 * @param {string} colour
 */
export function outline(brush, { from, until }, { row, top }, shelf, colour) {
	const [left, right] = [Math.max(-9, xOf(brush, from)), Math.min(brush.width + 9, xOf(brush, until))];

	brush.context.strokeStyle = colour;
	brush.context.lineWidth = 2;
	if (shelf <= row.shelves && right >= left)
		brush.context.strokeRect(left - 1, top + shelfTop(row, shelf) - 1, right - left + 2, (shelf ? SHELF_HEIGHT - 1 : row.bar) + 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} fromY
 * @param {number} toY
 */
function paintArrow(context, x, fromY, toY) {
	const back = toY > fromY ? -7 : 7;

	context.strokeStyle = context.fillStyle = ink('text');
	context.lineWidth = 1.5;
	context.stroke(new Path2D(`M${x} ${fromY}V${toY}`));
	context.fill(new Path2D(`M${x} ${toY}l-4 ${back}h8z`));
	context.fill(new Path2D(`M${x - 3} ${fromY}a3 3 0 1 0 6 0a3 3 0 1 0 -6 0`));
}

/**
 * Marks when each culprit had the CPU, each wait of the chain, and an arrow from what ended it.
 * @param {Brush} brush
 * @param {Lanes} window
 * @param {Causes} causes
 * @param {Locate} locate
 */
export function paintCauses(brush, window, causes, locate) {
	const [left, right] = [xOf(brush, causes.from), xOf(brush, causes.until)];

	for (const { thread, irq } of causes.parts.filter(({ cause, percent }) => cause !== 'wait' && percent >= CULPRIT_PERCENT)) {
		const place = locate((lane) => (thread === undefined ? irq !== undefined && lane.irq === irq : lane.thread === thread));
		const tracks = place?.row.lane ? contentsOf(window, place.row.lane).shelves[0] : [];
		/** @type {(from: number, until: number) => void} */
		const mark = (from, until) => {
			if (place && until >= left && from <= right) {
				brush.context.strokeRect(Math.max(from, left), place.top + LANE_PADDING - 1,
					Math.min(until, right) - Math.max(from, left), place.row.bar + 2);
			}
		};

		brush.context.strokeStyle = ink('culprit');
		brush.context.lineWidth = 2;
		for (const track of tracks.filter(({ activity }) => activity === (thread === undefined ? 'irq' : 'running')))
			sweep(brush, track, 1, mark, (column) => mark(column, column + 1));
	}

	for (const link of causes.chain) {
		const woken = locate((lane) => lane.thread === link.thread);
		const waker = link.readier === undefined
			? locate((lane) => link.irq !== undefined && lane.irq === link.irq) ??
				locate((lane) => link.cpu !== undefined && lane.cpu === link.cpu)
			: locate((lane) => lane.thread === link.readier);

		if (woken && link.until > link.from)
			outline(brush, link, woken, 0, ink('culprit'));
		if (woken && waker && woken.row !== waker.row) {
			paintArrow(brush.context, xOf(brush, link.until), waker.top + LANE_PADDING + waker.row.bar / 2,
				woken.top + LANE_PADDING + (woken.top > waker.top ? 0 : woken.row.bar));
		}
	}
}
