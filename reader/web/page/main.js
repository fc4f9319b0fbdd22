// The frame of the page: its tabs, its keys, and keeping up with the source.
import { adjust, go, view, watchView } from './address.js';
import { SERVER_GONE, askOfWhole, askSubject, latestOnly } from './data/ask.js';
import { button, el, fill } from './dom.js';
import { applyTheme } from './theme.js';
import { camera, holdStill, isLive } from './timeline/camera.js';
import { TIMELINE_KEYS, startGestures } from './timeline/gestures.js';
import { showTimeline, startTimeline, timelinePanel } from './timeline/timeline.js';
import { learnFrom, trace } from './trace.js';
import { printable } from './units.js';
import { profilePanel, showProfile } from './views/flame.js';
import { overviewPanel, showOverview } from './views/overview.js';
import { entriesPanel, showEntries, showTables, tablesPanel } from './views/tables.js';

const LIVE_POLL_MS = 30;
const IDLE_POLL_MS = 1000;
/** While the source is read, a tab that needs the whole trace rests for twice as long as it took. */
const LEAST_REST_MS = 1000;
const SOURCE_ENDED = 'the source ended';
const NOTHING = '#'; // no view is spelt so

/** @type {{name: string, panel: HTMLElement, show: (signal: AbortSignal) => unknown}[]} */
const TABS = [
	{ name: 'overview', panel: overviewPanel, show: showOverview },
	{ name: 'timeline', panel: timelinePanel, show: showTimeline },
	{ name: 'tables', panel: tablesPanel, show: showTables },
	{ name: 'profile', panel: profilePanel, show: showProfile },
	{ name: 'entries', panel: entriesPanel, show: showEntries },
];

const heading = el('h1');
const tabButtons = TABS.map(({ name }) => button(name, () => go({ tab: name, rows: null })));
const statusLine = el('span', { className: 'status', role: 'status' });
const pauseButton = button('', togglePause, { hidden: true });
const helpDialog = el('dialog', { ariaLabel: 'Keys' });
const mainPart = el('main');
const nextShowing = latestOnly();

/** What the present tab was last filled from. */
const shown = { view: NOTHING, size: 0, restUntil: 0 };
let serverGone = false;
let startTrouble = '';

function currentTab() {
	return TABS.find(({ name }) => name === view.get('tab')) ?? TABS[0];
}

function togglePause() {
	if (trace.subject.following && trace.subject.ended === null)
		adjust(isLive() ? holdStill() : { paused: null });
}

