// The times that are in sight, and the window of lanes that is fetched for them.
import { adjust, view, viewNumber } from '../address.js';
import { ask, askOfWhole, latestOnly, windowOptions } from '../data/ask.js';
import { clamp } from '../dom.js';
import { learnFrom, trace } from '../trace.js';

/** @import {Answer, Lanes, Options, Times} from '../types.js' */

const LEAST_SPAN = 4;
const LIVE_SPAN = 1e9;
const LEAST_FINE_CELLS = 500; // fewer in a window are the rough ones of an index
const OVERSHOOT = 0.02; // of the span: so that the trace's ends can be seen to be ends

export const camera = {
	/** @type {Lanes|undefined} */
	window: undefined,
	/** Why the latest question failed, or ''. */
	trouble: '',
	busy: false,
	/** The window is rough, and the fine one has been asked for. */
	sharpening: false,
	asked: '',
};

const nextSharpening = latestOnly();

export function isLive() {
	return trace.subject.following && trace.subject.ended === null && !view.has('paused');
}

/** @returns {Times} */
export function inSight() {
	const from = viewNumber('from') ?? (isLive() ? trace.last - LIVE_SPAN : 0);
	const span = Math.max(LEAST_SPAN, (viewNumber('until') ?? trace.last) - from);

	return isLive() ? { from: trace.last - span, until: trace.last } : { from, until: from + span };
}

/**
 * @param {number} from
 * @param {number} span
 * @param {boolean} pauses
 */
function look(from, span, pauses) {
	const start = clamp(from, -span * OVERSHOOT, Math.max(0, trace.last - span * (1 - OVERSHOOT)));
	/** @type {(time: number) => number} */
	const round = (time) => (span < 1e4 ? Math.round(time * 100) / 100 : Math.round(time));

	adjust({ from: round(start), until: round(start + span), ...(pauses && isLive() && { paused: 1 }) });
}

/**
 * @param {number} factor Below 1 it zooms in.
 * @param {number} anchor The place that stays where it is, from 0 at the left to 1.
 */
export function zoom(factor, anchor) {
	const { from, until } = inSight();
	const span = clamp((until - from) * factor, LEAST_SPAN, Math.max(trace.last, isLive() ? LIVE_SPAN : LEAST_SPAN));

	look(from + (until - from - span) * anchor, span, false);
}

/** @param {number} part Of the width; to the right if above 0. */
export function pan(part) {
	const { from, until } = inSight();

	look(from + (until - from) * part, until - from, true);
}

/** Where a live view is now, so that it can stay there. */
export function holdStill() {
	const { from, until } = inSight();

	return isLive() ? { paused: 1, from: Math.round(from), until: Math.round(until) } : {};
}

/** @param {Times} times Whether the window that is here has every stretch of them. */
function isAtHand({ from, until }) {
	const { window } = camera;

	return window && !window.cell && window.from <= Math.max(0, from) &&
		window.until >= Math.min(until, trace.last) && (until < window.last || trace.subject.ended !== null) &&
		window.last === trace.last;
}

/** @param {Answer} answer */
function takeWindow({ failed, notes, lanes }) {
	camera.trouble = failed ? notes.join(' ') : '';
	if (lanes) {
		camera.window = lanes;
		learnFrom(lanes);
	}
}

/**
 * Fetches what is in sight, one question at a time, and calls `repaint` after each answer. A rough
 * answer is followed by a fine one, unless the view moves first.
 * @param {() => void} repaint
 */
export async function fetchInSight(repaint) {
	const times = inSight();
	const { since, until } = windowOptions(times);
	/** @type {Options} */
	const options = isLive() ? { since } : { since, until };
	const grows = isLive() || times.until >= trace.last;
	const question = JSON.stringify([isLive() ? times.until - times.from : options, grows && trace.subject.size]);

	if (camera.busy || question === camera.asked || (!grows && isAtHand(times)))
		return;
	Object.assign(camera, { busy: true, sharpening: false, asked: question });

	const signal = nextSharpening();
	const isWhole = !isLive() && times.from <= 0 && times.until >= trace.last;
	const answer = await (isWhole ? askOfWhole('lanes') : ask('lanes', { ...options, rough: '' }));
	const { lanes } = answer;

	camera.busy = false;
	takeWindow(answer);
	repaint();
	fetchInSight(repaint);
	if (signal.aborted || isWhole || trace.subject.saved || !lanes || lanes.cell * LEAST_FINE_CELLS <= lanes.until - lanes.from)
		return;

	camera.sharpening = true;
	takeWindow(await ask('lanes', options, signal));
	camera.sharpening = false;
	repaint();
}
