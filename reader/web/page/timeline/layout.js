// The rows of the timeline: which lanes are shown, in which groups, and how tall.
import { view, viewSet } from '../address.js';
import { hasCellWithin } from '../data/cells.js';
import { trace } from '../trace.js';
import { contentsOf } from './shelves.js';

/** @import {Lane, Lanes, Times} from '../types.js' */

/**
 * @typedef {object} LaneRow A lane, or with none the heading of a group.
 * @property {string} key
 * @property {string} name
 * @property {Lane} [lane]
 * @property {number} top
 * @property {number} height
 * @property {number} bar The height of its own shelf.
 * @property {number} shelves Below that one, if it is not folded.
 * @property {boolean} foldable
 * @property {boolean} folded
 * @property {boolean} pinned It does not scroll.
 */

export const SHELF_HEIGHT = 15;
export const LANE_PADDING = 4;
const HEADING_HEIGHT = 24;
const BAR_HEIGHTS = { cpu: 22, irq: 14, thread: 20, plot: 40 };

/** @type {Map<string, number>} A lane never shrinks, so that a zoom moves no lane under the pointer. */
const mostShelves = new Map();

/**
 * A thread that is alone in a space of its own name, as a kernel's threads are, needs no heading.
 * @param {Lane} lane
 * @param {Map<string|undefined, number>} sizes Of the spaces.
 */
function groupOf({ kind, space, plainName }, sizes) {
	const hasHeading = space && (space !== plainName || sizes.get(space) !== 1);

	return { cpu: 'CPUs', irq: 'Interrupts', plot: 'Plots', thread: hasHeading ? `Space ${space}` : 'Threads' }[kind];
}

/**
 * @param {Lane[]} lanes
 * @param {(lane: Lane) => string|undefined} keyOf
 */
function countBy(lanes, keyOf) {
	return new Map([...Map.groupBy(lanes, keyOf)].map(([key, members]) => [key, members.length]));
}

/**
 * @param {Lane} lane
 * @param {Lanes} window
 * @param {Set<string>} folds
 * @param {Map<string|undefined, number>} namesakes Queues and heaps that share a name get their addresses too.
 */
function rowFor(lane, window, folds, namesakes) {
	const shelves = Math.max(mostShelves.get(lane.key) ?? 0, contentsOf(window, lane).shelves.length - 1);
	const folded = folds.has(lane.key);
	const bar = BAR_HEIGHTS[lane.kind];

	if (shelves)
		mostShelves.set(lane.key, shelves);
	return {
		key: lane.key,
		name: lane.address && namesakes.get(lane.name) !== 1 ? `${lane.name} ${lane.address}` : lane.name,
		lane,
		bar,
		shelves: folded ? 0 : shelves,
		height: bar + 2 * LANE_PADDING + (folded ? 0 : shelves * SHELF_HEIGHT),
		foldable: shelves > 0,
		folded,
	};
}

/**
 * Whether nothing but waiting happens in it at those times. A plot is quiet while its level is unknown.
 * @param {Lane} lane
 * @param {Lanes} window
 * @param {Times} times
 */
function isQuiet(lane, window, { from, until }) {
	return !contentsOf(window, lane).shelves[0].some((track) => !/^(waiting|idle)$/.test(track.activity) &&
		(track.from.some((time, i) => time <= until && track.until[i] >= from) || hasCellWithin(track, { from, until })));
}

/**
 * @param {Lanes} window
 * @param {Times} times In sight.
 * @returns {LaneRow[]} The pinned ones first.
 */
export function layOut(window, times) {
	const wanted = (view.get('find') ?? '').toLowerCase();
	const [pins, folds] = [viewSet('pins'), viewSet('folds')];
	const kinds = Object.keys(BAR_HEIGHTS);
	const lanes = [...trace.lanes.values()].sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
	const sizes = countBy(lanes, ({ space }) => space);
	const namesakes = countBy(lanes, ({ name }) => name);
	const totals = countBy(lanes.filter(({ key }) => !pins.has(key)), (lane) => groupOf(lane, sizes));
	/** @type {Map<string, Lane[]>} */
	const groups = new Map();
	/** @type {LaneRow[]} */
	const rows = [];
	/** @type {(row: Omit<LaneRow, 'top'|'pinned'>, pinned: boolean) => void} */
	const add = (row, pinned) => {
		const above = rows.at(-1);

		rows.push({ ...row, pinned, top: above ? above.top + above.height : 0 });
	};

	for (const lane of lanes) {
		const group = groupOf(lane, sizes);

		if (pins.has(lane.key))
			add(rowFor(lane, window, folds, namesakes), true);
		else if (`${lane.name} ${lane.space ?? lane.address ?? ''}`.toLowerCase().includes(wanted) &&
			!(view.has('busy') && lane.key !== view.get('lane') && isQuiet(lane, window, times)))
			groups.set(group, [...groups.get(group) ?? [], lane]);
	}

	for (const [name, members] of groups) {
		const folded = folds.has(name);
		const count = members.length === totals.get(name) ? members.length : `${members.length} of ${totals.get(name)}`;

		add({ key: name, name: `${name} (${count})`, height: HEADING_HEIGHT, bar: 0, shelves: 0,
			foldable: true, folded }, false);
		for (const lane of folded ? [] : members)
			add(rowFor(lane, window, folds, namesakes), false);
	}
	return rows;
}
