#!/usr/bin/env -S node --test-reporter=tap
// A saved report's totals of a range, against those of `threads`, on seeded schedules with losses.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { addUpRuns } from '../../reader/web/page/data/totals.js';
import { ROOT } from './tools.js';
import { answerOf, play, seededRandom } from './traces.js';

const SEEDS = 3;
const RANGES = 20;

function sumsOf({ tables }) {
	return tables[0].rows.filter((row) => row.thread && row.run_ns).map((row) => `${row.thread} ${row.run_ns} ${row.irq_ns}`).sort();
}

test('the totals of a range are those of threads', () => {
	const random = seededRandom(1);
	let rows = 0;

	for (let seed = 1; seed <= SEEDS; seed++) {
		const script = execFileSync('awk', ['-v', `seed=${seed}`, '-f', `${ROOT}/tests/support/unruly.awk`], { encoding: 'utf8' });
		const source = play('unruly', script.trim().split('\n'), 3);
		const { lanes } = answerOf('lanes', source, '--exact');

		for (let i = 0; i < RANGES; i++) {
			const from = random(lanes.last);
			const until = from + random((lanes.last - from) >> random(8)) + 1;
			const expected = answerOf('threads', source, '--since', String(from), '--until', String(until));
			const totals = addUpRuns(lanes, { from, until });

			assert.deepEqual(sumsOf(totals), sumsOf(expected), `seed ${seed}, ${from} to ${until}`);
			rows += sumsOf(totals).length;
		}
	}
	assert.ok(rows > SEEDS * RANGES);
});

test('in a trace that does not time interrupts, their time is unknown', () => {
	const source = play('plain', ['0 0 preempt 1', '100 0 preempt 2', '200 0 mark']);

	assert.deepEqual(sumsOf(addUpRuns(answerOf('lanes', source, '--exact').lanes, { from: 50000, until: 120000 })), ['1 50000 null', '2 20000 null']);
});

test('a range says if entries were lost in it', () => {
	const { lanes } = answerOf('lanes', play('lossy', ['0 0 preempt 1', '100 0 mark', '150 0 lost', '200 0 preempt 2', '300 0 mark']), '--exact');

	assert.match(addUpRuns(lanes, { from: 50000, until: 120000 }).notes.join(), /lost/);
	assert.deepEqual(addUpRuns(lanes, { from: 210000, until: 290000 }).notes, []);
});
