// --where and --sort for a saved report, which has no tbuf to ask. docs/commands.md has the grammar.
import { trace } from '../trace.js';
import { parseDuration } from '../units.js';

/** @import {Cell, Column, Row} from '../types.js' */

/** @typedef {(row: Row) => number} Test It gives NO, MAYBE or YES. */
/** @typedef {{text: string, at: number, columns: Column[], depth: number}} Parser */
/** @typedef {number|bigint|string} Comparable */

// In this order, "and" is the least of its operands, and "or" the greatest.
const NO = 0;
const MAYBE = 1;
const YES = 2;
const MOST_NESTING = 100;

/** @type {Record<string, (sign: number) => boolean>} The longer of two that begin alike is first. */
const COMPARISONS = {
	'==': (sign) => sign === 0,
	'=~': (sign) => sign === 0,
	'=': (sign) => sign === 0,
	'!=': (sign) => sign !== 0,
	'!~': (sign) => sign !== 0,
	'<=': (sign) => sign <= 0,
	'<': (sign) => sign < 0,
	'>=': (sign) => sign >= 0,
	'>': (sign) => sign > 0,
	'~': (sign) => sign === 0,
};

/** @type {Record<string, string>} */
const POSIX_CLASSES = {
	alpha: 'A-Za-z', digit: '0-9', alnum: 'A-Za-z0-9', upper: 'A-Z', lower: 'a-z',
	space: '\\s', blank: ' \\t', xdigit: '0-9A-Fa-f', punct: '!-/:-@[-`{-~',
};

/**
 * @param {Parser} parser
 * @param {string} cause
 */
function syntaxFault({ text, at }, cause) {
	return new SyntaxError(`--where: ${at < text.length ? `at character ${at + 1}` : 'at the end'}: ${cause}`);
}

/**
 * Steps over what matches next, and over the blanks behind it.
 * @param {Parser} parser
 * @param {RegExp} pattern Sticky.
 */
function take(parser, pattern) {
	pattern.lastIndex = parser.at;

	const found = pattern.exec(parser.text)?.[0];

	if (found !== undefined)
		parser.at = parser.text.length - parser.text.slice(pattern.lastIndex).trimStart().length;
	return found;
}

/**
 * @param {Column[]} columns
 * @param {string} name It may drop its "_ns".
 */
function columnNamed(columns, name) {
	return columns.find((column) => column.name === name) ??
		columns.find((column) => column.name === `${name}_ns`);
}

/** @param {Parser} parser A bare value ends at a blank, && or ||, or a parenthesis that it did not open. */
function takeValue(parser) {
	const quoted = take(parser, /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/sy);
	let length = 0;

	if (quoted)
		return quoted.slice(1, -1).replace(/\\(.)/gs, (pair, next) => (next === quoted[0] ? next : pair));
	for (let open = 0; !/^(\s|&&|\|\||$)/.test(parser.text.slice(parser.at + length)); length++) {
		open += { '(': 1, ')': -1 }[parser.text[parser.at + length]] ?? 0;
		if (open < 0)
			break;
	}

	const bare = length && take(parser, new RegExp(`[^=<>~"'].{${length - 1}}`, 'sy'));

	if (!bare)
		throw syntaxFault(parser, 'expected a value');
	return bare;
}

/**
 * @param {Cell} cell It is known.
 * @param {Column} column
 * @returns {Comparable}
 */
function comparable(cell, { type }) {
	if (typeof cell !== 'string')
		return Number(cell);
	return type !== 'text' && /^(0x[\da-f]+|-?\d+)$/.test(cell) ? BigInt(cell) : cell;
}

/**
 * A word sorts after every number.
 * @param {Comparable} a
 * @param {Comparable} b
 */
function order(a, b) {
	return Number(typeof a === 'string') - Number(typeof b === 'string') || Number(a > b) - Number(a < b);
}

/**
 * @param {string} text
 * @param {Column} column
 * @returns {?Comparable}
 */
function valueFor(text, { type }) {
	const integer = /^(0x[\da-f]+|\d+)$/i.test(text) ? BigInt(text) : null;
	const number = /^[-+]?[\d.]/.test(text) ? Number(text.replace(/%$/, '')) : NaN;
	const flag = ['0', '1', 'false', 'true', 'no', 'yes'].indexOf(text.toLowerCase());
	const absolute = integer ?? (text.startsWith('@') ? parseDuration(text.slice(1)) : null);

	switch (type) {
	case 'text': return text;
	case 'time': return absolute === null ? parseDuration(text) : absolute - (trace.first ?? 0n);
	case 'duration': return parseDuration(text);
	case 'flag': return flag < 0 ? null : flag % 2;
	case 'signed': return /^-\d+$/.test(text) ? BigInt(text) : integer;
	case 'float': return Number.isFinite(number) ? number : null;
	case 'mixed': return integer ?? (Number.isFinite(number) ? number : text);
	default: return integer;
	}
}

/**
 * @param {Parser} parser
 * @param {Column} column
 * @param {string} text
 * @returns {(cell: Cell) => boolean} Whether the cell, as CSV has it, holds a match.
 */
function matcherFor(parser, column, text) {
	let pattern;

	try {
		pattern = new RegExp(text.replace(/\[:(\w+):\]/g, (_, name) => POSIX_CLASSES[name] ?? ''));
	} catch {
		throw syntaxFault(parser, 'not a regular expression');
	}
	return (cell) => pattern.test(column.type === 'time' ? String(BigInt(Number(cell)) + (trace.first ?? 0n))
		: column.type === 'float' ? Number(cell).toFixed(2)
		: String(typeof cell === 'boolean' ? Number(cell) : cell));
}

