// A track's cells. A wide window has half a million, so they stay as lanes_json.c lists them.

/** @import {Times, Track} from '../types.js' */

export const FULL_CELL = 1000;

/**
 * @param {Track} track
 * @param {(from: number, until: number, share: number, place: number) => void} visit
 * `place` is the cell's in the list.
 */
export function eachCell({ cells, grid }, visit) {
	const { cell, from, until } = grid;

	for (let place = 0, time = grid.origin; place < cells.length; place++) {
		const number = cells[place];

		if (number > 0)
			visit(Math.max(time, from), Math.min(time + cell, until), number / FULL_CELL, place);
		time += number < 0 ? -number * cell : cell;
	}
}

/**
 * @param {Track} track
 * @param {Times} times
 */
export function hasCellWithin(track, times) {
	let found = false;

	eachCell(track, (from, until) => (found ||= from <= times.until && until >= times.from));
	return found;
}

/** @param {Track} track A list with the same places, in which every cell is empty. */
export function emptiedCells({ cells }) {
	return cells.map((number) => Math.min(number, 0));
}
