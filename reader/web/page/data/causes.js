// Finding what `why` says of a stretch, or of a table's case.
import { trace } from '../trace.js';
import { parseCauses } from './answers.js';
import { ask } from './ask.js';

/** @import {Stretch} from '../timeline/shelves.js' */
/** @import {Causes, Options} from '../types.js' */

/** The kinds of interval in each table, and those that are drawn as each activity. */
export const EXPLAINED_KINDS = new Map([
	['jobs', ['job']],
	['locks', ['lock-wait', 'lock-hold']],
	['spans', ['span']],
	['queues', ['message']],
	['syscalls', ['syscall', 'fault']],
	['ipc', ['call', 'ipi']],
	['span', ['span']],
	['holding', ['lock-hold']],
	['request', ['syscall', 'fault', 'call']],
]);

/**
 * @param {Options} options
 * @param {AbortSignal} signal
 */
async function askCauses(options, signal) {
	return ((await ask('explain', options, signal)).causes ?? []).map(parseCauses);
}

/**
 * Of those that go by that time, the one whose end is nearest, and then that thread's.
 * @param {string} where A table or an activity.
 * @param {{at: number, until: number, thread?: number, id?: string}} wanted With an id, only that thread's.
 * @param {AbortSignal} signal
 * @returns {Promise<Causes|undefined>}
 */
export async function causesOfInterval(where, { at, until, thread, id }, signal) {
	/** @type {(causes: Causes) => number} */
	const distance = (causes) => Math.abs(causes.until - until) + Number(causes.thread !== thread) / 2;

	return (await askCauses({ of: 'all', at: String(Math.max(0, at)), ...(id && { thread: id }) }, signal))
		.filter((causes) => causes.at === at && EXPLAINED_KINDS.get(where)?.includes(causes.kind))
		.sort((a, b) => distance(a) - distance(b))[0];
}

/**
 * A wait is explained with the delay after it, and a run by the delay before it.
 * @param {Stretch} stretch
 * @param {AbortSignal} signal
 * @returns {Promise<Causes|undefined>}
 */
export async function causesOfStretch({ track: { activity, thread }, from, until }, signal) {
	const id = trace.threads.get(thread ?? -1)?.lane.id;
	const at = Math.max(0, activity === 'running' ? from : Math.floor((from + until) / 2));

	if (EXPLAINED_KINDS.has(activity)) {
		const causes = await causesOfInterval(activity, { at: from, until, thread }, signal);

		return causes?.thread === thread ? causes : undefined;
	}
	if (!id || !/^(running|ready|waiting)$/.test(activity))
		return undefined;

	const found = (await askCauses({ thread: id, at: String(at) }, signal))
		.filter((causes) => causes.thread === thread && causes.from <= at && causes.until >= at);

	return found.find(({ kind }) => kind === (activity === 'waiting' ? 'wait' : 'delay')) ?? found[0];
}
