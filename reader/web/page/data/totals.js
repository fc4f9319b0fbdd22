// The totals of a range in a saved report, which has no tbuf to ask and cannot store every range's.

/** @import {Answer, Lanes, Times, Track} from '../types.js' */

/**
 * @param {Track[]} tracks
 * @param {Times} times
 */
function timeWithin(tracks, { from, until }) {
	return tracks.reduce((sum, track) => track.from.reduce((part, begin, i) =>
		part + Math.max(0, Math.min(track.until[i], until) - Math.max(begin, from)), sum), 0);
}

/**
 * @param {Track[]} tracks
 * @param {Times} times
 */
function anyWithin(tracks, { from, until }) {
	return tracks.some((track) => track.from.some((begin, i) => begin <= until && track.until[i] >= from));
}

/**
 * What `threads` gives for those times: each thread's runs, and the interrupts within them.
 * @param {Lanes} window It has every stretch.
 * @param {Times} times
 * @returns {Answer}
 */
export function addUpRuns({ lanes, tracks, leftOut }, times) {
	/** @type {(activity: string) => Track[]} */
	const tracksOf = (activity) => tracks.filter((track) => track.activity === activity);
	const [runs, irqs] = [tracksOf('running'), tracksOf('irq')];
	const hasIrqs = anyWithin(irqs, times);
	const rows = lanes.filter(({ kind }) => kind === 'thread').map(({ id, plainName, thread }) => ({
		thread: id ?? null,
		name: plainName ?? null,
		run_ns: timeWithin(runs.filter((track) => track.thread === thread), times),
		irq_ns: hasIrqs ? timeWithin(irqs.filter((track) => track.thread === thread), times) : null,
	}));

	return {
		failed: false,
		notes: [
			...(anyWithin(tracksOf('gap'), times) ? ['entries were lost in this range, and their time is left out here'] : []),
			...(leftOut ? [`${leftOut} quieter lanes are left out here`] : []),
		],
		tables: [{
			columns: [
				{ name: 'thread', type: 'id', detail: false },
				{ name: 'name', type: 'text', detail: false },
				{ name: 'run_ns', type: 'duration', detail: false },
				{ name: 'irq_ns', type: 'duration', detail: false },
			],
			rows: rows.filter((row) => row.run_ns),
		}],
	};
}
