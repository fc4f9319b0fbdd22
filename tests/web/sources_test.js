#!/usr/bin/env -S node --test-reporter=tap
// The page on sources that are live, empty, damaged, large or hostile.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { after, test } from 'node:test';

import { clickAt, inSight, launch, openPage, pixelAt, pixelsOf, serve, settle } from './browser.js';
import { BUILD } from './tools.js';
import { play, playStream, report, save, scratch } from './traces.js';

const MS = 1e6;
const browser = await launch();

after(() => browser.close());

function scene(name, ...rounds) {
	execFileSync(`${BUILD}/tests/system/programs/scene`, [name, `${scratch}/${name}`, ...rounds]);
	return `${scratch}/${name}`;
}

/** Starts tests/system/programs/puppet.c. tell() returns once an order is carried out. */
async function startPuppet(context, buffer) {
	const child = spawn(`${BUILD}/tests/system/programs/puppet`, { env: { ...process.env, TBUF_BUFFER: buffer } });

	context.after(() => child.kill('SIGKILL'));
	await once(child.stdout, 'data');
	return async (...orders) => {
		for (const order of orders) {
			child.stdin.write(`${order}\n`);
			await once(child.stdout, 'data');
		}
	};
}

async function served(context, words, view = '', options = {}) {
	const server = await serve([...words, '--no-open'], options);

	context.after(server.stop);
	return { server, page: await openPage(browser, `${server.address}#${view}`) };
}

test('a live source is followed, is read on while paused, and says when its server has gone', async (context) => {
	const tell = await startPuppet(context, `${scratch}/live`);
	const { page, server } = await served(context, [`${scratch}/live`, '--follow'], 'tab=timeline');

	await page.getByText('Waiting for the first event').waitFor();
	await tell('create 0 1', 'switch 0 0 1', 'log 0 1');
	await page.locator('.name[title="t1:1"]').waitFor();
	assert.equal(await page.getByRole('status').innerText(), 'Live');

	await page.getByRole('button', { name: 'Pause' }).click();

	const paused = await inSight(page);

	await tell('create 0 2', 'switch 0 1 2', 'log 0 1');
	await page.waitForFunction(async () => (await (await fetch('list')).text()).includes('t2'));
	assert.deepEqual(await inSight(page), paused);
	await page.getByRole('button', { name: 'Follow' }).click();
	await page.locator('.name[title="t2:2"]').waitFor();
	assert.ok((await inSight(page)).until > paused.until);

	assert.deepEqual(page.faults, []);
	assert.equal(await server.stop(), 0);
	await page.getByRole('status').filter({ hasText: 'The server has gone' }).waitFor();
	await page.close();
});

test('a followed source that ends says so, and stays on the page', async (context) => {
	const stream = execFileSync(`${BUILD}/tests/system/programs/play`, ['1', 'stream'],
		{ input: '0 0 create 1\n0 0 preempt 1\n900 0 mark\n900 0 flush\n' });
	const { page, server } = await served(context, ['-', '--follow'], 'tab=timeline', { feed: (input) => input.write(stream) });

	await page.getByRole('status').filter({ hasText: 'Live' }).waitFor();
	server.child.stdin.end();
	await page.getByRole('status').filter({ hasText: 'Reading has stopped' }).waitFor();
	assert.deepEqual(await inSight(page), { from: 0, until: 900000 });
	await page.close();
});

test('an empty trace says so', async (context) => {
	const fresh = scene('fresh');

	for (const page of [(await served(context, [fresh])).page, await openPage(browser, report(fresh))]) {
		await page.getByText('This trace has no events.').waitFor();
		assert.deepEqual(page.faults, []);
		await page.close();
	}
});

