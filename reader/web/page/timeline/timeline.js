// The timeline tab: the names, the ruler and the lanes, and keeping them painted.
import { adjust, toggleInView, view, viewNumber } from '../address.js';
import { button, contextOf, el, fill } from '../dom.js';
import { ink, texture, threadInk } from '../theme.js';
import { trace } from '../trace.js';
import { formatDuration, printable } from '../units.js';
import { camera, fetchInSight, inSight } from './camera.js';
import { details, measuredRange, selected, showDetails } from './details.js';
import { layOut } from './layout.js';
import { outline, paintCauses, paintGrid, paintRange, paintRuler } from './overlay.js';
import { paintLane } from './paint.js';
import { clearPixels, layPixels } from './pixels.js';
import { contentsOf } from './shelves.js';

/** @import {Lane, Lanes, Times} from '../types.js' */
/** @import {LaneRow} from './layout.js' */
/** @import {Brush} from './paint.js' */

const LEGEND = ['running', 'ready', 'waiting', 'on a lock', 'interrupt', 'log', 'lost', 'unknown', 'cause'];

export const stage = {
	ruler: el('canvas', { className: 'ruler' }),
	lanes: el('canvas', { className: 'lanes', tabIndex: 0, role: 'application', ariaLabel: 'Lanes. Press ? for the keys.' }),
	names: el('div', { className: 'names' }),
	scroller: el('div', { className: 'scroller' }),
	search: el('input', { type: 'search', placeholder: 'Find lanes  /', ariaLabel: 'Find lanes' }),
	tip: el('div', { className: 'tip', hidden: true }),
	scale: el('span', { className: 'scale faint' }),
	onlyBusy: button('hide quiet lanes', () => adjust({ busy: !view.has('busy') && 1 })),
	/** @type {LaneRow[]} */
	rows: [],
	/** @type {Times|undefined} The range that is being dragged out. */
	dragged: undefined,
};

export const timelinePanel = el('div', { className: 'timeline' },
	el('div', { className: 'legend' },
		...LEGEND.map((word) => el('span', {}, el('i', { className: word.replaceAll(' ', '-') }), word)), stage.scale, stage.onlyBusy),
	el('div', { className: 'head' }, stage.search, stage.ruler),
	stage.scroller, details, stage.tip);

let frame = 0;
let shownNames = '';
let revealed = '';

/** @param {LaneRow} row Its place on the canvas. */
export function topOf(row) {
	return row.top - (row.pinned ? 0 : stage.scroller.scrollTop);
}

/** @param {LaneRow} row */
function nameFor(row) {
	const { lane, key } = row;
	const chip = lane?.thread !== undefined && el('i', { className: 'chip' });
	const element = el('div', { className: lane ? 'name' : 'name group', title: printable(row.name) },
		row.foldable ? button(row.folded ? '▸' : '▾', () => toggleInView('folds', key),
			{ className: 'fold', ariaLabel: `Fold ${row.name}`, ariaExpanded: String(!row.folded) }) : el('span', { className: 'fold' }),
		chip,
		el('span', { className: 'label' }, printable(row.name)),
		el('span', { className: 'fact faint', title: lane?.id ? 'priority' : '' }, String(lane?.priority ?? '')),
		lane && button('pin', () => toggleInView('pins', key),
			{ className: 'pin', ariaLabel: `Pin ${row.name}`, ariaPressed: String(row.pinned) }));

	if (chip)
		chip.style.background = threadInk(lane.thread);
	element.dataset.key = key;
	element.style.height = `${row.height}px`;
	element.classList.toggle('plot', lane?.kind === 'plot');
	element.classList.toggle('chosen', key === view.get('lane'));
	return element;
}

function showNames() {
	const wanted = JSON.stringify([stage.rows, view.get('lane'), ink('paper')]);
	const focused = stage.names.contains(document.activeElement) && document.activeElement?.ariaLabel;

	if (wanted === shownNames)
		return;
	shownNames = wanted;
	fill(stage.names, el('div', { className: 'pinned' }, ...stage.rows.filter((row) => row.pinned).map(nameFor)),
		...stage.rows.filter((row) => !row.pinned).map(nameFor));
	[...stage.names.querySelectorAll('button')].find(({ ariaLabel }) => ariaLabel === focused)?.focus();
}

