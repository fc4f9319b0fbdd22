// screenshot.js SOURCE PICTURE: the timeline at the source's priority inversion.
import { launch, openPage, serve, settle } from './browser.js';

const [source, path] = process.argv.slice(2);
const [server, browser] = await Promise.all([serve([source, '--no-open']), launch()]);

try {
	const page = await openPage(browser, server.address, { viewport: { width: 1280, height: 760 } });

	await page.locator('.finding', { hasText: 'priority inversion' }).first().click();
	await page.locator('.parts').waitFor();
	if (await page.getByRole('button', { name: 'hide quiet lanes', pressed: false }).count())
		await page.keyboard.press('h');
	await settle(page);
	await page.screenshot({ path });
} finally {
	await Promise.all([browser.close(), server.stop()]);
}
