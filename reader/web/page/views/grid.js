// A table's rows on the page.
import { el, faint } from '../dom.js';
import { trace } from '../trace.js';
import { formatCell } from '../units.js';

/** @import {Column, Row, Table} from '../types.js' */

/**
 * @typedef {object} GridOptions
 * @property {boolean} [all] Show the columns of detail too.
 * @property {string[]} [also] Or only these of them.
 * @property {string} [sort] As --sort takes it.
 * @property {(sort: string) => void} [onSort]
 * @property {(row: Row) => ((() => void)|undefined)} [actionOf] What a click on the row does.
 */

/** @param {string} command The columns of detail that its text shows as well. */
export function detailsShown(command) {
	const hasCpus = [...trace.lanes.values()].some(({ cpu }) => cpu);

	return { list: ['function', 'location'], threads: hasCpus ? ['cpu', 'migrations'] : [] }[command];
}

/** @param {Column} column */
function alignment({ type }) {
	return type === 'text' ? '' : 'number';
}

/**
 * @param {Column} column
 * @param {GridOptions} options
 */
function headingFor(column, { sort, onSort }) {
	const label = column.name.replace(/_ns$/, '');
	const [first, second] = /^(text|time|id)$/.test(column.type) ? ['', '-'] : ['-', ''];
	const ariaSort = sort === column.name ? 'ascending' : sort === `-${column.name}` ? 'descending' : null;
	const onclick = () => onSort?.((sort === first + column.name ? second : first) + column.name);
	// A wide table breaks its headings before it scrolls.
	const words = label.split(/(?<=_)/).flatMap((word) => [word, el('wbr')]).slice(0, -1);

	return el('th', { className: alignment(column), ariaSort, scope: 'col' },
		...(onSort ? [el('button', { type: 'button', onclick, ariaLabel: `Sort by ${label}` }, ...words)] : words));
}

/** @param {KeyboardEvent} event */
function moveInRows(event) {
	const row = /** @type {HTMLElement} */ (event.target);
	const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];

	if (event.key === 'Enter')
		row.click();
	if (next instanceof HTMLElement) {
		event.preventDefault();
		next.focus();
	}
}

/**
 * @param {Table} table
 * @param {GridOptions} options
 */
export function grid({ columns, rows }, options) {
	// A column that is unknown or "no" in every row says nothing.
	const shown = columns.filter(({ name, detail }) => options.all || options.sort?.replace('-', '') === name ||
		((!detail || options.also?.includes(name)) && (!rows.length || rows.some((row) => row[name] !== null && row[name] !== false))));
	const lines = rows.map((row, i) => {
		const action = options.actionOf?.(row);

		return el('tr', { tabIndex: i || !options.actionOf ? -1 : 0, className: action ? 'leads' : '', onclick: action ?? null },
			...shown.map((column) => el('td', { className: alignment(column) }, formatCell(row[column.name], column.type))));
	});

	return el('div', { className: 'grid' },
		el('table', {},
			el('thead', {}, el('tr', {}, ...shown.map((column) => headingFor(column, options)))),
			el('tbody', { onkeydown: moveInRows }, ...lines)),
		!rows.length && faint('No rows.'));
}
