// Colours. page.css has their values; no meaning rests on a hue alone.
import { trace } from './trace.js';

export const THREAD_COLOURS = 12;
const TILE = 8;

/** @type {Map<string, string>} */
const inks = new Map();

/** @param {string} name Of a custom property of page.css, without its dashes. */
export function ink(name) {
	if (!inks.has(name))
		inks.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
	return inks.get(name) ?? '';
}

/** @param {string|undefined} theme 'light', 'dark', or else the system's. */
export function applyTheme(theme) {
	const dark = theme ? theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;

	document.documentElement.dataset.theme = dark ? 'dark' : 'light';
	inks.clear();
}

/** @param {number|undefined} thread */
export function threadInk(thread) {
	const colour = trace.threads.get(thread ?? -1)?.colour;

	return ink(colour === undefined ? 'other' : `thread${colour % THREAD_COLOURS}`);
}

/** @param {string} label The same label always gets the same colour. */
export function labelInk(label) {
	let hash = 0;

	for (const character of label)
		hash = (hash * 31 + character.charCodeAt(0)) % 997;
	return ink(`soft${hash % 6}`);
}

/**
 * Lost time is hatched and unknown time dotted, and nothing else is either.
 * @param {CanvasRenderingContext2D} context
 * @param {'lost'|'unknown'} kind
 */
export function texture(context, kind) {
	const tile = new OffscreenCanvas(TILE, TILE);
	const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext('2d'));

	pen.fillStyle = ink(kind);
	if (kind === 'lost') {
		for (let i = 0; i < TILE; i++)
			pen.fillRect(i, TILE - 1 - i, 2, 1);
	} else {
		pen.fillRect(1, 1, 1, 1);
		pen.fillRect(5, 5, 1, 1);
	}
	return /** @type {CanvasPattern} */ (context.createPattern(tile, 'repeat'));
}
