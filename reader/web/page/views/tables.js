// The tables of the command line, and the entries.
import { adjust, go, view, viewNumber } from '../address.js';
import { ask, windowOptions } from '../data/ask.js';
import { button, el, faint, fill, noteList } from '../dom.js';
import { inSight } from '../timeline/camera.js';
import { trace } from '../trace.js';
import { formatMoment, printable } from '../units.js';
import { caseOf } from './cases.js';
import { histogramChart, pointChart } from './charts.js';
import { detailsShown, grid } from './grid.js';

/** @import {Answer, Options} from '../types.js' */

const PAGE_ROWS = 200;
const MOST_POINTS = 20000;
const FRESH_TABLE = { where: null, sort: null, mode: null, by: null, rows: null, of: null };

/**
 * @param {string} name Its place in the address.
 * @param {string} placeholder
 */
function filterBox(name, placeholder) {
	const box = el('input', { type: 'search', placeholder, ariaLabel: 'Filter', spellcheck: false });

	box.addEventListener('search', () => box.value !== (view.get(name) ?? '') && go({ [name]: box.value.trim(), rows: null }));
	box.addEventListener('change', () => box.value.trim() !== (view.get(name) ?? '') && go({ [name]: box.value.trim(), rows: null }));
	return box;
}

const tableList = el('nav', { className: 'table-list', ariaLabel: 'Tables' });
const tableControls = el('span', { className: 'controls' });
const tableFilter = filterBox('where', 'Filter, as --where takes it  /');
const tableCharts = el('div', { className: 'table-charts' });
const tableBody = el('div', { className: 'rows' });
const entrySearch = filterBox('search', 'Search for a text, or filter as --where does  /');
const entryControls = el('span', { className: 'controls' });
const entryBody = el('div', { className: 'rows' });

export const tablesPanel = el('div', { className: 'tables' }, tableList,
	el('div', { className: 'sheet' }, el('div', { className: 'toolbar' }, tableFilter, tableControls), tableCharts, tableBody));
export const entriesPanel = el('div', { className: 'sheet' }, el('div', { className: 'toolbar' }, entrySearch, entryControls), entryBody);

/**
 * @param {string} label
 * @param {string} name Its place in the address.
 * @param {?string} value
 */
function choice(label, name, value) {
	return button(label, () => go({ ...(name === 'all' || name === 'sight' ? {} : { ...FRESH_TABLE, mode: view.get('mode'), by: view.get('by') }),
		[name]: view.get(name) === value ? null : value }), { ariaPressed: String(view.get(name) === value), ariaLabel: label });
}

/**
 * @param {string} command
 * @param {Options} options
 */
function commandLine(command, options) {
	/** @type {(word: string) => string} */
	const quote = (word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll('\'', '\'\\\'\'')}'`);
	const words = Object.entries(options).filter(([name]) => name !== 'limit')
		.map(([name, value]) => `--${name}${value && ' '}${value && quote(value)}`);

	return el('code', { className: 'command' }, printable(['tbuf', command, quote(trace.subject.title), ...words].join(' ')));
}

/**
 * @param {string} command
 * @param {Options} options
 * @param {Answer} answer
 */
function rowsFor(command, options, { tables, notes, failed }) {
	const limit = Number(options.limit);

	return [
		failed ? el('p', { className: 'bad', role: 'alert' }, notes.join(' ')) : noteList(notes),
		...tables.map((table) => grid(table, {
			also: detailsShown(command),
			all: view.has('all'),
			sort: options.sort,
			onSort: command === 'list' || 'histogram' in options ? undefined : (sort) => go({ sort }),
			actionOf: (row) => caseOf(command, table.columns, row),
		})),
		tables.some(({ rows }) => rows.length === limit) &&
			button(`Show more than ${limit} rows`, () => adjust({ rows: limit * 4 }), { ariaLabel: 'Show more rows' }),
		commandLine(command, options),
	];
}

/** @param {Record<string, string|null|false>} options Without those that are not given. */
function given(options) {
	return /** @type {Options} */ (Object.fromEntries(Object.entries(options).filter(([, value]) => typeof value === 'string')));
}

