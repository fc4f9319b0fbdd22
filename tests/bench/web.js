// web.js RECORDING: times the page in Chromium, on that recording and on a live source.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { launch, openPage, serve, settle } from '../web/browser.js';
import { BUILD } from '../web/tools.js';
import { scratch, tbuf } from '../web/traces.js';

const ZOOMS = 24;
const LIVE_EVENTS = 20;
const FOLLOW_SECONDS = Number(process.env.FOLLOW_SECONDS ?? 60);
const PATIENCE_MS = 600000;
const LOGS_PER_10_MS = 125;

const browser = await launch();

function print(key, value) {
	console.log(key, value.toFixed(1));
}

function printSpread(key, values) {
	values.sort((a, b) => a - b);
	print(`${key}_median_ms`, values[values.length >> 1]);
	print(`${key}_worst_ms`, values.at(-1));
}

/** The anonymous memory of a process and of its children. A mapped recording is the page cache's. */
function heapMb(pid) {
	try {
		const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
			readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean));

		return Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024 +
			children.reduce((sum, child) => sum + heapMb(child), 0);
	} catch {
		return 0; // it has just ended
	}
}

/** From a key until its first answer is painted, and until a rough one has been replaced. */
function timeKey(page, key) {
	return page.evaluate(async (name) => {
		const began = performance.now();
		const timeline = document.querySelector('.timeline');
		const until = async (isDone) => {
			while (!isDone())
				await new Promise(requestAnimationFrame);
			return performance.now() - began;
		};

		document.body.dispatchEvent(new KeyboardEvent('keydown', { key: name, bubbles: true }));
		await new Promise(requestAnimationFrame);
		return [await until(() => timeline.ariaBusy === 'false'), await until(() => timeline.dataset.sharp === 'true')];
	}, key);
}

async function timeRecording(recording) {
	const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
	const began = performance.now();
	const server = await serve([recording, '--no-open']);
	const times = [];
	let peak = 0;
	const watcher = setInterval(() => (peak = Math.max(peak, heapMb(server.child.pid))), 20);

	page.setDefaultTimeout(PATIENCE_MS);
	await page.goto(server.address);
	await page.waitForSelector('.load canvas');
	print('web_first_picture_ms', performance.now() - began);
	await settle(page);
	print('web_findings_ms', performance.now() - began);
	await page.keyboard.press('2');
	await settle(page);

	for (let i = 0; i < ZOOMS; i++)
		times.push(await timeKey(page, 'w'), await timeKey(page, i % 2 ? 'a' : 'd'));
	printSpread('web_zoom', times.map(([first]) => first));
	printSpread('web_zoom_sharp', times.map(([, sharp]) => sharp));
	clearInterval(watcher);
	print('web_server_mb', peak);
	await Promise.all([page.close(), server.stop()]);
}

function timeReport(recording) {
	const began = performance.now();

	tbuf('report', recording, '-o', `${scratch}/report.html`);
	print('web_report_ms', performance.now() - began);
	print('web_report_mb', statSync(`${scratch}/report.html`).size / 1e6);
}

async function timeLive() {
	const puppet = spawn(`${BUILD}/tests/system/programs/puppet`, { env: { ...process.env, TBUF_BUFFER: `${scratch}/live` } });

	await once(puppet.stdout, 'data');
	puppet.stdout.resume();

	const server = await serve([`${scratch}/live`, '--follow', '--no-open']);
	const page = await openPage(browser, `${server.address}#tab=timeline`);
	const load = setInterval(() => puppet.stdin.write(`log 1 ${LOGS_PER_10_MS}\nirq 0 1\n`), 10);
	const times = [];

	await page.waitForSelector('.timeline[data-painted]');
	for (let thread = 1; thread <= LIVE_EVENTS; thread++) {
		const seen = page.waitForFunction((name) => document.querySelector(`.name[title="${name}"]`) && Date.now(), `t${thread}:${thread}`);

		await sleep(250);

		const logged = Date.now();

		puppet.stdin.write(`create 0 ${thread}\nswitch 0 ${thread - 1} ${thread}\n`);
		times.push(await (await seen).jsonValue() - logged);
	}
	printSpread('web_live', times);

	// The least of a few looks is the server's own, with no answer under way.
	const devtools = await page.context().newCDPSession(page);
	const sizes = async () => {
		const looks = [];

		for (let i = 0; i < 50; i++, await sleep(7))
			looks.push(heapMb(server.child.pid));
		await devtools.send('HeapProfiler.collectGarbage');
		return [Math.min(...looks), (await devtools.send('Runtime.getHeapUsage')).usedSize / 2 ** 20];
	};
	const before = await sizes();

	await sleep(FOLLOW_SECONDS * 1000);

	const after = await sizes();

	print('web_follow_server_growth_mb', after[0] - before[0]);
	print('web_follow_page_growth_mb', after[1] - before[1]);
	clearInterval(load);
	await Promise.all([page.close(), server.stop()]);
	puppet.kill();
}

await timeRecording(process.argv[2]);
timeReport(process.argv[2]);
await timeLive();
await browser.close();
