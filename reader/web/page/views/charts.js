// The small charts: load over time, a histogram, and a value over time.
import { goToTimes } from '../address.js';
import { chartCanvas, clamp, el } from '../dom.js';
import { THREAD_COLOURS, ink, texture, threadInk } from '../theme.js';
import { sweep } from '../timeline/sweep.js';
import { trace } from '../trace.js';
import { axisTicks, formatDuration, roundStep } from '../units.js';

/** @import {Lanes, Row, Table, Track} from '../types.js' */

const AXIS_WIDTH = 64;
const AXIS_HEIGHT = 20;
const HEADROOM = 8;
const LOAD_COLUMN = 6;
const LOAD_ZOOM = 40;
const POINT_REACH = 12;

/**
 * Draws both axes, and leaves the origin at the foot of the plot.
 * @param {CanvasRenderingContext2D} context
 * @param {{width: number, height: number}} plot
 * @param {{part: number, label: string}[]} levels
 */
function paintAxes(context, { width, height }, levels) {
	context.translate(AXIS_WIDTH, HEADROOM + height);
	context.textAlign = 'right';
	for (const { part, label } of levels) {
		context.fillStyle = ink('grid');
		context.fillRect(0, -Math.round(part * height), width, 1);
		context.fillStyle = ink('faint');
		context.fillText(label, -8, -part * height);
	}
	context.textAlign = 'left';
	for (const { time, label } of axisTicks(0, trace.last, width / 110)) {
		const x = Math.round(time / Math.max(1, trace.last) * width);

		context.fillRect(x, 0, 1, 5);
		if (x + context.measureText(label).width < width)
			context.fillText(label, x + 3, 12);
	}
}

/**
 * How much of each column the tracks fill.
 * @param {Track[]} tracks
 * @param {number} columns
 */
function sharesOf(tracks, columns) {
	const shares = new Float64Array(columns + 1);

	for (const track of tracks) {
		sweep({ from: 0, until: Math.max(1, trace.last), width: columns }, track, Infinity, () => {},
			(column, share) => (shares[column] += share));
	}
	return shares;
}

/** @param {Lanes} window The whole trace. */
export function loadChart(window) {
	const cpus = Math.max(1, window.lanes.filter(({ kind }) => kind === 'cpu').length);
	/** @type {(activity: string) => Track[]} */
	const tracksOf = (activity) => window.tracks.filter((track) => track.activity === activity);
	const threads = [...trace.threads].filter(([, { colour }]) => colour < THREAD_COLOURS).map(([thread]) => thread);

	const canvas = chartCanvas('Load over time, by thread', (context, fullWidth, fullHeight) => {
		const plot = { width: fullWidth - AXIS_WIDTH, height: fullHeight - AXIS_HEIGHT - HEADROOM };
		const columns = Math.ceil(plot.width / LOAD_COLUMN);
		const step = plot.width / columns;
		const below = new Float64Array(columns + 1);
		const known = sharesOf([...tracksOf('running'), ...tracksOf('idle')], columns);
		/** @type {(shares: Float64Array, fill: string|CanvasPattern) => void} */
		const addLayer = (shares, fill) => {
			context.fillStyle = fill;
			shares.subarray(0, columns).forEach((share, column) => {
				const height = Math.min(share / cpus * plot.height, plot.height - below[column]);
				const left = Math.round(column * step);

				context.fillRect(left, -below[column] - height, Math.round((column + 1) * step) - left, height);
				below[column] += height;
			});
		};

		paintAxes(context, plot, [0, 0.25, 0.5, 0.75, 1].map((part) => ({ part, label: `${part * 100}%` })));
		for (const thread of threads)
			addLayer(sharesOf(tracksOf('running').filter((track) => track.thread === thread), columns), threadInk(thread));
		addLayer(sharesOf(tracksOf('running').filter(({ thread }) => !threads.includes(thread ?? -1)), columns), ink('other'));
		addLayer(sharesOf(tracksOf('idle'), columns), 'transparent');
		addLayer(sharesOf(tracksOf('gap'), columns).map((share, i) => (share ? Math.max(0, cpus - known[i]) : 0)), texture(context, 'lost'));
		addLayer(known.map(() => cpus), texture(context, 'unknown'));
	});

	canvas.classList.add('leads');
	canvas.onclick = ({ offsetX }) => {
		const time = clamp((offsetX - AXIS_WIDTH) / (canvas.clientWidth - AXIS_WIDTH), 0, 1) * trace.last;

		goToTimes({ from: time - trace.last / LOAD_ZOOM / 2, until: time + trace.last / LOAD_ZOOM / 2 }, {});
	};
	return canvas;
}