function toggleTheme() {
	adjust({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' });
}

/** @type {[string[], string, (key: string) => void][]} */
const PAGE_KEYS = [
	[['1', '2', '3', '4', '5'], 'choose a tab', (key) => tabButtons[Number(key) - 1].click()],
	[['/'], 'search or filter', () => currentTab().panel.querySelector('input')?.focus()],
	[[' '], 'pause or follow a live source', togglePause],
	[['t'], 'switch between light and dark', toggleTheme],
	[['?'], 'show these keys', () => helpDialog.showModal()],
];

/** @param {KeyboardEvent} event */
function takeKey(event) {
	const target = /** @type {HTMLElement} */ (event.target);
	const keys = [...PAGE_KEYS, ...(currentTab().name === 'timeline' ? TIMELINE_KEYS : [])];
	const action = keys.find(([names]) => names.includes(event.key))?.[2];

	if (target.matches('input, select')) {
		if (event.key === 'Escape' || event.key === 'Enter')
			target.blur();
	} else if (action && !(event.ctrlKey || event.metaKey || event.altKey || helpDialog.open) &&
		!(event.key === ' ' && target.matches('button'))) {
		event.preventDefault();
		action(event.key);
	}
}

/** @param {[string[], string, unknown][]} keys */
function keyList(keys) {
	/** @type {Record<string, string>} */
	const names = { ' ': 'Space', ArrowLeft: '←', ArrowRight: '→', ArrowUp: '↑', ArrowDown: '↓', Escape: 'Esc' };

	return el('dl', {}, ...keys.flatMap(([list, words]) =>
		[el('dt', {}, ...list.map((key) => el('kbd', {}, names[key] ?? key))), el('dd', {}, words)]));
}

function statusWords() {
	const { ended, following, saved, partial } = trace.subject;

	if (serverGone)
		return SERVER_GONE;
	if (saved) {
		return `A saved report${partial ? ', with detail only around the findings' : ''}${
			ended === SOURCE_ENDED ? '' : `. Reading stopped: ${printable(ended ?? '')}.`}`;
	}
	if (ended === null)
		return !following ? 'Reading…' : isLive() ? 'Live' : 'Paused; reading goes on';
	return following || ended !== SOURCE_ENDED ? `Reading has stopped: ${printable(ended)}.` : '';
}

async function fillTab() {
	const began = performance.now();
	const focused = mainPart.contains(document.activeElement) && document.activeElement?.ariaLabel;
	const { panel, show } = currentTab();

	Object.assign(shown, { view: String(view), size: trace.subject.size, restUntil: Infinity });
	panel.ariaBusy = 'true';
	await show(nextShowing());
	panel.ariaBusy = 'false';
	shown.restUntil = performance.now() + Math.max(LEAST_REST_MS, 2 * (performance.now() - began));

	// The control that was used has been made anew.
	if (focused && document.activeElement === document.body)
		[...panel.querySelectorAll('button, select')].filter((one) => one instanceof HTMLElement).find((one) => one.ariaLabel === focused)?.focus();
}

function showPage() {
	const tab = currentTab();
	const hasGrown = shown.size !== trace.subject.size && !(view.has('paused') && trace.subject.ended === null);
	const content = trace.first === null ? emptyLine() : tab.panel;

	applyTheme(view.get('theme') ?? undefined);
	heading.textContent = document.title = printable(trace.subject.title);
	tabButtons.forEach((one, i) => (one.ariaCurrent = String(TABS[i] === tab)));
	if (statusLine.textContent !== statusWords())
		statusLine.textContent = statusWords();
	statusLine.classList.toggle('bad', serverGone);
	statusLine.classList.toggle('live', isLive() && !serverGone);
	pauseButton.hidden = !trace.subject.following || trace.subject.ended !== null || serverGone;
	pauseButton.textContent = isLive() ? 'Pause' : 'Follow';

	if (mainPart.firstChild !== content)
		fill(mainPart, content);
	if (trace.first === null)
		return;
	if (tab.name === 'timeline') {
		nextShowing();
		shown.view = NOTHING;
		showTimeline();
	} else if (shown.view !== String(view) || (hasGrown && performance.now() > shown.restUntil)) {
		fillTab();
	}
}

function emptyLine() {
	return el('p', { className: 'empty' },
		startTrouble || (trace.subject.ended === null ? 'Waiting for the first event…' : 'This trace has no events.'));
}

/** The whole trace comes first, since it fixes the origin of time and the order of the lanes. */
async function findFirstEvent() {
	const { lanes, failed, notes } = await askOfWhole('lanes');

	startTrouble = failed && trace.subject.size ? notes.join(' ') : '';
	if (lanes) {
		camera.window = lanes;
		learnFrom(lanes);
	}
}

async function keepUp() {
	const subject = await askSubject();
	const hasChanged = subject && (subject.size !== trace.subject.size || subject.ended !== trace.subject.ended);

	serverGone = !subject;
	trace.subject = subject ?? trace.subject;
	if (trace.first === null && hasChanged)
		await findFirstEvent();
	if (hasChanged && subject.ended !== null)
		shown.restUntil = 0;
	if (hasChanged || serverGone || shown.size !== trace.subject.size)
		showPage();
	if (subject && !subject.saved)
		setTimeout(keepUp, subject.ended === null ? LIVE_POLL_MS : IDLE_POLL_MS);
}

fill(helpDialog, el('h2', {}, 'Everywhere'), keyList(PAGE_KEYS), el('h2', {}, 'In the timeline'), keyList(TIMELINE_KEYS),
	el('p', { className: 'faint' }, 'Tab reaches every control. In a table, the arrows move and Enter shows the row\'s moment.'),
	button('Close', () => helpDialog.close()));
document.body.append(
	el('header', {}, el('b', {}, 'tbuf'), heading, el('nav', { ariaLabel: 'Tabs' }, ...tabButtons), statusLine, pauseButton,
		button('◐', toggleTheme, { ariaLabel: 'Light or dark' }), button('?', () => helpDialog.showModal(), { ariaLabel: 'Keys' })),
	mainPart, helpDialog);
addEventListener('keydown', takeKey);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
	shown.view = NOTHING;
	showPage();
});
applyTheme(view.get('theme') ?? undefined);
startTimeline();
startGestures();
watchView(showPage);
keepUp();