/** Scrolls to the selected lane, once for each choice. */
function reveal() {
	const row = stage.rows.find(({ key }) => key === view.get('lane'));
	const covered = stage.names.firstElementChild?.clientHeight ?? 0;
	const choice = `${row?.key} ${view.get('at')} ${stage.scroller.clientHeight}`;

	if (row && !row.pinned && choice !== revealed &&
		(topOf(row) < covered || topOf(row) + row.bar > stage.scroller.clientHeight))
		stage.scroller.scrollTop = row.top - stage.scroller.clientHeight / 2;
	revealed = choice;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @returns {Brush}
 */
function brushFor(canvas) {
	const context = contextOf(canvas);

	return { context, ...inSight(), width: canvas.clientWidth, lost: texture(context, 'lost'), unknown: texture(context, 'unknown') };
}

/**
 * @param {Brush} brush
 * @param {Lanes} window
 * @param {LaneRow[]} rows
 */
function paintRows(brush, window, rows) {
	const height = stage.lanes.clientHeight;
	const finishers = [];

	clearPixels(brush.width, height);
	for (const [row, top] of rows.map((one) => /** @type {const} */ ([one, topOf(one)]))) {
		const { lane } = row;

		if (top + row.height <= 0 || top >= height)
			continue;
		brush.context.fillStyle = ink(lane ? 'grid' : 'panel');
		brush.context.fillRect(0, top + (lane ? row.height - 1 : 0), brush.width, lane ? 1 : row.height);
		if (!lane)
			continue;

		const { range, finish } = paintLane(brush, window, { ...row, lane }, top);

		finishers.push(finish);
		if (lane.kind === 'plot')
			stage.names.querySelector(`[data-key="${CSS.escape(row.key)}"] .fact`)?.replaceChildren(range);
	}
	layPixels(brush.context);
	finishers.forEach((finish) => finish());
}

/** @param {(lane: Lane) => boolean} wanted */
function locate(wanted) {
	const row = stage.rows.find(({ lane }) => lane && wanted(lane));

	return row && { row, top: topOf(row) };
}

/**
 * @param {Brush} brush
 * @param {Lanes} window
 */
function paintSelection(brush, window) {
	const { stretch, causes } = selected;
	const place = locate((lane) => lane.key === view.get('lane'));
	const range = stage.dragged ?? measuredRange();

	if (range)
		paintRange(brush, range, stage.lanes.clientHeight);
	else if (viewNumber('a') !== undefined)
		paintRange(brush, { from: Number(viewNumber('a')), until: Number(viewNumber('a')) }, stage.lanes.clientHeight);
	if (causes)
		paintCauses(brush, window, causes, locate);
	if (stretch && place?.row.lane) {
		const shelf = contentsOf(window, place.row.lane).shelves.findIndex((tracks) => tracks.some((track) =>
			track.activity === stretch.track.activity && track.label === stretch.track.label && track.from.includes(stretch.from)));

		outline(brush, stretch, place, Math.max(0, shelf), ink('text'));
	}
}

/** @param {Lanes} window */
function scaleWords({ cell, leftOut, from, until }) {
	const times = inSight();
	const isCoarse = cell > (times.until - times.from) / 100 && trace.subject.partial;

	return [
		camera.trouble,
		isCoarse && !camera.busy && 'The report has no more detail here.',
		leftOut && `${leftOut} quieter lanes are not shown.`,
		(from > Math.max(0, times.from) + cell || until + cell < Math.min(trace.last, times.until)) && camera.busy && 'Reading…',
		`${formatDuration(times.until - times.from)} in sight`,
	].filter(Boolean).join('  ');
}

function paintTimeline() {
	const { window } = camera;

	frame = 0;
	if (!window || !timelinePanel.isConnected)
		return;
	stage.rows = layOut(window, inSight());
	showNames();
	reveal();
	stage.lanes.style.height = `${stage.scroller.clientHeight}px`;

	const brush = brushFor(stage.lanes);
	const pinned = stage.rows.filter((row) => row.pinned);

	paintGrid(brush, stage.lanes.clientHeight);
	paintRows(brush, window, stage.rows.slice(pinned.length));
	brush.context.fillStyle = ink('paper');
	brush.context.fillRect(0, 0, brush.width, pinned.reduce((sum, { height }) => sum + height, 0));
	paintRows(brush, window, pinned);
	paintSelection(brush, window);

	stage.ruler.style.width = `${brush.width}px`;
	paintRuler(brushFor(stage.ruler), stage.ruler.clientHeight, stage.dragged ?? measuredRange());
	stage.scale.textContent = scaleWords(window);
	timelinePanel.ariaBusy = String(camera.busy);
	timelinePanel.dataset.sharp = String(!camera.busy && !camera.sharpening);
	timelinePanel.dataset.painted = `${brush.from} ${brush.until}`;
}

export function repaintTimeline() {
	frame ||= requestAnimationFrame(paintTimeline);
}

export function startTimeline() {
	stage.scroller.append(stage.names, stage.lanes);
	stage.scroller.addEventListener('scroll', repaintTimeline);
	stage.search.addEventListener('input', () => adjust({ find: stage.search.value }));
	new ResizeObserver(repaintTimeline).observe(stage.scroller);
}

export function showTimeline() {
	if (stage.search.value !== (view.get('find') ?? ''))
		stage.search.value = view.get('find') ?? '';
	stage.onlyBusy.ariaPressed = String(view.has('busy'));
	fetchInSight(repaintTimeline);
	showDetails(repaintTimeline);
	repaintTimeline();
	return timelinePanel;
}
