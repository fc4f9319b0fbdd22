// Laying a track over the columns of a picture. A wide window has half a million cells, so the loops allocate nothing.
import { FULL_CELL } from '../data/cells.js';
import { firstReaching } from './shelves.js';

/** @import {Track} from '../types.js' */

/** @typedef {{from: number, until: number, width: number}} Scale */

const LEAST_SHARE = 1e-9; // of a column: so that an instant is in one too

/** How full each column is. Only those from `first` and before `end` can be above 0. */
const filled = { shares: new Float64Array(), first: 0, end: 0 };

/**
 * @param {Scale} scale
 * @param {number} time
 */
export function xOf({ from, until, width }, time) {
	return (time - from) / (until - from) * width;
}

/**
 * @param {number} left
 * @param {number} right
 * @param {number} share
 */
function spread(left, right, share) {
	const { shares } = filled;
	let column = left | 0;

	if (column < filled.first)
		filled.first = column;
	for (; column + 1 < right; left = ++column)
		shares[column] += (column + 1 - left) * share;
	shares[column] += (right - left) * share + LEAST_SHARE;
	if (column >= filled.end)
		filled.end = column + 1;
}

/**
 * As eachCell() gives them, but in columns.
 * @param {Scale} scale
 * @param {Track} track
 */
function spreadCells(scale, { cells, grid }) {
	const least = Math.max(0, xOf(scale, grid.from));
	const most = Math.min(scale.width, xOf(scale, grid.until));
	const origin = xOf(scale, grid.origin);
	const step = grid.cell / (scale.until - scale.from) * scale.width;

	for (let place = 0, index = 0; place < cells.length; place++) {
		const number = cells[place];
		const left = origin + index * step;
		const right = left + step;

		if (number > 0 && right > least && left < most)
			spread(left < least ? least : left, right > most ? most : right, number / FULL_CELL);
		index += number < 0 ? -number : 1;
	}
}

/**
 * Gives each stretch that is at least `wide` to `bar`.
 * @param {Scale} scale
 * @param {Track} track
 * @param {number} wide
 * @param {(left: number, right: number) => void} bar
 * @returns {Readonly<typeof filled>} How the rest fill each column, until the next sweep.
 */
export function sweepColumns(scale, track, wide, bar) {
	if (filled.shares.length <= scale.width)
		filled.shares = new Float64Array(Math.ceil(scale.width) + 1);
	filled.shares.fill(0, filled.first, filled.end);
	filled.first = filled.shares.length;
	filled.end = 0;

	for (let i = firstReaching(track, scale.from); i < track.from.length && track.from[i] <= scale.until; i++) {
		const left = Math.max(0, xOf(scale, track.from[i]));
		const right = Math.min(scale.width, xOf(scale, track.until[i]));

		if (right < 0)
			continue;
		if (right - left >= wide)
			bar(left, right);
		else
			spread(left, right, 1);
	}
	if (track.cells.length)
		spreadCells(scale, track);
	return filled;
}

/**
 * The same, which gives `thin` each column that the rest are in.
 * @param {Scale} scale
 * @param {Track} track
 * @param {number} wide
 * @param {(left: number, right: number) => void} bar
 * @param {(column: number, share: number) => void} thin
 */
export function sweep(scale, track, wide, bar, thin) {
	const { shares, first, end } = sweepColumns(scale, track, wide, bar);

	for (let column = first; column < end; column++) {
		if (shares[column])
			thin(column, shares[column]);
	}
}