/**
 * @param {Column} column
 * @param {boolean} wanted
 * @returns {Test}
 */
function unknownTest({ name }, wanted) {
	return (row) => ((row[name] === null) === wanted ? YES : NO);
}

/**
 * @param {Parser} parser
 * @param {Column} column
 * @param {string} symbol
 * @returns {Test}
 */
function parseOperand(parser, column, symbol) {
	const accepts = COMPARISONS[symbol];
	const place = { ...parser };
	let text = takeValue(parser);

	if (symbol.includes('~')) {
		const matches = matcherFor(place, column, text);

		return (row) => (row[column.name] === null ? MAYBE : accepts(Number(!matches(row[column.name]))) ? YES : NO);
	}
	if (text === 'unknown' && parser.text[place.at] === 'u') {
		if (accepts(-1) !== accepts(1))
			throw syntaxFault(place, 'unknown goes only with == and !=');
		if (column.type !== 'text')
			return unknownTest(column, accepts(0));
	}
	if (/^(time|duration)$/.test(column.type) && /\d$/.test(text))
		text += take(parser, /(ns|us|ms|s|min|h)(?![^\s)&|])/y) ?? '';

	const value = valueFor(text, column);
	const other = value === null ? columnNamed(parser.columns, text) : undefined;

	if (value === null && (!other || other.type === 'text'))
		throw syntaxFault(place, `expected a ${/^(time|duration)$/.test(column.type) ? column.type : 'number'}`);
	return (row) => {
		const right = other ? row[other.name] : value;

		if (row[column.name] === null || right === null)
			return MAYBE;
		return accepts(order(comparable(row[column.name], column),
			other ? comparable(row[other.name], other) : value ?? 0)) ? YES : NO;
	};
}

/**
 * @param {Parser} parser
 * @returns {Test}
 */
function parseComparison(parser) {
	const place = { ...parser };
	const column = columnNamed(parser.columns, take(parser, /[\w.]+/y) ?? '');

	if (!column)
		throw syntaxFault(place, `expected one of the columns ${parser.columns.map(({ name }) => name).join(', ')}`);
	if (take(parser, /is\b/iy)) {
		const negated = Boolean(take(parser, /not\b/iy));
		const word = take(parser, /(un)?known\b/iy)?.toLowerCase();

		if (!word)
			throw syntaxFault(parser, 'expected known or unknown');
		return unknownTest(column, (word === 'unknown') !== negated);
	}

	const symbol = take(parser, new RegExp(Object.keys(COMPARISONS).join('|'), 'y'));

	if (symbol)
		return parseOperand(parser, column, symbol);
	if (column.type !== 'flag')
		throw syntaxFault(parser, 'expected one of == != < <= > >= ~ !~ is');
	return (row) => (row[column.name] === null ? MAYBE : row[column.name] ? YES : NO);
}

/**
 * @param {Parser} parser
 * @returns {Test}
 */
function parseTerm(parser) {
	/** @type {Test} */
	let test;

	if (++parser.depth > MOST_NESTING)
		throw syntaxFault(parser, 'it is nested too deeply');
	if (take(parser, /not(?![\w.])|!/iy)) {
		const operand = parseTerm(parser);

		test = (row) => YES - operand(row);
	} else if (take(parser, /\(/y)) {
		test = parseChain(parser, true);
		if (!take(parser, /\)/y))
			throw syntaxFault(parser, 'expected and, or, or )');
	} else {
		test = parseComparison(parser);
	}
	parser.depth--;
	return test;
}

/**
 * Operands joined by "or", each of which is operands joined by "and".
 * @param {Parser} parser
 * @param {boolean} isOr
 * @returns {Test}
 */
function parseChain(parser, isOr) {
	/** @type {Test[]} */
	const tests = [];

	do
		tests.push(isOr ? parseChain(parser, false) : parseTerm(parser));
	while (take(parser, isOr ? /or(?![\w.])|\|\|/iy : /and(?![\w.])|&&/iy));
	return (row) => (isOr ? Math.max : Math.min)(...tests.map((test) => test(row)));
}

/**
 * @param {string} text
 * @param {Column[]} columns
 * @returns {(row: Row) => boolean}
 * @throws {SyntaxError}
 */
export function compileFilter(text, columns) {
	const parser = { text: text.trim(), at: 0, columns, depth: 0 };
	const test = parseChain(parser, true);

	if (parser.at < parser.text.length)
		throw syntaxFault(parser, 'expected and, or, or the end; a value with spaces needs quotes');
	return (row) => test(row) === YES;
}

/**
 * @param {string} key A column. A minus sign puts the greatest first; unknown cells go last.
 * @param {Column[]} columns
 * @returns {(a: Row, b: Row) => number}
 * @throws {SyntaxError}
 */
export function compileSort(key, columns) {
	const column = columnNamed(columns, key.replace(/^-/, ''));

	if (!column)
		throw new SyntaxError(`--sort: no column ${key}`);
	return ({ [column.name]: a }, { [column.name]: b }) => (a === null || b === null
		? Number(a === null) - Number(b === null)
		: order(comparable(a, column), comparable(b, column)) * (key.startsWith('-') ? -1 : 1));
}
