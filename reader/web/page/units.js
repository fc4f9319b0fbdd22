// Numbers as the command line writes and reads them.
import { trace } from './trace.js';

/** @import {Cell, CellType} from './types.js' */

/** @type {[string, number][]} */
const UNITS = [['s', 1e9], ['ms', 1e6], ['us', 1e3], ['ns', 1]];
const MORE_UNITS = new Map([...UNITS, ['min', 6e10], ['h', 3.6e12], ['µs', 1e3], ['μs', 1e3]]);

/** @param {number} ns Four figures and a unit. */
export function formatDuration(ns) {
	if (trace.inTicks)
		return `${Math.round(ns)} ticks`;
	if (ns < 1e3)
		return `${Math.round(ns)} ns`;
	if (ns >= 999.95e9)
		return `${Math.round(ns / 1e9)} s`;

	const step = 10 ** (String(Math.round(ns)).length - 4);
	const rounded = Math.round(ns / step) * step;
	const [name, size] = UNITS.find(([, unit]) => rounded >= unit) ?? UNITS[0];

	return `${(rounded / size).toPrecision(4)} ${name}`;
}

/** @param {number} ns Exactly, as --at takes it. */
export function formatMoment(ns) {
	const whole = Math.round(Math.abs(ns));
	const [name, size] = UNITS.find(([, unit]) => whole >= unit) ?? UNITS[3];
	const fraction = String(size + whole % size).slice(1).replace(/0+$/, '');

	return `${ns < 0 ? '-' : ''}${Math.floor(whole / size)}${fraction && '.'}${fraction}${name}`;
}

/**
 * @param {Cell|undefined} cell
 * @param {CellType} type
 */
export function formatCell(cell, type) {
	if (cell === null || cell === undefined)
		return '-';
	if (type === 'duration')
		return formatDuration(Number(cell));
	if (type === 'time')
		return (Number(cell) / 1e9).toFixed(9);
	if (type === 'flag')
		return cell ? 'yes' : 'no';
	if (type === 'float')
		return Number(cell).toFixed(2);
	return printable(String(cell));
}

/** @param {string} text Shows the characters that would hide or reorder others. */
export function printable(text) {
	return text.replace(/[\p{Cc}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu, (character) => {
		const code = character.charCodeAt(0).toString(16);

		return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
	});
}

/**
 * @param {string} text As in 1.5ms. A bare whole number is nanoseconds.
 * @returns {?bigint}
 */
export function parseDuration(text) {
	const [, whole, fraction = '', unit] = /^(\d*)(?:\.(\d+))? ?([^\d.]*)$/.exec(text) ?? [];
	const size = unit === '' && !fraction ? 1 : MORE_UNITS.get(unit);
	const scale = 10n ** BigInt(fraction.length);

	if (!size || !(whole || fraction))
		return null;
	return (BigInt(whole + fraction) * BigInt(size) * 2n + scale) / (2n * scale);
}

/**
 * Round times for an axis, with labels that share a unit.
 * @param {number} from
 * @param {number} until
 * @param {number} most
 */
export function axisTicks(from, until, most) {
	const step = roundStep((until - from) / most);
	const [name, size] = UNITS.find(([, unit]) => until >= 2 * unit) ?? UNITS[3];
	const places = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
	const ticks = [];

	for (let time = Math.ceil(from / step) * step + 0; time <= until; time += step) {
		const label = trace.inTicks ? `${time} ticks` : `${(time / size).toFixed(places)} ${name}`;

		ticks.push({ time, label });
	}
	return ticks;
}

/** @param {number} least The next of 1, 2, 5, 10 and so on. */
export function roundStep(least) {
	const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));

	return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}
