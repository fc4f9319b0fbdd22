// Where a row or a finding leads in the timeline.
import { goToTimes } from '../address.js';
import { withTitle } from '../data/answers.js';
import { laneOfThread, trace } from '../trace.js';
import { parseDuration } from '../units.js';

/** @import {Column, Row} from '../types.js' */

/** @param {unknown} cpu */
function laneOfCpu(cpu) {
	const lanes = [...trace.lanes.values()];

	return lanes.find((lane) => lane.cpu === cpu) ?? lanes[0];
}

/** @param {unknown} irq */
function laneOfIrq(irq) {
	return [...trace.lanes.values()].find((lane) => lane.kind === 'irq' && lane.irq === irq);
}

/** @param {Row} finding Its command says which moment explains it, if it is `why`. */
export function goToFinding(finding) {
	const from = Number(finding.time_ns);
	const until = Math.max(from, Number(finding.until_ns ?? from));
	const command = String(finding.command);
	const [, thread = finding.id] = / --thread (\S+)/.exec(command) ?? [];
	const [, at = ''] = / --at (\S+)/.exec(command) ?? [];
	const irq = /interrupt/.test(String(finding.check)) && !thread ? laneOfIrq(finding.id) : undefined;

	goToTimes({ from: Math.max(0, from), until }, {
		lane: (irq ?? laneOfThread(thread, finding.name) ?? laneOfIrq(finding.id) ?? laneOfCpu(0))?.key,
		at: Number(parseDuration(at) ?? Math.max(0, Math.floor((from + until) / 2))),
		a: Math.max(0, from),
		b: until,
		note: withTitle(String(finding.text)),
	});
}

/**
 * What a click on a row does: it shows the row's own moment, or its worst case.
 * @param {string} table
 * @param {Column[]} columns
 * @param {Row} row
 * @returns {(() => void)|undefined}
 */
export function caseOf(table, columns, row) {
	const moment = columns.find(({ name, type }) => type === 'time' && name.endsWith('_at_ns') && row[name] !== null) ??
		columns.find(({ name }) => name === 'time_ns' && row[name] !== null);

	if (!moment)
		return undefined;

	const time = Number(row[moment.name]);
	const stem = moment.name.replace(/(max_)?at_ns$/, '');
	const lengths = [`${stem}max_ns`, 'response_max_ns', 'ready_max_ns', 'max_ns', 'response_ns', 'latency_ns', 'length_ns', 'run_ns', 'duration_ns'];
	const length = Number(lengths.map((name) => row[name]).find((cell) => typeof cell === 'number') ?? 0);
	// A thread's worst delay goes by its end, and so does an entry that closes a pair.
	const from = (table === 'threads' && !('irq' in row)) || table === 'list' ? time - length : time;
	const lane = laneOfIrq(table === 'threads' ? row.irq ?? NaN : NaN) ??
		laneOfThread(row.next ?? row.thread ?? row.max_thread ?? row.ctx, row.name) ?? laneOfCpu(row.cpu);
	const explains = trace.subject.tables.some(({ name, each }) => name === table && each);

	return () => goToTimes({ from, until: from + length }, {
		lane: lane?.key,
		at: table === 'threads' ? Math.floor(from + length / 2) : time,
		a: length && from,
		b: length && from + length,
		why: explains && String(new URLSearchParams({ at: String(time) })),
	});
}