/** @param {string} text As a regular expression that stands between double quotes. */
function literally(text) {
	return text.replace(/[$()*+.?[\\^{|"]/g, '\\$&');
}

/**
 * The histogram of the jobs of one name, and their responses over time.
 * @param {Answer} summary
 * @param {AbortSignal} signal
 */
async function showJobCharts({ tables }, signal) {
	const threads = tables[0]?.rows ?? [];
	const names = [...new Set(threads.map(({ name }) => String(name)))];
	const chosen = names.find((name) => name === view.get('of')) ?? String(threads.find(({ missed }) => missed)?.name ?? names[0]);

	if (!names.length) {
		fill(tableCharts);
		return;
	}

	const [steps, jobs] = await Promise.all([
		ask('jobs', { histogram: '' }, signal),
		ask('jobs', { each: '', where: `name ~ "^${literally(chosen)}$"`, sort: '-response_ns', limit: String(MOST_POINTS) }, signal),
	]);
	const [table] = jobs.tables;
	const menu = el('select', { ariaLabel: 'Thread', onchange: () => go({ of: menu.value }) },
		...names.map((name) => el('option', { value: name, selected: name === chosen }, printable(name))));

	fill(tableCharts,
		el('section', {}, el('h2', {}, 'Response over time of ', menu),
			table ? pointChart(table, 'response_ns', (row) => caseOf('jobs', table.columns, row)) : faint(jobs.notes.join(' ')),
			table?.rows.some(({ missed }) => missed) && faint('A large square is a job that missed its deadline.'),
			table?.rows.length === MOST_POINTS && faint(`These are the ${MOST_POINTS} slowest jobs.`)),
		el('section', {}, el('h2', {}, 'Histogram'), histogramChart((steps.tables[0]?.rows ?? []).filter(({ name }) => name === chosen))));
}

/** @param {AbortSignal} signal */
export async function showTables(signal) {
	const tables = trace.subject.tables.filter(({ name }) => name !== 'list');
	const table = tables.find(({ name }) => name === (view.get('table') ?? 'threads')) ?? tables[0];
	const mode = view.get('mode');
	const options = given({
		by: view.get('by'),
		each: mode === 'each' && '',
		histogram: mode === 'histogram' && '',
		where: mode !== 'histogram' && view.get('where'),
		sort: view.get('sort'),
		...(view.has('sight') && !trace.subject.saved && windowOptions(inSight())),
		limit: mode !== 'histogram' && String(viewNumber('rows') ?? PAGE_ROWS),
	});

	tableFilter.value = view.get('where') ?? '';
	tableFilter.disabled = mode === 'histogram';
	fill(tableList, ...tables.map(({ name, summary }) =>
		button(name, () => go({ ...FRESH_TABLE, table: name }), { title: summary, ariaLabel: name, ariaCurrent: String(name === table.name) })));
	fill(tableControls,
		...table.groups.map((group, i) => choice(`by ${group}`, 'by', i ? group : null)),
		table.each && choice('each', 'mode', 'each'),
		table.histogram && choice('histogram', 'mode', 'histogram'),
		!trace.subject.saved && choice('only the timeline\'s range', 'sight', '1'),
		choice('all columns', 'all', '1'));

	const answer = await ask(table.name, options, signal);

	fill(tableBody, ...rowsFor(table.name, options, answer));
	if (table.name === 'jobs' && !mode && !view.has('sight'))
		await showJobCharts(answer, signal);
	else
		fill(tableCharts);
}

/** @param {string} search Words with no comparison in them are a text to look for, in either case. */
function entryFilter(search) {
	const pattern = [...search].map((character) => (/[a-z]/i.test(character)
		? `[${character.toLowerCase()}${character.toUpperCase()}]` : literally(character))).join('');

	if (/^[(!\s]*(not\s+)?[\w.]+\s*(==|!=|[<>~]|!~|\sis\s)/.test(search))
		return search;
	return ['text', 'type', 'name', 'function', 'location'].map((column) => `${column} ~ "${pattern}"`).join(' or ');
}

/** @param {AbortSignal} signal */
export async function showEntries(signal) {
	const [search, since] = [view.get('search'), viewNumber('since')];
	const options = given({
		where: search && entryFilter(search),
		since: since !== undefined && String(since),
		limit: String(viewNumber('rows') ?? PAGE_ROWS),
	});

	entrySearch.value = search ?? '';
	fill(entryControls, since !== undefined && button(`from ${formatMoment(since)} ×`, () => go({ since: null }), { ariaLabel: 'From the start' }),
		choice('all columns', 'all', '1'));
	fill(entryBody, ...rowsFor('list', options, await ask('list', options, signal)));
}
