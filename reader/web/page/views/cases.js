// Where a row or a finding leads in the timeline.
import { goToTimes } from '../address.js';
import { EXPLAINED_KINDS } from '../data/causes.js';
import { laneOfThread, trace } from '../trace.js';
import { parseDuration } from '../units.js';

/** @import {Column, Row} from '../types.js' */

/** The columns that may say when a row's case was, how long it took, and whose it was, best first. */
const MOMENTS = ['max_at_ns', 'hold_max_at_ns', 'peak_at_ns', 'min_at_ns', 'depth_max_at_ns', 'at_ns', 'time_ns'];
const LENGTHS = ['response_max_ns', 'ready_max_ns', 'wait_max_ns', 'latency_max_ns', 'max_ns', 'response_ns', 'latency_ns', 'duration_ns', 'run_ns'];
const OWNERS = ['next', 'thread', 'ctx', 'waiter', 'receiver', 'client', 'max_by', 'hold_max_by'];

/** @param {unknown} cpu */
function laneOfCpu(cpu) {
	const lanes = [...trace.lanes.values()];

	return lanes.find((lane) => lane.cpu === cpu) ?? lanes[0];
}

/** @param {unknown} irq */
function laneOfIrq(irq) {
	return [...trace.lanes.values()].find((lane) => lane.kind === 'irq' && lane.irq === irq);
}

/**
 * @param {Row} finding Its command says which moment explains it, if it is `why`.
 * @param {number} number
 */
export function goToFinding(finding, number) {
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
		finding: number,
		why: command.includes(' --of job') && 'jobs',
	});
}

/**
 * @param {string} table
 * @param {Row} row It names a thread by its id, or as a lane does.
 */
function laneOfRow(table, row) {
	const lanes = [...trace.lanes.values()];
	const owner = OWNERS.map((name) => row[name]).find(Boolean);

	if (table === 'threads' && 'irq' in row)
		return laneOfIrq(row.irq);
	return laneOfThread(owner, row.name) ?? lanes.find(({ id, name, plainName }) => id && (name === owner || plainName === owner)) ??
		lanes.find(({ kind, name }) => kind === 'plot' && name.endsWith(` ${row.name}`));
}

/**
 * What a click on a row does: it shows the row's own moment, or its worst case.
 * @param {string} table
 * @param {Column[]} columns
 * @param {Row} row
 * @returns {(() => void)|undefined}
 */
export function caseOf(table, columns, row) {
	const isKnown = (/** @type {string} */ name) => columns.some((column) => column.name === name) && row[name] !== null;
	const moment = MOMENTS.find(isKnown);

	if (!moment)
		return undefined;

	const time = Number(row[moment]);
	const length = Number(row[(moment === 'hold_max_at_ns' ? ['hold_max_ns'] : LENGTHS).find(isKnown) ?? ''] ?? 0);
	// A thread's worst delay goes by its end, and so does an entry that closes a pair.
	const goesByEnd = (table === 'threads' && !('irq' in row)) || table === 'list';
	const from = goesByEnd ? time - length : time;
	const lane = laneOfRow(table, row) ?? laneOfCpu(row.cpu);

	return () => goToTimes({ from, until: from + length }, {
		lane: lane?.key,
		at: table === 'threads' ? Math.floor(from + length / 2) : time,
		a: length > 0 && from,
		b: length > 0 && from + length,
		why: length > 0 && EXPLAINED_KINDS.has(table) && table,
	});
}