/** @param {Row[]} steps The rows of --histogram. */
export function histogramChart(steps) {
	const most = Math.max(...steps.map(({ count }) => Number(count)));

	return el('table', { className: 'histogram', ariaLabel: 'Histogram' }, ...steps.map((step) => el('tr', {},
		el('td', { className: 'number' }, `${formatDuration(Number(step.from_ns))} to ${formatDuration(Number(step.below_ns))}`),
		el('td', { className: 'number' }, String(step.count)),
		el('td', {}, el('meter', { max: most, value: step.count ? Math.max(Number(step.count), most / 100) : 0 })))));
}

/**
 * A point for each row, which leads to it. The arrow keys step from point to point.
 * @param {Table} table
 * @param {string} column
 * @param {(row: Row) => ((() => void)|undefined)} actionOf
 */
export function pointChart({ rows }, column, actionOf) {
	const points = rows.filter((row) => row[column] !== null).sort((a, b) => Number(a.time_ns) - Number(b.time_ns));
	const most = points.reduce((high, row) => Math.max(high, Number(row[column])), 1);
	const step = roundStep(most / 4);
	const top = Math.ceil(most / step) * step;
	const cursor = el('i', { className: 'point-cursor', hidden: true });
	let current = points.findIndex((row) => row[column] === most);

	const canvas = chartCanvas(`${column.replace(/_ns$/, '')} over time`, (context, width, height) => {
		const levels = Array.from({ length: top / step + 1 }, (_, i) => ({ part: i * step / top, label: formatDuration(i * step) }));

		paintAxes(context, { width: width - AXIS_WIDTH, height: height - AXIS_HEIGHT - HEADROOM }, levels);
		context.translate(-AXIS_WIDTH, AXIS_HEIGHT - height);
		for (const row of points) {
			const [x, y] = placeOf(row);
			const size = row.missed ? 4 : 1.5;

			context.fillStyle = ink(row.missed ? 'blocked' : 'plot');
			context.fillRect(x - size, y - size, 2 * size, 2 * size);
		}
	});

	/** @param {Row} row */
	function placeOf(row) {
		return [AXIS_WIDTH + Number(row.time_ns) / Math.max(1, trace.last) * (canvas.clientWidth - AXIS_WIDTH),
			HEADROOM + (1 - Number(row[column]) / top) * (canvas.clientHeight - AXIS_HEIGHT - HEADROOM)];
	}

	/** @param {number} index */
	function pointAt(index) {
		current = index;
		cursor.hidden = !points[index];
		if (points[index]) {
			[cursor.style.left, cursor.style.top] = placeOf(points[index]).map((place) => `${place}px`);
			canvas.title = formatDuration(Number(points[index][column]));
		}
	}

	canvas.tabIndex = 0;
	canvas.classList.add('leads');
	canvas.onfocus = () => pointAt(Math.max(0, current));
	canvas.onpointermove = ({ offsetX, offsetY }) => {
		const distances = points.map(placeOf).map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));

		pointAt(distances.indexOf(distances.reduce((least, distance) => Math.min(least, distance), POINT_REACH)));
	};
	canvas.onclick = (event) => {
		canvas.onpointermove?.(/** @type {PointerEvent} */ (event));
		if (points[current])
			actionOf(points[current])?.();
	};
	canvas.onkeydown = ({ key }) => {
		if (key === 'Enter' && points[current])
			actionOf(points[current])?.();
		else
			pointAt(clamp(current + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0), 0, points.length - 1));
	};
	return el('div', { className: 'points' }, canvas, cursor);
}
