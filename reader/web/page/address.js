// The view, which lives in the address, so that a reload, the back button and a link all work.
import { trace } from './trace.js';

/** @import {Times} from './types.js' */

/** @typedef {Record<string, string|number|undefined|null|false>} Changes Anything false removes. */

/** Browsers refuse an address that changes at every frame. */
const SETTLE_MS = 150;
const LANES_ON_A_SCREEN = 24;

export const view = new URLSearchParams(location.hash.slice(1));

/** @type {() => void} */
let onViewChange = () => {};
let settling = 0;

/** @param {() => void} listener */
export function watchView(listener) {
	onViewChange = listener;
	addEventListener('popstate', () => {
		clearTimeout(settling);
		settling = 0;
		for (const name of [...view.keys()])
			view.delete(name);
		new URLSearchParams(location.hash.slice(1)).forEach((value, name) => view.set(name, value));
		listener();
	});
}

/** @param {Changes} changes */
function changeView(changes) {
	for (const [name, value] of Object.entries(changes)) {
		if (value || value === 0)
			view.set(name, String(value));
		else
			view.delete(name);
	}
}

function settleAddress() {
	clearTimeout(settling);
	settling = 0;
	history.replaceState(null, '', `#${view}`);
}

/** @param {Changes} changes A step that the back button undoes. */
export function go(changes) {
	if (settling)
		settleAddress();
	changeView(changes);
	history.pushState(null, '', `#${view}`);
	onViewChange();
}

/** @param {Changes} changes One of many small steps, such as those of a zoom. */
export function adjust(changes) {
	changeView(changes);
	settling ||= setTimeout(settleAddress, SETTLE_MS);
	onViewChange();
}

/** @param {string} name */
export function viewNumber(name) {
	const number = Number(view.get(name) ?? NaN);

	return Number.isFinite(number) ? number : undefined;
}

/** @param {string} name Of a list. */
export function viewSet(name) {
	return new Set(view.get(name)?.split('|'));
}

/**
 * @param {string} name Of a list.
 * @param {string} item
 */
export function toggleInView(name, item) {
	const items = viewSet(name);

	if (!items.delete(item))
		items.add(item);
	adjust({ [name]: [...items].join('|') });
}

/** What is selected in the timeline. */
export const NO_SELECTION = { lane: null, at: null, what: null, a: null, b: null, finding: null, why: null };

/**
 * Shows these times in the timeline, with some room around them. Of many lanes, it shows the busy ones.
 * @param {Times} times
 * @param {Changes} selection
 */
export function goToTimes({ from, until }, selection) {
	const margin = until > from ? (until - from) / 2 : 1e6;

	go({
		...NO_SELECTION,
		tab: 'timeline',
		paused: trace.subject.following && 1,
		...(trace.lanes.size > LANES_ON_A_SCREEN && { busy: 1 }),
		from: Math.round(from - margin),
		until: Math.round(until + margin),
		...selection,
	});
}
