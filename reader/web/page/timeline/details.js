// The panel below the timeline: the figures of a stretch and its causes, or the totals of a range.
import { adjust, go, view, viewNumber } from '../address.js';
import { withTitle } from '../data/answers.js';
import { ask, latestFindings, latestOnly, windowOptions } from '../data/ask.js';
import { causesOfInterval, causesOfStretch } from '../data/causes.js';
import { button, el, faint, fill, noteList } from '../dom.js';
import { trace } from '../trace.js';
import { formatDuration, formatMoment, printable } from '../units.js';
import { detailsShown, grid } from '../views/grid.js';
import { contentsOf, stretchAt } from './shelves.js';

/** @import {Activity, Causes, Lane, Times} from '../types.js' */
/** @import {Stretch} from './shelves.js' */

export const details = el('section', { className: 'details', ariaLabel: 'Details', ariaLive: 'polite', tabIndex: 0 });

/** What the lanes are to mark. */
export const selected = {
	/** @type {Stretch|undefined} */
	stretch: undefined,
	/** @type {Causes|undefined} */
	causes: undefined,
};

const MOST_END_ENTRIES = 4;
const MOST_PINNED_CAUSES = 6;
const MOST_TOTALS = 50;

/** @type {Record<Activity, string>} */
const ACTIVITY_WORDS = {
	running: 'Running', ready: 'Ready', waiting: 'Waiting', idle: 'Idle', irq: 'Interrupt', gap: 'Lost entries',
	holding: 'Holding', masked: 'Interrupts masked', span: 'Span', request: 'In',
	call: 'Function', mark: 'Log', level: 'Level',
};

/** @type {Record<string, string>} */
const KIND_WORDS = {
	job: 'Job', 'lock-wait': 'Wait for a lock', 'lock-hold': 'Holding', span: 'Span', message: 'Message',
	syscall: 'System call', fault: 'Fault', call: 'Call', ipi: 'Interrupt',
};

const nextDetails = latestOnly();
let shownDetails = '';

/** @param {Stretch} stretch As in "Waiting: receive rxq". */
export function stretchTitle({ track, index }) {
	const about = track.activity === 'level' ? String(track.levels[index]) : printable(track.label);

	return `${ACTIVITY_WORDS[track.activity]}${about && ': '}${about}`;
}

/** @param {Stretch} stretch */
export function stretchLength({ track, from, until }) {
	return `${track.cut.has(from) ? 'at least ' : ''}${formatDuration(until - from)}`;
}

/** @returns {Times|undefined} */
export function measuredRange() {
	const [a, b] = [viewNumber('a'), viewNumber('b')];

	return a === undefined || b === undefined ? undefined : { from: Math.min(a, b), until: Math.max(a, b) };
}

/** @param {[string, string|false][]} facts */
function factList(facts) {
	return el('dl', {}, ...facts.flatMap(([name, value]) => (value ? [el('dt', {}, name), el('dd', {}, value)] : [])));
}

/** @param {number} time */
function entriesButton(time) {
	return button('Entries from here', () => go({ tab: 'entries', since: Math.max(0, Math.floor(time)), search: null }));
}

/**
 * @param {Times} range
 * @param {AbortSignal} signal
 */
async function showRange(range, signal) {
	const totals = el('div', {}, faint('Adding up…'));

	fill(details, el('div', {}, el('h2', {}, 'Range'), factList([
		['Length', formatDuration(range.until - range.from)],
		['From', formatMoment(range.from)],
		['Until', formatMoment(range.until)],
	]), entriesButton(range.from)), totals);

	const { tables: [table], notes } = await ask('threads', { ...windowOptions(range), sort: '-run_ns', limit: String(MOST_TOTALS) }, signal);

	fill(totals, noteList(notes), table && grid(table, { also: detailsShown('threads') }),
		table?.rows.length === MOST_TOTALS && faint(`These are the ${MOST_TOTALS} busiest.`));
}

function findingNote() {
	const note = view.has('finding') && el('p', { className: 'finding-note' });

	if (note) {
		latestFindings().then(({ tables }) =>
			note.append(printable(withTitle(String(tables[0]?.rows[viewNumber('finding') ?? -1]?.text ?? '')))));
	}
	return note;
}

/** @param {Causes} causes The lanes of a chain may be screens apart. */
function pinButton({ thread, chain, parts }) {
	const threads = [thread, ...chain.flatMap((link) => [link.thread, link.readier]), ...parts.map((part) => part.thread)];
	const keys = [...new Set(threads.flatMap((one) => trace.threads.get(one ?? -1)?.lane.key ?? []))].slice(0, MOST_PINNED_CAUSES);

	return keys.length > 1 && button('Pin these threads', () => go({ pins: keys.join('|') }));
}

/** @param {Causes} causes */
function causesPart(causes) {
	const { sentences, parts, moreParts } = causes;
	const rows = parts.map(({ cause, name, ns, percent }) => el('tr', {},
		el('td', {}, cause),
		el('td', {}, name === cause ? '' : printable(name ?? '')),
		el('td', { className: 'number' }, formatDuration(ns)),
		el('td', { className: 'number' }, `${percent.toFixed(2)}%`),
		el('td', {}, el('meter', { max: 100, value: percent }))));

	return el('div', { className: 'causes' }, el('div', {}, ...sentences.map((sentence) => el('p', {}, sentence))),
		el('div', {}, el('table', { className: 'parts' }, ...rows), moreParts > 0 && faint(`And ${moreParts} smaller causes.`), pinButton(causes)));
}

