// The first tab: the findings, the trace's health, and its load.
import { goToTimes } from '../address.js';
import { withTitle } from '../data/answers.js';
import { askOfWhole } from '../data/ask.js';
import { button, el, faint, fill, noteList } from '../dom.js';
import { THREAD_COLOURS, threadInk } from '../theme.js';
import { laneOfThread, learnFrom, trace } from '../trace.js';
import { formatCell, formatDuration, formatMoment, printable } from '../units.js';
import { goToFinding } from './cases.js';
import { loadChart } from './charts.js';

/** @import {Row} from '../types.js' */

const LAST_MOMENTS = 2e7; // what a freeze leads to

const findingsHeading = el('h2', {}, 'Findings');
const findingsPart = el('div', {}, faint('Checking…'));
const healthPart = el('div', {}, faint('Reading…'));
const loadPart = el('div');
const loadLegend = el('div', { className: 'legend' });

export const overviewPanel = el('div', { className: 'overview' },
	el('section', { className: 'findings' }, findingsHeading, findingsPart),
	el('section', { className: 'health' }, el('h2', {}, 'Health'), healthPart),
	el('section', { className: 'load' }, el('h2', {}, 'Load by thread'), loadPart, loadLegend));

/**
 * @param {Row} finding
 * @param {number} number
 */
function findingCard(finding, number) {
	const timed = finding.time_ns !== null;

	return el('button', { type: 'button', className: finding.cause ? 'finding effect' : 'finding', disabled: !timed, onclick: () => goToFinding(finding, number),
		title: withTitle(String(finding.command ?? '')) },
	el('strong', {}, `${finding.cause ? 'it led to: ' : ''}${String(finding.check).replaceAll('-', ' ')}`),
	el('span', { className: 'faint' }, [timed && `at ${formatMoment(Number(finding.time_ns))}`,
		Number(finding.count) > 1 && `${finding.count} times`].filter(Boolean).join(', ')),
	el('span', { className: 'words' }, printable(withTitle(String(finding.text)))));
}

/** The source's own warnings come with every answer, and stand under its health. */
async function showFindings() {
	const [{ tables, notes, failed }, health] = await Promise.all([askOfWhole('check'), askOfWhole('info')]);
	const findings = tables[0]?.rows ?? [];
	const caveats = notes.filter((note) => failed || !health.notes.includes(note));

	fill(findingsHeading, findings.length > 1 ? `Findings (${findings.length})` : 'Findings');
	fill(findingsPart, !findings.length && !failed && el('p', { className: notes.length ? '' : 'fine' }, 'No findings.'),
		noteList(caveats), ...findings.map(findingCard));
}

/** @param {number|string} count */
function countOf(count) {
	return BigInt(count).toLocaleString('en');
}

async function showHealth() {
	const { facts, notes } = await askOfWhole('info');
	/** @type {[string, unknown, boolean?][]} */
	const lines = facts ? [
		['Length', formatDuration(trace.last)],
		['Events', countOf(facts.events)],
		['CPUs', facts.cpus],
		['Clock', facts.tsc_hz && `${Number((facts.tsc_hz / 1e6).toPrecision(6))} MHz`],
		['Lost entries', facts.gaps_of_unknown_size ? (facts.lost ? `at least ${countOf(facts.lost)}` : 'an unknown number')
			: facts.lost ? countOf(facts.lost) : 'none',
		Boolean(facts.lost || facts.gaps_of_unknown_size)],
		['Gaps', facts.gaps, true],
		['Hidden', trace.subject.hidden ? `${trace.subject.hidden}, which this report leaves out` : facts.hidden],
		['Frozen', facts.frozen && `yes: ${facts.freeze_reason}, code ${facts.freeze_code}`, true],
		['Classes', facts.classes !== 'all' && facts.classes],
	] : [];

	fill(healthPart, el('dl', {}, ...lines.flatMap(([name, value, isBad]) =>
		(value ? [el('dt', {}, name), el('dd', { className: isBad ? 'bad' : '' }, printable(String(value)))] : []))),
	facts?.frozen && button('Show the end', () => goToTimes({ from: Math.max(0, trace.last - LAST_MOMENTS), until: trace.last }, {})),
	noteList(notes),
	trace.subject.partial && faint('The trace has over 100,000 events. This report keeps the overview, the tables, and the ' +
		'entries and causes around the first 20 findings. It leaves all other detail out.'));
}

async function showLoad() {
	const { lanes } = await askOfWhole('lanes');

	if (lanes) {
		learnFrom(lanes);
		fill(loadPart, loadChart(lanes));
	}

	const { tables } = await askOfWhole('threads', { sort: '-run_ns', where: 'thread != 0', limit: String(THREAD_COLOURS) });

	fill(loadLegend, ...(tables[0]?.rows ?? []).map((row) => {
		const chip = el('i', { className: 'chip' });
		const lane = laneOfThread(row.thread, row.name);

		chip.style.background = threadInk(lane?.thread);
		return el('span', {}, chip, `${printable(lane?.name ?? String(row.name ?? row.thread))} `,
			el('span', { className: 'faint' }, row.share === null ? '' : `${formatCell(row.share, 'float')}%`));
	}), ...[...(trace.threads.size > THREAD_COLOURS ? ['others'] : []), 'lost', 'unknown']
		.map((word) => el('span', { className: 'faint' }, el('i', { className: word }), word)));
}

export async function showOverview() {
	await Promise.all([showLoad(), showFindings(), showHealth()]);
}
