// The profile as a flame graph: callers above their callees, each as wide as its time.
import { go, viewNumber } from '../address.js';
import { ask } from '../data/ask.js';
import { button, el, faint, fill, noteList } from '../dom.js';
import { labelInk } from '../theme.js';
import { formatCell, printable } from '../units.js';

/** @import {Row} from '../types.js' */

const FRAME_HEIGHT = 20;
const LEAST_FRAME_SHARE = 0.001;

export const profilePanel = el('div', { className: 'sheet' });

/**
 * Where each row of the tree begins, on a scale of time.
 * @param {Row[]} rows Each is followed by its callees.
 */
function placeFrames(rows) {
	const next = [0];

	return rows.map((row) => {
		const [depth, width] = [Number(row.depth), Number(row.total_ns ?? 0)];
		const left = next[depth] ?? 0;

		next[depth] = left + width;
		next[depth + 1] = left;
		return { row, depth, left, width };
	});
}

/** @param {Row[]} rows */
function flameGraph(rows) {
	const frames = placeFrames(rows);
	const total = frames.reduce((end, { left, width }) => Math.max(end, left + width), 1);
	const focus = frames[viewNumber('frame') ?? -1] ?? { left: 0, width: total, depth: -1 };
	const graph = el('div', { className: 'flame', role: 'group', ariaLabel: 'Flame graph' });
	let deepest = 0;

	frames.forEach(({ row, depth, left, width }, index) => {
		const from = Math.max(0, (left - focus.left) / focus.width);
		const until = Math.min(1, (left + width - focus.left) / focus.width);
		const name = printable(String(row.function));

		if (until - from < LEAST_FRAME_SHARE)
			return;

		const title = `${name}: ${formatCell(row.total_ns, 'duration')} in ${row.calls} calls; ${formatCell(row.self_ns, 'duration')} its own`;
		const frame = button(name, () => go({ frame: index === viewNumber('frame') ? null : index }), { title, ariaLabel: title });

		Object.assign(frame.style, { left: `${from * 100}%`, width: `${(until - from) * 100}%`,
			top: `${depth * FRAME_HEIGHT}px`, background: labelInk(name), opacity: depth < focus.depth ? 0.55 : 1 });
		graph.append(frame);
		deepest = Math.max(deepest, depth);
	});
	graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
	return graph;
}

/** @param {AbortSignal} signal */
export async function showProfile(signal) {
	const { tables, notes, failed } = await ask('profile', { tree: '' }, signal);
	const table = tables.find(({ rows }) => rows.length);

	fill(profilePanel,
		table && el('div', { className: 'toolbar' }, faint('Each function is as wide as its total time. Click one to zoom in.'),
			el('span', { className: 'controls' }, button('whole profile', () => go({ frame: null }), { ariaLabel: 'Whole profile' }),
				button('as a table', () => go({ tab: 'tables', table: 'profile', where: null, sort: null, mode: null, by: null })))),
		el('div', { className: table ? 'rows' : 'rows bare' }, table && flameGraph(table.rows), failed ? faint(notes.join(' ')) : noteList(notes)));
}
