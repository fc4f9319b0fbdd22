// What is known of the trace as a whole, which every part of the page shares.
import { eachCell } from './data/cells.js';

/** @import {Lane, Lanes, Subject} from './types.js' */

/** Beyond so many, the lanes that the latest window lacks are forgotten. */
const MOST_REMEMBERED_LANES = 1000;

export const trace = {
	/** @type {Subject} */
	subject: { title: '', version: '', tables: [], following: false, size: 0, ended: null },
	/** @type {?bigint} The first event's time on the trace's clock; null until there is one. */
	first: null,
	last: 0,
	inTicks: false,
	/** @type {Map<string, Lane>} In the order in which they were first seen, so that none jumps. */
	lanes: new Map(),
	/** @type {Map<number, {lane: Lane, colour: number}>} By the thread's index. */
	threads: new Map(),
};

/** @param {Lanes} window */
export function learnFrom(window) {
	trace.first = BigInt(window.first);
	trace.last = Math.max(trace.last, window.last);
	trace.inTicks = window.inTicks;
	if (trace.lanes.size > MOST_REMEMBERED_LANES) {
		trace.lanes.clear();
		trace.threads.clear();
	}

	for (const lane of window.lanes)
		trace.lanes.set(lane.key, lane);

	const threads = window.lanes.filter(({ kind }) => kind === 'thread');

	for (const lane of threads.every(({ thread }) => trace.threads.has(Number(thread))) ? threads : busiestFirst(threads, window)) {
		const thread = Number(lane.thread);

		trace.threads.set(thread, { lane, colour: trace.threads.get(thread)?.colour ?? trace.threads.size });
	}
}

/**
 * So that the threads which are seen most get colours that differ.
 * @param {Lane[]} threads
 * @param {Lanes} window
 */
function busiestFirst(threads, { tracks }) {
	const weights = new Map();

	for (const track of tracks.filter(({ activity }) => activity === 'running')) {
		let weight = track.from.reduce((sum, time, i) => sum + track.until[i] - time, 0);

		eachCell(track, (from, until, share) => (weight += (until - from) * share));
		weights.set(track.thread, (weights.get(track.thread) ?? 0) + weight);
	}
	return threads.toSorted((a, b) => (weights.get(b.thread) ?? 0) - (weights.get(a.thread) ?? 0));
}

/**
 * The lane of the thread with that id and name. Ids come back, so the name helps to choose.
 * @param {unknown} id
 * @param {unknown} [name]
 */
export function laneOfThread(id, name) {
	const lanes = [...trace.lanes.values()].filter((lane) => lane.id === String(id));

	return lanes.find((lane) => lane.plainName === name) ?? lanes.at(-1);
}
