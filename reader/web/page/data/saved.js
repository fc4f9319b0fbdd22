// Answering from what a report has stored, by choosing among its rows and stretches.
import { trace } from '../trace.js';
import { formatMoment } from '../units.js';
import { fromFirst, parseAnswer, refusal } from './answers.js';
import { compileFilter, compileSort } from './filter.js';
import { addUpRuns } from './totals.js';

/** @import {Answer, Options, Subject, Table, Times} from '../types.js' */

/** The options that are applied here. Any other tells stored answers apart. */
const CHOOSING = ['since', 'until', 'at', 'thread', 'where', 'sort', 'limit', 'exact', 'rough'];

const LEFT_OUT = 'The report leaves this out. tbuf web shows it from the trace itself.';

/** @type {Map<HTMLElement, Promise<Answer>>} */
const unpacked = new Map();

/** @param {string} command */
function storedFor(command) {
	const stored = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('[data-command]')]);

	return stored.filter((element) => element.dataset.command === command && element.firstChild);
}

export function isSaved() {
	return document.querySelector('[data-command]') !== null;
}

/** @param {HTMLElement} element */
function inflate(element) {
	const packed = atob(element.textContent ?? '');
	const bytes = new Uint8Array(packed.length).map((_, i) => packed.charCodeAt(i));

	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'))).text();
}

/** @returns {Promise<Subject>} */
export async function savedSubject() {
	return JSON.parse(await inflate(storedFor('state')[0]));
}

/** @param {HTMLElement} element */
function optionsOf(element) {
	return Object.fromEntries(new URLSearchParams(element.dataset.options));
}

/** @param {HTMLElement} element */
function unpack(element) {
	const answer = unpacked.get(element) ?? inflate(element).then((text) => parseAnswer(element.dataset.command ?? '', text));

	unpacked.set(element, answer);
	return answer;
}

/**
 * @param {Options} options
 * @returns {Times}
 */
function timesOf({ since, until, at }) {
	/** @type {(time: string|undefined, open: number) => number} */
	const read = (time, open) =>
		(time === undefined ? open : time.startsWith('@') ? fromFirst(time.slice(1)) : Number(time));

	return { from: read(since ?? at, -Infinity), until: read(until ?? at, Infinity) };
}

/** @param {Options} options */
function variantOf(options) {
	return Object.entries(options).filter(([name]) => !CHOOSING.includes(name)).sort().join();
}

/**
 * The narrowest stored answer that covers the question's times, or else one that covers their start.
 * One that is of the question's thread alone comes first.
 * @param {string} command
 * @param {Options} options
 */
function findStored(command, options) {
	const wanted = timesOf(options);
	const candidates = storedFor(command)
		.filter((element) => variantOf(optionsOf(element)) === variantOf(options))
		.map((element) => ({ element, thread: optionsOf(element).thread, ...timesOf(optionsOf(element)) }))
		.filter(({ from, until, thread }) => from <= wanted.from && until >= wanted.from && (!thread || thread === options.thread))
		.sort((a, b) => Number(!a.thread) - Number(!b.thread) || Math.sign((a.until - a.from) - (b.until - b.from)) || 0);

	return (candidates.find(({ until }) => until >= wanted.until) ?? candidates.at(-1))?.element;
}

/**
 * @param {Table} table
 * @param {Options} options
 * @returns {Table}
 */
function chooseRows({ columns, rows }, options) {
	const { from, until } = timesOf(options);
	const time = columns.find((column) => column.name === 'time_ns')?.name;
	const passes = options.where ? compileFilter(options.where, columns) : () => true;
	const chosen = rows.filter((row) =>
		(!time || (Number(row[time]) >= from && Number(row[time]) <= until)) && passes(row));

	if (options.sort)
		chosen.sort(compileSort(options.sort, columns));
	return { columns, rows: chosen.slice(0, Number(options.limit ?? Infinity)) };
}

/**
 * @param {string[]} blocks
 * @param {Options} options
 */
function chooseCauses(blocks, options) {
	const { from, until } = timesOf(options);

	return blocks.filter((block) => {
		const [, begin, end] = /"from":(-?\d+),"until":(-?\d+)/.exec(block) ?? [];

		return Number(begin) <= until && Number(end) >= from;
	});
}

/**
 * What a stored answer lacks of those times, or of its rows.
 * @param {Options} stored
 * @param {Answer} answer
 * @param {Times} wanted
 */
function shortcomings(stored, { tables }, wanted) {
	const { until } = timesOf(stored);

	if (tables.some(({ rows }) => rows.length === Number(stored.limit)))
		return [`The report has only the first ${stored.limit} of these rows.`];
	return until < Math.min(wanted.until, trace.last) ? [`The report has these only until ${formatMoment(until)}.`] : [];
}

/**
 * @param {string} command
 * @param {Options} options
 * @returns {Promise<Answer>}
 */
async function findAnswer(command, options) {
	if (command === 'threads' && options.since) {
		const { lanes } = await findAnswer('lanes', { since: options.since, until: options.until });

		return lanes && !lanes.cell && lanes.until >= Math.min(Number(options.until), lanes.last)
			? addUpRuns(lanes, timesOf(options)) : refusal(LEFT_OUT);
	}

	const element = findStored(command, options);

	if (!element)
		return refusal(LEFT_OUT);

	const answer = await unpack(element);

	return { ...answer, notes: [...shortcomings(optionsOf(element), answer, timesOf(options)), ...answer.notes] };
}

/**
 * @param {string} command
 * @param {Options} options
 * @returns {Promise<Answer>}
 */
export async function askSaved(command, options) {
	const answer = await findAnswer(command, options);

	if (answer.causes)
		return { ...answer, causes: chooseCauses(answer.causes, options) };
	try {
		return { ...answer, tables: answer.tables.map((table) => chooseRows(table, options)) };
	} catch (error) {
		if (!(error instanceof SyntaxError))
			throw error;
		return refusal(error.message);
	}
}
