// Sorting a window's tracks into lanes, and each lane's into shelves: its own, and those below it.
import { eachCell, emptiedCells } from '../data/cells.js';

/** @import {Activity, Lane, Lanes, Track} from '../types.js' */

/** @typedef {{shelves: Track[][], gaps: Track[]}} Contents */

const MOST_SHELVES = 24;

/** @type {Activity[][]} Each of these sets gets shelves of its own, in this order. */
const STACKED = [['request', 'span', 'call'], ['holding']];

/**
 * @typedef {object} Sorted
 * @property {Map<string, Contents>} contents By the lane's key.
 * @property {Map<number|undefined, Track[]>} byThread
 * @property {Track[]} gaps
 */

/** @type {WeakMap<Lanes, Sorted>} */
const sorted = new WeakMap();

/**
 * @param {Track} track
 * @param {Lane} lane
 * @param {Lanes} window
 */
function liesIn(track, lane, window) {
	if (track.activity === 'gap')
		return false;
	if (lane.kind === 'thread')
		return track.thread === lane.thread;
	if (lane.kind !== 'cpu')
		return window.lanes[track.lane ?? -1]?.key === lane.key;
	return track.cpu === lane.cpu && track.activity !== 'level' &&
		(track.thread === undefined || track.activity === 'running' || track.activity === 'irq');
}

/**
 * Puts each stretch on the first shelf with room, which for nested ones is their depth.
 * @param {Track[]} tracks
 */
function stackUp(tracks) {
	const items = tracks.flatMap((track) => track.from.map((from, i) => ({ track, from, until: track.until[i] })));
	/** @type {{end: number, parts: Map<Track, Track>, items: typeof items}[]} */
	const shelves = [];
	/** @type {(track: Track, depth: number) => Track} */
	const partOf = (track, depth) => {
		const shelf = shelves[depth] ??= { end: -Infinity, parts: new Map(), items: [] };
		const part = shelf.parts.get(track) ?? { ...track, from: [], until: [], cells: [] };

		shelf.parts.set(track, part);
		return part;
	};

	items.sort((a, b) => a.from - b.from || b.until - a.until);
	for (const item of items) {
		const free = shelves.findIndex(({ end }) => end <= item.from);
		const depth = Math.min(free < 0 ? shelves.length : free, MOST_SHELVES - 1);
		const part = partOf(item.track, depth);

		part.from.push(item.from);
		part.until.push(item.until);
		shelves[depth].end = item.until;
		shelves[depth].items.push(item);
	}

	// The short ones that a cell sums up lie below the long ones that cover it.
	for (const track of tracks) {
		eachCell(track, (from, until, _, place) => {
			const free = shelves.findIndex((shelf) => !shelf.items.some((item) => item.from <= from && item.until >= until));
			const part = partOf(track, Math.min(free < 0 ? shelves.length : free, MOST_SHELVES - 1));

			if (!part.cells.length)
				part.cells = emptiedCells(track);
			part.cells[place] = track.cells[place];
		});
	}
	return shelves.map(({ parts }) => [...parts.values()]);
}

/**
 * @param {Lanes} window
 * @param {Lane} lane
 * @returns {Contents}
 */
export function contentsOf(window, lane) {
	const known = sorted.get(window) ?? {
		contents: new Map(),
		byThread: Map.groupBy(window.tracks, ({ thread }) => thread),
		gaps: window.tracks.filter(({ activity }) => activity === 'gap'),
	};

	sorted.set(window, known);
	if (!known.contents.has(lane.key)) {
		const candidates = lane.kind === 'thread' ? known.byThread.get(lane.thread) ?? [] : window.tracks;
		const tracks = candidates.filter((track) => liesIn(track, lane, window));
		const stacks = STACKED.map((set) => tracks.filter(({ activity }) => set.includes(activity)));

		known.contents.set(lane.key, {
			shelves: [tracks.filter((track) => !STACKED.some((set) => set.includes(track.activity))), ...stacks.flatMap(stackUp)],
			gaps: known.gaps.filter(({ cpu }) => lane.kind !== 'cpu' || (cpu ?? lane.cpu) === lane.cpu),
		});
	}
	return known.contents.get(lane.key);
}

/**
 * The index of the first stretch that may reach `time`.
 * @param {Track} track
 * @param {number} time
 */
export function firstReaching({ from, longest }, time) {
	let low = 0;

	for (let high = from.length; low < high;) {
		const middle = (low + high) >> 1;

		if (from[middle] + longest < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/** @typedef {{track: Track, index: number, from: number, until: number}} Stretch */

/**
 * The stretch at that time, or else the nearest within `slack`. The shorter of two wins.
 * @param {Track[]} tracks
 * @param {number} time
 * @param {number} slack
 * @returns {Stretch|undefined}
 */
export function stretchAt(tracks, time, slack) {
	let best;
	let bestDistance = Infinity;

	for (const track of tracks) {
		for (let index = firstReaching(track, time - slack); track.from[index] <= time + slack; index++) {
			const [from, until] = [track.from[index], track.until[index]];
			// One that is too thin to hit is as near as one that is hit.
			const away = Math.max(from - time, time - until + (until > from ? 0.5 : 0), 0);
			const distance = until - from < slack && away <= slack ? 0 : away;

			if (distance <= slack + 0.5 && (distance < bestDistance ||
				(best && distance === bestDistance && until - from < best.until - best.from))) {
				best = { track, index, from, until };
				bestDistance = distance;
			}
		}
	}
	return best;
}

/**
 * The first stretch that begins after that time, or the last that begins before it.
 * @param {Track[]} tracks
 * @param {number} time
 * @param {1|-1} direction
 * @returns {Stretch|undefined}
 */
export function stretchBeside(tracks, time, direction) {
	const candidates = tracks.flatMap((track) => {
		const index = direction > 0 ? track.from.findIndex((from) => from > time)
			: track.from.findLastIndex((from) => from < time);

		return index < 0 ? [] : [{ track, index, from: track.from[index], until: track.until[index] }];
	});

	return candidates.sort((a, b) => (a.from - b.from) * direction)[0];
}
