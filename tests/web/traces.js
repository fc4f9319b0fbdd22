// The traces of the page's tests, and the command line to compare the page with.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';

import { parseAnswer } from '../../reader/web/page/data/answers.js';
import { BUILD, TBUF } from './tools.js';

export const scratch = mkdtempSync(`${tmpdir()}/tbuf-web-`);

process.on('exit', () => rmSync(scratch, { recursive: true }));

/** What tbuf prints, whether its status is 0 or a verdict of `check`. */
export function tbuf(...words) {
	const { status, stdout, stderr } = spawnSync(TBUF, words, { encoding: 'utf8', maxBuffer: Infinity });

	if (![0, 1, 3].includes(status))
		throw new Error(`tbuf ${words.join(' ')} ended with ${status}: ${stderr}`);
	return stdout;
}

/** As the page gets it. */
export function answerOf(command, ...words) {
	const { stdout, status, stderr } = spawnSync(TBUF, ['--ask', command, ...words], { encoding: 'utf8', maxBuffer: Infinity });

	return parseAnswer(command, `${stdout}\f${status}\n${stderr}`);
}

/** Gives whole numbers below its argument. */
export function seededRandom(seed) {
	return (count) => {
		seed = seed * 48271 % 0x7fffffff;
		return seed % Math.max(1, count);
	};
}

export function jsonRows(...words) {
	return tbuf(...words, '--format', 'json').split('\n').filter(Boolean).map((line) => JSON.parse(line));
}

/** A table for people, as the cells of each row. */
export function textRows(...words) {
	return tbuf(...words).trim().split('\n').slice(1).map((line) => line.trim().split(/ {2,}/));
}

export function save(name, bytes) {
	writeFileSync(`${scratch}/${name}`, bytes);
	return `${scratch}/${name}`;
}

export function play(name, lines, cpus = 1) {
	return save(name, execFileSync(`${BUILD}/tests/system/programs/play`, [String(cpus)], { input: `${lines.join('\n')}\n` }));
}

/** For more lines than play's ring holds. */
export function playStream(name, lines) {
	const flushed = lines.flatMap((line, i) => (i % 500 && i + 1 < lines.length ? line : [line, `${parseInt(line)} 0 flush`]));

	return save(name, execFileSync(`${BUILD}/tests/system/programs/play`, ['1', 'stream'], { input: `${flushed.join('\n')}\n`, maxBuffer: Infinity }));
}

/**
 * 20 periods of 10 ms. In each, t3 is woken by interrupt 5, and works for 1 ms in span s1 and in
 * function f1, which calls f2. In the one that begins at 100 ms, t1 holds lock 7, t3 waits for it
 * from 100.2 ms, and t2 keeps t1 from the CPU until 108 ms: a priority inversion.
 */
export function motorTrace() {
	const lines = ['0 0 create 1', '0 0 create 2', '0 0 create 3', '0 0 space 1 8', '0 0 space 2 8', '0 0 space 3 9',
		'0 0 wake 1', '0 0 preempt 1'];

	for (let at = 10000; at <= 200000; at += 10000) {
		const end = at + (at === 100000 ? 9000 : 1050);

		if (at === 100000)
			lines.push('99000 0 acquire 7');
		lines.push(`${at} 0 irq 5`, `${at + 10} 0 wake 3`, `${at + 40} 0 irq_exit 5`, `${at + 50} 0 preempt 3`,
			`${at + 60} 0 begin 1`, `${at + 70} 0 call 1`);
		if (at === 100000) {
			lines.push('100100 0 wake 2', '100200 0 block 7', '100200 0 wait_lock 2', '108000 0 sleep 1', '108100 0 release 7',
				'108100 0 wake 3', '108110 0 preempt 3', '108120 0 acquire 7', '108130 0 release 7');
		}
		lines.push(`${end - 500} 0 call 2`, `${end - 300} 0 return 2`, `${end - 20} 0 return 1`, `${end - 10} 0 end 1`, `${end} 0 sleep 1`);
	}
	return play('motor', lines);
}

export function report(source) {
	tbuf('report', source, '-o', `${source}.html`);
	return `file://${source}.html`;
}