test('lost time, unknown time and a run each look different', async () => {
	const page = await openPage(browser, `${report(play('gap', ['0 0 preempt 1', '1000 0 mark', '1500 0 lost', '2000 0 preempt 2', '3000 0 mark']))}#tab=timeline`);
	const looks = await Promise.all([['CPU 0', 0.5], ['CPU 0', 1.5], ['2', 0.5]].map(([lane, ms]) => pixelsOf(page, lane, ms * MS)));
	const [run, lost, unknown] = looks.map((pixels) => [...new Set(pixels)].sort());

	assert.equal(run.length, 1);
	assert.ok(lost.length > 1 && unknown.length > 1);
	assert.notDeepEqual(lost, unknown);
	await clickAt(page, 'CPU 0', 1.5 * MS);
	await page.locator('.details', { hasText: 'Lost entries' }).waitFor();
	await page.close();
});

test('runs too short to see fill as much of a column as they fill of its time', async () => {
	// Twenty threads run for 1 us each in every 100 us.
	const lines = Array.from({ length: 2000 * 21 }, (_, i) => `${Math.floor(i / 21) * 100 + i % 21} 0 sleep ${(i + 1) % 21}`);
	const page = await openPage(browser, `${report(playStream('thin', lines))}#tab=timeline`);
	const isFilled = async (below) => (await pixelAt(page, 'CPU 0', 110 * MS, below))[3] > 0;

	// The bar is 22 pixels high, and its foot 12 below that place.
	assert.deepEqual([await isFilled(9), await isFilled(5)], [true, false]);
	await page.close();
});

test('names from a trace stay text, served and saved', async (context) => {
	const name = '<b>x</b>';
	const words = '</script><img src=x onerror="document.title=1"><!--';
	const source = save('<i>hostile.txt', ['# tracer: nop',
		`<idle>-0 [000] d... 1.000000: sched_wakeup: comm=${name} pid=7 prio=120 target_cpu=000`,
		`<idle>-0 [000] d... 1.000100: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=${name} next_pid=7 next_prio=120`,
		`${name}-7 [000] .... 1.000200: tracing_mark_write: B|7|${words}`,
		`${name}-7 [000] .... 1.000900: tracing_mark_write: E|7`,
		`${name}-7 [000] .... 1.001000: tracing_mark_write: ${words}\u202e`, ''].join('\n'));
	const saved = report(source);

	assert.ok(!readFileSync(`${source}.html`, 'latin1').includes('onerror'));
	for (const page of [(await served(context, [source])).page, await openPage(browser, saved)]) {
		const isText = async (text) => {
			await page.locator('main').getByText(text).first().waitFor();
			assert.equal(await page.locator('img, main b, h1 i').count(), 0);
		};

		await isText(name);
		await page.keyboard.press('2');
		await clickAt(page, `${name}:7`, 0.5 * MS, 1);
		await isText(`Span: ${words}`);
		await page.keyboard.press('3');
		await isText(name);
		await page.keyboard.press('5');
		await isText(`${words}\\u202e`);
		assert.equal(await page.title(), '<i>hostile.txt');
		assert.deepEqual(page.faults, []);

		await assert.rejects(page.evaluate(() => (document.body.innerHTML = '<p>')), /TrustedHTML/);
		await page.close();
	}
});

test('the plot and the histogram of jobs are of the same threads, whatever their name', async () => {
	const name = 'a"(b\\';
	const lines = [[7, 100], [8, 3000]].flatMap(([pid, us], i) => [
		`<idle>-0 [000] d... ${i + 1}.000000: sched_wakeup: comm=${name} pid=${pid} prio=120 target_cpu=000`,
		`<idle>-0 [000] d... ${i + 1}.000010: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=${name} next_pid=${pid} next_prio=120`,
		`${name}-${pid} [000] d... ${(i + 1 + us / 1e6).toFixed(6)}: sched_switch: prev_comm=${name} prev_pid=${pid} prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120`]);
	const page = await openPage(browser, `${report(save('twins.txt', ['# tracer: nop', ...lines, ''].join('\n')))}#tab=tables&table=jobs`);
	const plot = page.locator('.points canvas');

	await plot.focus();
	assert.equal(await plot.getAttribute('title'), '3.000 ms');
	await page.keyboard.press('ArrowLeft');
	assert.equal(await plot.getAttribute('title'), '100.0 us');
	assert.deepEqual(await page.locator('.histogram td:nth-child(2)').allInnerTexts(), ['1', '0', '0', '0', '1']);
	await page.close();
});

