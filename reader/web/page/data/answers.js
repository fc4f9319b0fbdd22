// Reading an answer. reader/web/question.h says how it is framed.
import { trace } from '../trace.js';

/** @import {Answer, Causes, Grid, Lanes, Table, Track} from '../types.js' */

const STATUS_TROUBLE = 2;
const STATUS_INCONCLUSIVE = 3;

/** @param {string} line An integer that a double cannot hold becomes a string. */
function parseExactly(line) {
	if (!/\d{16}/.test(line))
		return JSON.parse(line);
	return JSON.parse(line.replace(/"(?:[^"\\]|\\.)*"|-?[\d.]+(?:e[-+]?\d+)?/g,
		(token) => (/^-?\d{16,}$/.test(token) ? `"${token}"` : token)));
}

/** @param {number|string} time On the trace's clock. */
export function fromFirst(time) {
	return Number(BigInt(time) - (trace.first ?? 0n));
}

/** @param {string} output Each table is a list of its columns, and then an object for each row. */
function parseTables(output) {
	/** @type {Table[]} */
	const tables = [];

	for (const line of output.split('\n')) {
		if (line.startsWith('['))
			tables.push({ columns: JSON.parse(line), rows: [] });
		else if (line.startsWith('{'))
			tables.at(-1)?.rows.push(parseExactly(line));
	}

	for (const { columns, rows } of tables) {
		for (const { name } of columns.filter((column) => column.type === 'time'))
			rows.forEach((row) => row[name] === null || (row[name] = fromFirst(String(row[name]))));
	}
	return tables;
}

/**
 * @param {Track & {steps: number[]}} sent Its lists are as lanes_json.c packs them.
 * @param {Lanes & Grid} window
 * @returns {Track}
 */
function unpackTrack(sent, window) {
	/** @type {Track} */
	const track = { ...sent, from: [], until: [], longest: 0, grid: window };

	for (let i = 0, time = 0; i < sent.steps.length; i += 2) {
		time += sent.steps[i];
		track.from.push(time);
		track.until.push(time + sent.steps[i + 1]);
		track.longest = Math.max(track.longest, sent.steps[i + 1]);
	}
	track.cut = new Set([...(sent.cut ?? [])].map((index) => track.from[index]));
	return track;
}

/** @param {string} output */
function parseLanes(output) {
	const window = JSON.parse(output);

	window.tracks = window.tracks.map((/** @type {any} */ track) => unpackTrack(track, window));
	return /** @type {Lanes} */ (window);
}

/**
 * @param {string} block A line of JSON, and the sentences.
 * @returns {Causes}
 */
export function parseCauses(block) {
	const [json, ...sentences] = block.split('\n');

	return { ...JSON.parse(json), sentences };
}

/**
 * @param {string} command
 * @param {string} framed
 * @returns {Answer}
 */
export function parseAnswer(command, framed) {
	const end = framed.indexOf('\f');
	const output = framed.slice(0, end);
	const [ending, ...messages] = framed.slice(end + 1).trim().split('\n');
	const status = Number(ending);
	/** @type {Answer} */
	const answer = {
		failed: status === STATUS_TROUBLE || status > STATUS_INCONCLUSIVE,
		notes: messages.map((message) => withTitle(message
			.replace(/^tbuf: (warning: )?(\/dev\/fd\/3: )?/, '').replace(/^\/dev\/fd\/3 /, 'the trace ')
			.replace(/ \(see tbuf .*--help\)$|; see `tbuf info`$/, ''))),
		tables: [],
	};

	if (status > STATUS_INCONCLUSIVE)
		answer.notes.push(`tbuf ${command} ended with status ${status}.`);
	if (answer.failed || !output)
		return answer;

	if (command === 'lanes')
		answer.lanes = parseLanes(output);
	else if (command === 'explain')
		answer.causes = output.split('\n\n').filter(Boolean);
	else if (command === 'info')
		answer.facts = parseExactly(output);
	else
		answer.tables = parseTables(output);
	return answer;
}

/** @param {string} text The commands read the recording under a path that means nothing to a user. */
export function withTitle(text) {
	return text.replaceAll('/dev/fd/3', () => trace.subject.title);
}

/**
 * @param {string} note
 * @returns {Answer}
 */
export function refusal(note) {
	return { failed: true, notes: [note], tables: [] };
}
