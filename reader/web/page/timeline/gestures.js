// What the pointer and the keys do in the timeline.
import { NO_SELECTION, adjust, go, goToTimes, toggleInView, view, viewNumber } from '../address.js';
import { hasCellWithin } from '../data/cells.js';
import { clamp } from '../dom.js';
import { trace } from '../trace.js';
import { formatMoment } from '../units.js';
import { camera, holdStill, inSight, pan, zoom } from './camera.js';
import { measuredRange, selected, stretchLength, stretchTitle } from './details.js';
import { SHELF_HEIGHT } from './layout.js';
import { shelfTop } from './paint.js';
import { contentsOf, stretchAt, stretchBeside } from './shelves.js';
import { repaintTimeline, stage, topOf } from './timeline.js';

/** @import {Lane} from '../types.js' */
/** @import {Stretch} from './shelves.js' */

const SLACK_PIXELS = 3;
const IRQ_STRIP_PIXELS = 3; // at the top of a run
const ZOOM_PER_PIXEL = 1.003;
const PIXELS_PER_LINE = 30;
const KEY_ZOOM = 2;
const KEY_PAN = 0.2;

/** @param {MouseEvent} event From 0 at the left of the lanes to 1. */
function partAt({ clientX }) {
	const { left, width } = stage.lanes.getBoundingClientRect();

	return clamp((clientX - left) / width, 0, 1);
}

/** @param {MouseEvent} event */
function timeAt(event) {
	const { from, until } = inSight();

	return from + (until - from) * partAt(event);
}

/** @param {MouseEvent} event */
function hitBy(event) {
	const y = event.clientY - stage.lanes.getBoundingClientRect().top;
	const row = stage.rows.find((one) => y >= topOf(one) && y < topOf(one) + one.height);
	const { from, until } = inSight();

	if (!row?.lane || !camera.window)
		return undefined;

	const { shelves, gaps } = contentsOf(camera.window, row.lane);
	const shelf = clamp(Math.floor((y - topOf(row) - shelfTop(row, 1)) / SHELF_HEIGHT) + 1, 0, row.shelves);
	const onStrip = row.lane.kind === 'irq' || y - topOf(row) < shelfTop(row, 0) + IRQ_STRIP_PIXELS;
	const tracks = (shelves[shelf] ?? []).filter(({ activity }) => onStrip || !/^(irq|masked|mark)$/.test(activity));
	const time = timeAt(event);
	const slack = (until - from) / stage.lanes.clientWidth * SLACK_PIXELS;

	return {
		lane: row.lane,
		time,
		stretch: stretchAt(tracks, time, 0)?.track.activity === 'ready' ? stretchAt(tracks, time, 0)
			: stretchAt(tracks, time, slack) ?? stretchAt(gaps, time, slack),
		isSummed: tracks.some((track) => hasCellWithin(track, { from: time - slack, until: time + slack })),
	};
}

/**
 * @param {Lane} lane
 * @param {Stretch} stretch
 */
function selectionOf(lane, { track, from, until }) {
	return { ...NO_SELECTION, lane: lane.key, at: Math.floor((Math.max(0, from) + until) / 2), what: `${track.activity}:${track.label}` };
}

/** @param {MouseEvent} event */
function clickLanes(event) {
	const hit = hitBy(event);

	if (hit?.stretch)
		go({ ...holdStill(), ...selectionOf(hit.lane, hit.stretch) });
	else if (hit?.isSummed)
		go({ ...holdStill(), ...NO_SELECTION, lane: hit.lane.key, at: Math.round(hit.time) });
	else
		adjust(NO_SELECTION);
}

/** @param {PointerEvent} event */
function hover(event) {
	const hit = event.buttons ? undefined : hitBy(event);
	const { stretch } = hit ?? {};

	stage.tip.hidden = !stretch && !hit?.isSummed;
	stage.tip.textContent = stretch
		? `${stretchTitle(stretch)}\n${stretchLength(stretch)}, from ${formatMoment(stretch.from)}`
		: 'Many short stretches. Click for the one here.';
	stage.tip.style.left = `${Math.min(event.clientX + 14, innerWidth - stage.tip.offsetWidth - 8)}px`;
	stage.tip.style.top = `${event.clientY + 16}px`;
}

/** @param {PointerEvent} down A drag measures on the ruler or with Shift, and else pans. */
function press(down) {
	const canvas = /** @type {HTMLCanvasElement} */ (down.currentTarget);
	const measures = down.shiftKey || canvas === stage.ruler;
	const start = clamp(Math.round(timeAt(down)), 0, trace.last);
	let last = down;

	if (down.button)
		return;
	canvas.setPointerCapture(down.pointerId);
	canvas.onpointermove = (move) => {
		if (last === down && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < SLACK_PIXELS)
			return;
		if (measures) {
			const now = clamp(Math.round(timeAt(move)), 0, trace.last);

			stage.dragged = { from: Math.min(start, now), until: Math.max(start, now) };
			adjust(holdStill());
		} else {
			stage.scroller.scrollTop -= move.clientY - last.clientY;
			pan((last.clientX - move.clientX) / stage.lanes.clientWidth);
		}
		last = move;
	};
	canvas.onlostpointercapture = () => {
		const range = stage.dragged;

		canvas.onpointermove = canvas.onlostpointercapture = null;
		stage.dragged = undefined;
		if (range)
			go({ ...NO_SELECTION, a: range.from, b: range.until });
		else if (last === down && canvas === stage.lanes)
			clickLanes(down);
		repaintTimeline();
	};
}

