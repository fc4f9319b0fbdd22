// The first tab: the findings, the trace's health, and its load.
import { withTitle } from '../data/answers.js';
import { ask, askFindings } from '../data/ask.js';
import { el, faint, fill, noteList } from '../dom.js';
import { THREAD_COLOURS, threadInk } from '../theme.js';
import { laneOfThread, learnFrom, trace } from '../trace.js';
import { formatCell, formatDuration, formatMoment, printable } from '../units.js';
import { goToFinding } from './cases.js';
import { loadChart } from './charts.js';

/** @import {Row} from '../types.js' */

const STATUS_NOTE = /^no findings/i;

const findingsPart = el('div', {}, faint('Checking…'));
const healthPart = el('div', {}, faint('Reading…'));
const loadPart = el('div');
const loadLegend = el('div', { className: 'legend' });

let checkedSize = -1;

export const overviewPanel = el('div', { className: 'overview' },
	el('section', { className: 'findings' }, el('h2', {}, 'Findings'), findingsPart),
	el('section', { className: 'health' }, el('h2', {}, 'Health'), healthPart),
	el('section', { className: 'load' }, el('h2', {}, 'Load by thread'), loadPart, loadLegend));

/**
 * @param {Row} finding
 * @param {number} number
 */
function findingCard(finding, number) {
	const timed = finding.time_ns !== null;

	return el('button', { type: 'button', className: 'finding', disabled: !timed, onclick: () => goToFinding(finding, number),
		title: withTitle(String(finding.command ?? '')) },
	el('strong', {}, String(finding.check).replaceAll('-', ' ')),
	el('span', { className: 'faint' }, [timed && `at ${formatMoment(Number(finding.time_ns))}`,
		Number(finding.count) > 1 && `${finding.count} times`].filter(Boolean).join(', ')),
	el('span', { className: 'words' }, printable(withTitle(String(finding.text)))));
}

async function showFindings() {
	const isStale = checkedSize !== trace.subject.size;

	checkedSize = trace.subject.size;

	const { tables, notes, failed } = await askFindings(isStale);
	const findings = tables[0]?.rows ?? [];
	const caveats = notes.filter((note) => !STATUS_NOTE.test(note));

	fill(findingsPart, ...findings.map(findingCard),
		!findings.length && !failed && el('p', { className: caveats.length ? '' : 'fine' }, 'No findings.'), noteList(caveats));
}

/** @param {AbortSignal} signal */
async function showHealth(signal) {
	const { facts, notes } = await ask('info', {}, signal);
	/** @type {[string, unknown, boolean?][]} */
	const lines = facts ? [
		['Length', formatDuration(trace.last)],
		['Events', Number(facts.events).toLocaleString('en')],
		['CPUs', facts.cpus],
		['Clock', facts.tsc_hz && `${Number((facts.tsc_hz / 1e6).toPrecision(6))} MHz`],
		['Lost entries', facts.gaps_of_unknown_size ? (facts.lost ? `at least ${facts.lost}` : 'an unknown number') : facts.lost || 'none',
			Boolean(facts.lost || facts.gaps_of_unknown_size)],
		['Gaps', facts.gaps, true],
		['Hidden', trace.subject.hidden ? `${trace.subject.hidden}, which this report leaves out` : facts.hidden],
		['Frozen', facts.frozen && `yes: ${facts.freeze_reason}, code ${facts.freeze_code}`, true],
		['Classes', facts.classes !== 'all' && facts.classes],
	] : [];

	fill(healthPart, el('dl', {}, ...lines.flatMap(([name, value, isBad]) =>
		(value ? [el('dt', {}, name), el('dd', { className: isBad ? 'bad' : '' }, printable(String(value)))] : []))),
	noteList(notes),
	trace.subject.partial && faint('The trace has over 100,000 events. This report keeps the overview, the tables, and the ' +
		'entries and causes around the first 20 findings. It leaves all other detail out.'));
}

/** @param {AbortSignal} signal */
async function showLoad(signal) {
	const { lanes } = await ask('lanes', {}, signal);

	if (lanes) {
		learnFrom(lanes);
		fill(loadPart, loadChart(lanes));
	}

	const { tables } = await ask('threads', { sort: '-run_ns', where: 'thread != 0', limit: String(THREAD_COLOURS) }, signal);

	fill(loadLegend, ...(tables[0]?.rows ?? []).map((row) => {
		const chip = el('i', { className: 'chip' });
		const lane = laneOfThread(row.thread, row.name);

		chip.style.background = threadInk(lane?.thread);
		return el('span', {}, chip, `${printable(lane?.name ?? String(row.name ?? row.thread))} `,
			el('span', { className: 'faint' }, row.share === null ? '' : `${formatCell(row.share, 'float')}%`));
	}), ...['lost', 'unknown'].map((word) => el('span', { className: 'faint' }, el('i', { className: word }), word)));
}

/** @param {AbortSignal} signal */
export async function showOverview(signal) {
	await Promise.all([showLoad(signal), showFindings(), showHealth(signal)]);
}
