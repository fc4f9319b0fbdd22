// The one way in which the page learns anything: from its server, or from the answers saved in it.
import { trace } from '../trace.js';
import { parseAnswer, refusal } from './answers.js';
import { askSaved, isSaved, savedSubject } from './saved.js';

/** @import {Answer, Options, Subject, Times} from '../types.js' */

export const SERVER_GONE = 'The server has gone. Start tbuf web again, and open its new address.';

/**
 * @param {string} command Of tbuf.
 * @param {Options} [options]
 * @param {AbortSignal} [signal] Once it is aborted, the promise never settles.
 * @returns {Promise<Answer>}
 */
export async function ask(command, options = {}, signal) {
	const answer = await (isSaved() ? askSaved(command, options) : askServer(command, options, signal));

	return signal?.aborted ? new Promise(() => {}) : answer;
}

/**
 * @param {string} command
 * @param {Options} options
 * @param {AbortSignal} [signal]
 */
async function askServer(command, options, signal) {
	const query = String(new URLSearchParams(options)).replaceAll('+', '%20');
	let response;
	let text;

	try {
		response = await fetch(`${command}?${query}`, { signal });
		text = await response.text();
	} catch {
		return refusal(SERVER_GONE);
	}
	return response.ok ? parseAnswer(command, text) : refusal(text);
}

/** @type {Map<string, {size: number, answer: Promise<Answer>}>} */
const keptAnswers = new Map();

/**
 * For a question about the whole trace. It is asked again only once that has grown, and never twice at a time.
 * @param {string} command
 * @param {Options} [options]
 * @returns {Promise<Answer>}
 */
export async function askOfWhole(command, options = {}) {
	const key = JSON.stringify([command, options]);
	const { size } = trace.subject;
	let kept = keptAnswers.get(key);

	if (kept && kept.size < size) {
		await kept.answer;
		kept = keptAnswers.get(key);
	}
	if (!kept || kept.size < size) {
		kept = { size: trace.subject.size, answer: ask(command, options) };
		keptAnswers.set(key, kept);
	}
	return kept.answer;
}

/** The last that were asked for, so that a finding keeps its number. */
export function latestFindings() {
	return keptAnswers.get(JSON.stringify(['check', {}]))?.answer ?? askOfWhole('check');
}

/** @returns {Promise<?Subject>} Null if the server has gone. */
export async function askSubject() {
	if (isSaved())
		return savedSubject();
	try {
		return await (await fetch('state')).json();
	} catch {
		return null;
	}
}

/** @param {Times} times The options that choose them. */
export function windowOptions({ from, until }) {
	return {
		since: String(Math.max(0, Math.floor(from))),
		until: String(Math.max(0, Math.ceil(until))),
	};
}

/** Gives a signal for each new piece of work, and aborts that of the one before. */
export function latestOnly() {
	let controller = new AbortController();

	return () => {
		controller.abort();
		controller = new AbortController();
		return controller.signal;
	};
}