/**
 * The entries that begin and end it, which give its source lines.
 * @param {Stretch} stretch
 * @param {AbortSignal} signal
 */
async function endsPart({ track, from, until }, signal) {
	const answers = await Promise.all([...new Set([from, until])].map((time) =>
		ask('list', { ...windowOptions({ from: time, until: time }), limit: '64' }, signal)));
	const entries = answers.flatMap(({ tables }) => (tables[0]?.rows ?? [])
		.filter(({ cpu }) => track.cpu === undefined || /^(ready|waiting)$/.test(track.activity) || cpu === track.cpu)
		.slice(0, MOST_END_ENTRIES));

	return entries.map((entry) => el('p', { className: 'entry' },
		el('span', { className: 'faint' }, `${formatMoment(Number(entry.time_ns))} ${entry.type} `),
		printable(String(entry.text ?? '')), ' ',
		entry.ip !== null && el('code', {}, printable([entry.function, entry.location].filter(Boolean).join(' ') || String(entry.ip)))));
}

/**
 * @param {Lane} lane
 * @param {number} at
 * @param {AbortSignal} signal
 */
async function findStretch(lane, at, signal) {
	const { lanes } = await ask('lanes', windowOptions({ from: at, until: at }), signal);
	const { shelves = [], gaps = [] } = lanes ? contentsOf(lanes, lane) : {};
	const [activity, label] = (view.get('what') ?? '').split(/:(.*)/s);
	const tracks = activity
		? [...shelves.flat(), ...gaps].filter((track) => track.activity === activity && (!label || track.label === label))
		: (shelves[0] ?? []).filter((track) => lane.kind === 'irq' || !/^(irq|mark)$/.test(track.activity));

	return stretchAt(tracks, at, 0);
}

/**
 * @param {Lane} lane
 * @param {number} at
 * @param {AbortSignal} signal
 * @param {() => void} repaint
 */
async function showStretch(lane, at, signal, repaint) {
	const stretch = await findStretch(lane, at, signal);
	const [why, ends] = [el('div', { className: 'why' }), el('div')];
	const note = findingNote();

	selected.stretch = stretch;
	repaint();
	fill(why, note);
	if (!stretch) {
		fill(details, el('div', {}, el('h2', {}, printable(lane.name)), faint(trace.subject.partial
			? 'The report has no detail here.' : `The trace shows nothing of it at ${formatMoment(at)}.`), entriesButton(at)), why);
		return;
	}

	fill(details, el('div', {}, el('h2', {}, stretchTitle(stretch)), factList([
		['Lane', printable(lane.name)],
		['Length', stretch.track.activity !== 'mark' && stretchLength(stretch)],
		['From', formatMoment(stretch.from)],
		['Until', stretch.until > stretch.from && formatMoment(stretch.until)],
		['CPU', stretch.track.cpu !== undefined && stretch.track.activity !== 'waiting' && String(stretch.track.cpu)],
	]), entriesButton(stretch.from)), el('div', {}, why, ends));

	// The delay before a run has no part in what was found in that run.
	const isExplained = !note || stretch.track.activity !== 'running';
	const [causes, entries] = await Promise.all([isExplained ? causesOfStretch(stretch, signal) : undefined, endsPart(stretch, signal)]);

	selected.causes = causes;
	repaint();
	fill(why, note, causes && causesPart(causes));
	fill(ends, ...entries);
}

/**
 * The case that a table's row led to. The row does not always say whose it is.
 * @param {Lane} lane
 * @param {number} at
 * @param {AbortSignal} signal
 * @param {() => void} repaint
 */
async function showCase(lane, at, signal, repaint) {
	const causes = await causesOfInterval(view.get('why') ?? '',
		{ at, until: viewNumber('b') ?? at, thread: lane.thread, id: view.has('finding') ? lane.id : undefined }, signal);
	const own = trace.threads.get(causes?.thread ?? -1)?.lane ?? lane;

	if (!causes)
		return showStretch(lane, at, signal, repaint);
	if (own.key !== lane.key)
		return adjust({ lane: own.key });

	selected.causes = causes;
	repaint();
	return fill(details, el('div', {}, el('h2', {}, `${KIND_WORDS[causes.kind]}${causes.name ? `: ${printable(causes.name)}` : ''}`), factList([
		['Lane', printable(lane.name)],
		['Length', `${causes.cut ? 'at least ' : ''}${formatDuration(causes.until - causes.from)}`],
		['From', formatMoment(causes.from)],
		['Until', formatMoment(causes.until)],
	]), entriesButton(causes.from)), el('div', { className: 'why' }, findingNote(), causesPart(causes)));
}

/** @param {() => void} repaint Called when `selected` changes. */
export function showDetails(repaint) {
	const wanted = ['lane', 'at', 'what', 'a', 'b', 'finding', 'why'].map((name) => view.get(name)).join('\n');
	const [lane, at, range] = [trace.lanes.get(view.get('lane') ?? ''), viewNumber('at'), measuredRange()];

	if (wanted === shownDetails)
		return;
	shownDetails = wanted;
	selected.stretch = selected.causes = undefined;

	const signal = nextDetails();

	if (lane && at !== undefined)
		(view.has('why') ? showCase : showStretch)(lane, at, signal, repaint);
	else if (range)
		showRange(range, signal);
	else
		fill(details, faint('Click a stretch to read why. The wheel zooms, a drag pans, and a drag on the ruler or with Shift measures. Press ? for the keys.'));
}
