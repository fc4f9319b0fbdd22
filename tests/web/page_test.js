#!/usr/bin/env -S node --test-reporter=tap
// The page, served and saved, as a user clicks. Its figures must be the command line's.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { cellsOf, clickAt, inSight, launch, openPage, pixelAt, placeOf, serve, settle } from './browser.js';
import { jsonRows, motorTrace, report, tbuf, textRows } from './traces.js';

const MS = 1e6;
const motor = motorTrace();
const browser = await launch();
const server = await serve([motor, '--no-open']);
const addresses = { served: server.address, saved: report(motor) };

after(() => Promise.all([browser.close(), server.stop()]));

/** Runs it on the served page and on the saved one. Neither may log an error or ask any other host. */
function testBoth(name, view, body) {
	for (const [form, address] of Object.entries(addresses)) {
		test(`${name}, ${form}`, async () => {
			const page = await openPage(browser, `${address}#${view}`);

			await settle(page);
			await body(page);
			assert.deepEqual(page.faults, []);
			assert.deepEqual(page.requests.filter((url) => !url.startsWith(address)), []);
			await page.close();
		});
	}
}

async function detailsWith(page, text) {
	await page.locator('.details', { hasText: text }).waitFor();
	return page.locator('.details').innerText();
}

function sentencesOf(...words) {
	return tbuf('why', motor, ...words).split('\n\n')[0].split('\n');
}

testBoth('it opens on the findings of check, and one click shows a finding', '', async (page) => {
	const findings = jsonRows('check', motor);

	assert.ok(findings.some(({ check }) => check === 'priority-inversion'));
	assert.deepEqual(await page.locator('.finding .words').allInnerTexts(), findings.map(({ text }) => text));
	assert.match(await page.locator('.health').innerText(), new RegExp(`Events\\s+${jsonRows('info', motor)[0].events}\\b`));

	await page.locator('.finding', { hasText: 'priority inversion' }).click();
	await detailsWith(page, 'for the lock');

	const { from, until } = await inSight(page);

	assert.ok(from < 100.2 * MS && until > 108 * MS && until - from < 30 * MS);
	await page.goBack();
	await page.locator('.findings').waitFor();
});

testBoth('a click on a wait gives the sentences of why, and a reload keeps it', 'tab=timeline&from=95000000&until=115000000', async (page) => {
	const sentences = sentencesOf('--thread', '3', '--at', '104ms', '--with-wait');

	await clickAt(page, 't3:3', 104 * MS);
	for (const reloaded of [false, true]) {
		if (reloaded)
			await page.reload();

		const text = await detailsWith(page, sentences[0]);

		assert.match(text, /Length\s+7\.900 ms\s+From\s+100\.2ms/);
		sentences.forEach((sentence) => assert.ok(text.includes(sentence), sentence));
	}
	assert.deepEqual(await page.locator('.name.group .label').allInnerTexts(), ['CPUs (1)', 'Interrupts (1)', 'Space p9 (1)', 'Space p8 (2)']);

	await clickAt(page, 't3:3', 104 * MS, 1);

	const ofSpan = sentencesOf('--of', 'span', '--at', '104ms');
	const text = await detailsWith(page, ofSpan[0]);

	assert.match(text, /Span: s1[^]*Length\s+8\.930 ms/);
	ofSpan.forEach((sentence) => assert.ok(text.includes(sentence), sentence));
	await page.getByRole('button', { name: 'Pin these threads' }).click();
	await settle(page);
	assert.deepEqual((await page.locator('.pinned .label').allInnerTexts()).sort(), ['t1:1', 't2:2', 't3:3']);
	await clickAt(page, 't3:3', 104 * MS, 2);
	await detailsWith(page, 'Function: f1');
});

testBoth('a drag measures a range, with the totals of threads', 'tab=timeline&from=95000000&until=115000000', async (page) => {
	await page.keyboard.down('Shift');
	await page.mouse.move(...await placeOf(page, 'CPU 0', 97 * MS));
	await page.mouse.down();
	await page.mouse.move(...await placeOf(page, 'CPU 0', 111 * MS), { steps: 3 });
	await page.mouse.up();
	await page.locator('.details tbody tr').first().waitFor();

	const { a, b } = Object.fromEntries(new URLSearchParams(page.url().split('#')[1]));

	assert.ok(Math.abs(a - 97 * MS) < 0.1 * MS && Math.abs(b - 111 * MS) < 0.1 * MS);
	assert.deepEqual(await cellsOf(page, ['name', 'run', 'irq']),
		textRows('threads', motor, '--since', a, '--until', b, '--sort', '-run', '--columns', 'name,run,irq', '--where', 'thread > 0'));
});

testBoth('each table has the cells of the command line', 'tab=tables', async (page) => {
	const tables = {
		threads: ['name', 'share', 'run', 'ready_max'],
		switches: ['time', 'run'],
		jobs: ['name', 'count', 'period_median', 'response_max', 'missed'],
		locks: ['name', 'contended', 'wait_max', 'holder'],
		spans: ['name', 'count', 'cpu', 'max'],
		profile: ['function', 'calls', 'total'],
	};

	for (const [name, columns] of Object.entries(tables)) {
		await page.getByRole('button', { name, exact: true }).last().click();
		await settle(page);
		assert.deepEqual(await cellsOf(page, columns), textRows(name, motor, '--columns', columns.join()), name);
	}
});