test('a long trace zooms from cells to stretches, and its report says what it left out', async (context) => {
	const busy = scene('busy', '30000');
	const { page } = await served(context, [busy], 'tab=timeline');

	await page.getByRole('status').filter({ hasText: 'Reading' }).waitFor({ state: 'detached' });
	await clickAt(page, 'CPU 0', 150.005 * MS);
	assert.match(await page.locator('.details', { hasText: 'Length' }).innerText(), /Running: low[^]*Length\s+10\.00 us\s+From\s+150\.003ms/);
	await page.close();

	const saved = await openPage(browser, report(busy));

	await settle(saved);
	assert.match(await saved.locator('.health').innerText(), /150,006[^]*leaves all other detail out/);
	await saved.keyboard.press('3');
	await saved.locator('tbody tr').first().waitFor();
	await saved.keyboard.press('5');
	assert.match(await saved.getByRole('alert').innerText(), /leaves this out/);
	assert.ok(statSync(`${busy}.html`).size < 1e6);
	await saved.close();
});

test('the report of a long trace explains its finding, however much else happens in it', async () => {
	// From 100 ms to 200 ms t3 waits for t1's lock, while t2 and t4 switch 10,000 times. Marks follow.
	const lines = ['0 0 create 1', '0 0 create 2', '0 0 create 3', '0 0 create 4', '0 0 preempt 1', '99000 0 acquire 7',
		'99900 0 wake 3', '99900 0 preempt 3', '99950 0 wake 2', '100000 0 block 7', '100000 0 wait_lock 2'];

	for (let at = 100010; at < 200000; at += 20)
		lines.push(`${at} 0 wake 4`, `${at} 0 preempt 4`, `${at + 2} 0 sleep 2`);
	lines.push('200000 0 sleep 1', '200010 0 release 7', '200010 0 wake 3', '200020 0 preempt 3', '200030 0 acquire 7');
	for (let i = 0; i < 90000; i++)
		lines.push(`${400000 + i} 0 mark`);

	const page = await openPage(browser, report(playStream('long', lines)));

	await page.locator('.finding', { hasText: 'priority inversion' }).click();
	await page.locator('.causes', { hasText: 'for the lock' }).waitFor();
	assert.match(await page.getByRole('status').innerText(), /detail only around the findings/);
	await page.getByRole('button', { name: 'Entries from here' }).click();
	await page.locator('.notes', { hasText: 'The report has only the first 5000' }).waitFor();
	assert.match(await page.locator('tbody tr').first().innerText(), /^0\.100000000/);
	assert.deepEqual(page.faults, []);
	await page.close();
});

test('a damaged address gives a page', async (context) => {
	const story = scene('story');
	const junk = ['from', 'until', 'at', 'a', 'b', 'lane', 'what', 'why', 'finding', 'pins', 'folds', 'table', 'by', 'mode', 'sort', 'where',
		'rows', 'of', 'frame', 'since', 'search', 'theme'];

	for (const page of [(await served(context, [story])).page, await openPage(browser, report(story))]) {
		for (const tab of ['timeline', 'tables', 'profile', 'entries']) {
			for (const value of ['constructor', '-1e30']) {
				await page.evaluate((hash) => (location.hash = hash), `tab=${tab}&${junk.map((name) => `${name}=${value}`).join('&')}`);
				await settle(page);
			}
		}
		assert.deepEqual(page.faults, []);
		await page.close();
	}
});
