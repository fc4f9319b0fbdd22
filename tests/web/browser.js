// Starting `tbuf web` and Chromium, and using the page as a person does.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

import { TBUF, fromTools } from './tools.js';

/** Against hangs; it times nothing. */
const HANG_MS = 120000;

export function launch() {
	return fromTools('playwright-core').chromium.launch({
		executablePath: process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
		args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
	});
}

/** Runs `tbuf web`. stop() gives its exit status. */
export async function serve(words, options = {}) {
	const child = spawn(TBUF, ['web', ...words], { stdio: ['pipe', 'pipe', 'pipe'], ...options });
	const closed = once(child, 'close');
	let messages = '';

	child.stderr.on('data', (text) => (messages += text));
	options.feed?.(child.stdin);

	const [address] = await Promise.race([once(createInterface({ input: child.stdout }), 'line'), closed]);

	if (typeof address !== 'string')
		throw new Error(`tbuf web ended with ${address}: ${messages}`);
	return { address, child, stop: async () => (child.kill('SIGINT'), (await closed)[0]) };
}

/** A page that notes each error, each breach of its policy and each request in `faults` and `requests`. */
export async function openPage(browser, address, options = {}) {
	const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });

	Object.assign(page, { faults: [], requests: [] });
	page.on('pageerror', (error) => page.faults.push(error.stack));
	page.on('console', (message) => message.type() === 'error' && page.faults.push(message.text()));
	page.on('request', (request) => page.requests.push(request.url()));
	page.setDefaultTimeout(Number(process.env.PAGE_TIMEOUT_MS ?? HANG_MS));
	await page.goto(address);
	return page;
}

/** Until the tab that is shown has all its answers. */
export async function settle(page) {
	await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
	await page.waitForSelector('main > [aria-busy="false"]');
}

/** The times in sight in the timeline, in ns from the first event. */
export async function inSight(page) {
	await settle(page);

	const [from, until] = (await page.locator('.timeline').getAttribute('data-painted')).split(' ').map(Number);

	return { from, until };
}

/** The place on the screen of a time in the lane with that name. */
export async function placeOf(page, lane, time, shelf = 0) {
	const { from, until } = await inSight(page);
	const canvas = await page.locator('canvas.lanes').boundingBox();
	const row = await page.locator(`.name[title="${lane}"]`).boundingBox();

	return [canvas.x + (time - from) / (until - from) * canvas.width, row.y + (shelf ? 18 + shelf * 15 : 14)];
}

export async function clickAt(page, lane, time, shelf) {
	await page.mouse.click(...await placeOf(page, lane, time, shelf));
}

function readPixels(page, [x, y], side) {
	return page.locator('canvas.lanes').evaluate((canvas, [left, top, size]) => {
		const box = canvas.getBoundingClientRect();

		return [...canvas.getContext('2d').getImageData(left - box.x, top - box.y, size, size).data];
	}, [x, y, side]);
}

/** The red, green, blue and alpha at a time in a lane, so many pixels below its middle. */
export async function pixelAt(page, lane, time, below) {
	const [x, y] = await placeOf(page, lane, time);

	return readPixels(page, [x, y + below], 1);
}

/** The colours of a square of pixels there. */
export async function pixelsOf(page, lane, time) {
	const bytes = await readPixels(page, await placeOf(page, lane, time), 8);

	return [...new Uint32Array(Uint8Array.from(bytes).buffer)];
}

/** Those columns of the table on the page. */
export function cellsOf(page, columns) {
	return page.locator('.grid table').first().evaluate((table, names) => {
		const [headings, ...rows] = [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));

		return rows.map((row) => names.map((name) => row[headings.indexOf(name)]));
	}, columns);
}