testBoth('a table is filtered and sorted as the command line is', 'tab=tables&table=switches', async (page) => {
	const where = 'next_name ~ "^t[13]" and not run > 8.9 ms';

	await page.keyboard.press('/');
	await page.keyboard.type(`${where}\n`);
	await settle(page);
	await page.getByRole('button', { name: 'Sort by run' }).click();
	await settle(page);
	assert.deepEqual(await cellsOf(page, ['time', 'run']), textRows('switches', motor, '--where', where, '--sort', '-run', '--columns', 'time,run'));

	await page.getByRole('searchbox').fill('run > soon');
	await page.keyboard.press('Enter');
	assert.match(await page.getByRole('alert').innerText(), /expected a duration/);
});

testBoth('a row leads to its worst case, and a point to its job', 'tab=tables&table=jobs&of=t3', async (page) => {
	assert.deepEqual(await page.locator('.histogram td:nth-child(2)').allInnerTexts(),
		jsonRows('jobs', motor, '--histogram', '--thread', '3').map(({ count }) => String(count)));
	await page.locator('tbody tr', { hasText: 't3' }).click();
	await detailsWith(page, 'A job of t3:3 began at 100.01ms and took 8.990 ms');

	await page.goBack();
	await settle(page);
	await page.locator('.points canvas').focus();
	await page.keyboard.press('ArrowRight');
	await page.keyboard.press('Enter');
	await detailsWith(page, sentencesOf('--of', 'job', '--thread', '3', '--at', '110.5ms')[0]);

	const { from, until } = await inSight(page);

	assert.ok(from < 110.01 * MS && until > 111.05 * MS && until - from < 3 * MS);
});

testBoth('the flame graph has each function, as wide as its time', 'tab=profile', async (page) => {
	const [outer, inner] = await Promise.all(['f1', 'f2'].map((name) => page.locator('.flame button', { hasText: name }).boundingBox()));

	// f1 takes 960 us in 19 periods and 8910 us in one, and f2 200 us in each.
	assert.ok(Math.abs(inner.width / outer.width - 20 * 200 / (19 * 960 + 8910)) < 0.002);
	assert.ok(inner.y > outer.y);
});

testBoth('the entries can be searched', 'tab=entries', async (page) => {
	await page.getByRole('searchbox').fill('LOCK_acq');
	await page.keyboard.press('Enter');
	await settle(page);
	assert.deepEqual(await cellsOf(page, ['time', 'type']), [['0.099000000', 'lock_acquire'], ['0.108120000', 'lock_acquire']]);
});

test('the wheel, a drag and the keys zoom and pan, down to a few nanoseconds', async () => {
	const page = await openPage(browser, `${server.address}#tab=timeline`);
	const [x, y] = await placeOf(page, 'CPU 0', 100 * MS);

	await page.mouse.move(x, y);
	await page.mouse.wheel(0, -800);

	const zoomed = await inSight(page);

	assert.ok(zoomed.until - zoomed.from < 40 * MS && zoomed.from < 100 * MS && zoomed.until > 100 * MS);
	await page.mouse.down();
	await page.mouse.move(x - 200, y, { steps: 2 });
	await page.mouse.up();
	assert.ok((await inSight(page)).from > zoomed.from + MS);

	for (let i = 0; i < 30; i++)
		await page.keyboard.press('w');

	const closest = await inSight(page);

	assert.ok(closest.until - closest.from < 5);
	await page.keyboard.press('0');
	assert.deepEqual(await inSight(page), { from: 0, until: 201.05 * MS });
	await page.close();
});

test('the keys alone select, pin, fold, search and give help', async () => {
	const page = await openPage(browser, `${server.address}#from=100000000&until=108000000`);
	const press = async (...keys) => {
		for (const key of keys) {
			await page.keyboard.press(key);
			await settle(page);
		}
	};

	await settle(page);
	await press('2', 'j', 'j', 'j');
	await detailsWith(page, 'Waiting: waits for 7');
	await press('.');
	await detailsWith(page, 'was ready for 10.00 us');

	const { height } = await page.locator('.name[title="t3:3"]').boundingBox();

	await press('p', 'x');
	assert.equal(await page.locator('.pinned .label').innerText(), 't3:3');
	assert.ok((await page.locator('.name[title="t3:3"]').boundingBox()).height < height);
	await press('/', 't', '1', 'Escape');
	assert.deepEqual(await page.locator('.name:not(.group) .label').allInnerTexts(), ['t3:3', 't1:1']);

	const [light] = await pixelAt(page, 't3:3', 106 * MS, -9);

	await press('t');
	assert.ok((await pixelAt(page, 't3:3', 106 * MS, -9))[0] < light - 128);
	await press('?');
	assert.match(await page.getByRole('dialog').innerText(), /pin the lane/);
	assert.deepEqual(page.faults, []);
	await page.close();
});