/** @param {WheelEvent} event */
function turnWheel(event) {
	const pixels = event.deltaMode ? PIXELS_PER_LINE : 1;

	event.preventDefault();
	if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
		pan((event.deltaX || event.deltaY) * pixels / stage.lanes.clientWidth);
	else
		zoom(ZOOM_PER_PIXEL ** (event.deltaY * pixels), partAt(event));
}

export function startGestures() {
	for (const canvas of [stage.lanes, stage.ruler]) {
		canvas.addEventListener('pointerdown', press);
		canvas.addEventListener('wheel', turnWheel, { passive: false });
	}
	stage.lanes.addEventListener('pointermove', hover);
	stage.lanes.addEventListener('pointerleave', () => (stage.tip.hidden = true));
	stage.lanes.addEventListener('dblclick', fitSelection);
}

/** The selected time if it is in sight, and else the middle. */
function cursorTime() {
	const { from, until } = inSight();
	const at = viewNumber('at') ?? NaN;

	return at >= from && at <= until ? at : Math.round((from + until) / 2);
}

/** @param {number} factor */
function zoomAtCursor(factor) {
	const { from, until } = inSight();

	zoom(factor, (cursorTime() - from) / (until - from));
}

function fitSelection() {
	const times = selected.causes?.kind === 'wait' ? selected.causes : selected.stretch ?? measuredRange();

	if (times)
		goToTimes(times, Object.fromEntries(Object.keys(NO_SELECTION).map((name) => [name, view.get(name)])));
}

/** @param {1|-1} direction */
function stepLane(direction) {
	const rows = stage.rows.filter(({ lane }) => lane);
	const index = rows.findIndex(({ key }) => key === view.get('lane'));

	adjust({ ...holdStill(), ...NO_SELECTION, at: cursorTime(),
		lane: rows[clamp(index < 0 ? 0 : index + direction, 0, rows.length - 1)]?.key });
}

/** @param {1|-1} direction Within the lane, among the stretches that share a shelf with the selected one. */
function stepStretch(direction) {
	const lane = trace.lanes.get(view.get('lane') ?? '');
	const shelves = lane && camera.window ? contentsOf(camera.window, lane).shelves : [];
	const tracks = (shelves[0] ?? []).filter(({ activity }) => lane?.kind === 'irq' || activity !== 'irq');
	const next = stretchBeside(tracks, selected.stretch?.from ?? cursorTime(), direction);
	const { from, until } = inSight();

	if (lane && next) {
		adjust(selectionOf(lane, next));
		selected.stretch = next;
	}
	if (!next || next.from < from || next.from > until)
		pan(next ? (next.from - (from + until) / 2) / (until - from) : direction / 2);
}

/** Selects what lies on the next shelf of the lane, at the cursor. */
function stepShelf() {
	const lane = trace.lanes.get(view.get('lane') ?? '');
	const found = (lane && camera.window ? contentsOf(camera.window, lane).shelves : [])
		.flatMap((tracks) => stretchAt(tracks, cursorTime(), 0) ?? []);
	const index = found.findIndex(({ track }) => `${track.activity}:${track.label}` === view.get('what'));
	const next = found[(Math.max(0, index) + 1) % found.length];

	if (lane && next)
		adjust({ ...selectionOf(lane, next), at: cursorTime() });
}

function markRange() {
	if (view.has('a') && !view.has('b'))
		go({ ...NO_SELECTION, a: view.get('a'), b: selected.stretch?.until ?? cursorTime() });
	else
		adjust({ ...holdStill(), a: selected.stretch?.from ?? cursorTime(), b: null });
}

/** @type {[string[], string, () => void][]} Each has its keys, and its words in the help. */
export const TIMELINE_KEYS = [
	[['w', '+', '='], 'zoom in', () => zoomAtCursor(1 / KEY_ZOOM)],
	[['s', '-'], 'zoom out', () => zoomAtCursor(KEY_ZOOM)],
	[['a', 'ArrowLeft'], 'pan left', () => pan(-KEY_PAN)],
	[['d', 'ArrowRight'], 'pan right', () => pan(KEY_PAN)],
	[['0'], 'show the whole trace', () => go({ ...holdStill(), from: 0, until: trace.last })],
	[['f'], 'fit the selection', fitSelection],
	[['ArrowUp', 'k'], 'select the lane above', () => stepLane(-1)],
	[['ArrowDown', 'j'], 'select the lane below', () => stepLane(1)],
	[[','], 'select the stretch before', () => stepStretch(-1)],
	[['.'], 'select the stretch after', () => stepStretch(1)],
	[['n'], 'select the lock, span or call below it', stepShelf],
	[['m'], 'mark the start of a range, and then its end', markRange],
	[['p'], 'pin the lane', () => view.has('lane') && toggleInView('pins', view.get('lane') ?? '')],
	[['x'], 'fold the lane', () => view.has('lane') && toggleInView('folds', view.get('lane') ?? '')],
	[['h'], 'hide the quiet lanes', () => stage.onlyBusy.click()],
	[['Escape'], 'select nothing', () => adjust(NO_SELECTION)],
];
