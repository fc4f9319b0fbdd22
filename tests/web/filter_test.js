#!/usr/bin/env -S node --test-reporter=tap
// A saved report's filter, sort and units, against the command line's, on seeded random expressions.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { compileFilter, compileSort } from '../../reader/web/page/data/filter.js';
import { trace } from '../../reader/web/page/trace.js';
import { formatCell } from '../../reader/web/page/units.js';
import { answerOf, play, seededRandom, textRows } from './traces.js';

const ROUNDS = 150;
const MUTATIONS = 20000;
const OPERANDS = {
	time: ['2ms', '1.5 ms', '@3ms', '2500000', '0.004s'],
	run_ns: ['999ns', '1us', '10 us', '0.3ms', 'wait', 'unknown'],
	wait: ['100000', '.5ms', 'run', 'ready_ns'],
	next: ['2', '0x3', 'prev'],
	next_priority: ['-1', '2'],
	next_name: ['t1', '"t2"', '\'t 3\'', 'unknown'],
	prev_state: ['sleep', 'preempted'],
};
const PATTERNS = ['^t[12]$', '"^[[:digit:]]+$"', '0{3}', 'e(e|m)p', '5'];

const random = seededRandom(1);

function pick(items) {
	return items[random(items.length)];
}

function expression(depth) {
	const column = pick(Object.keys(OPERANDS));

	switch (random(depth ? 7 : 4)) {
	case 0: return `${column} is ${pick(['known', 'unknown', 'not known'])}`;
	case 1: return `${column} ${pick(['~', '!~'])} ${pick(PATTERNS)}`;
	case 4: return `${pick(['not ', '!', 'NOT '])}${expression(depth - 1)}`;
	case 5: return `(${expression(depth - 1)})`;
	case 6: return `${expression(depth - 1)} ${pick(['and', 'or', '&&', '||'])} ${expression(depth - 1)}`;
	default: return `${column}${pick(['==', ' = ', ' != ', '<', ' <= ', ' > ', '>='])}${pick(OPERANDS[column])}`;
	}
}

const lines = ['1000 0 create 1', '1000 0 create 2', '1000 0 create 3'];

for (let i = 0, time = 1000; i < 150; i++) {
	time += random(10 ** random(7)) + 1;
	lines.push(...(random(2) ? [`${time} 0 wake ${(i + 1) % 4}`] : []), `${time + 1} 0 ${pick(['sleep', 'preempt'])} ${(i + 1) % 4}`);
}

const source = play('switches', lines.filter((line) => !line.endsWith('wake 0')));

function switches(...options) {
	return answerOf('switches', source, ...options);
}

trace.first = 1000000n;

const [{ columns, rows }] = switches().tables;

test('an expression chooses the rows that --where does, or is refused as there', () => {
	let choosy = 0;

	for (let i = 0; i < ROUNDS; i++) {
		const where = expression(3);
		const { failed, tables } = switches('--where', where);

		if (failed) {
			assert.throws(() => compileFilter(where, columns), SyntaxError, where);
			continue;
		}
		assert.deepEqual(rows.filter(compileFilter(where, columns)), tables[0].rows, where);
		choosy += tables[0].rows.length > 0 && tables[0].rows.length < rows.length;
	}
	assert.ok(choosy > ROUNDS / 3);
});

test('a damaged expression gives a filter or a syntax error, and nothing else', () => {
	let refused = 0;

	for (let i = 0; i < MUTATIONS; i++) {
		const whole = expression(2);
		const at = random(whole.length);
		const where = whole.slice(0, at) + pick([...'()"\'\\ @.-x0[*&|=\n', '', '9e99', 'µs']) + whole.slice(at + random(3));

		try {
			assert.equal(typeof compileFilter(where, columns)(rows[random(rows.length)]), 'boolean');
		} catch (error) {
			assert.match(`${error}`, /^SyntaxError: --where: at /, where);
			refused++;
		}
	}
	assert.ok(refused > 0 && refused < MUTATIONS);
	assert.throws(() => compileFilter('('.repeat(1e5), columns), /nested too deeply/);
});

test('each column sorts as --sort does', () => {
	for (const key of columns.flatMap(({ name }) => [name, `-${name}`]))
		assert.deepEqual([...rows].sort(compileSort(key, columns)), switches('--sort', key).tables[0].rows, key);
});

test('times and durations read as in a table', () => {
	assert.deepEqual(rows.map((row) => [formatCell(row.time_ns, 'time'), formatCell(row.wait_ns, 'duration'), formatCell(row.run_ns, 'duration')]),
		textRows('switches', source, '--columns', 'time,wait,run'));
});
