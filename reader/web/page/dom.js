// Making elements. Text only ever becomes text nodes, so nothing from a trace can become markup.

/** @typedef {Node|string|null|undefined|false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
	const element = Object.assign(document.createElement(tag), properties);

	fill(element, ...children);
	return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
	element.replaceChildren(...children.filter((child) => child || child === '').map(asNode));
}

/** @param {Child} child */
function asNode(child) {
	return child instanceof Node ? child : String(child);
}

/**
 * @param {string} label
 * @param {() => void} onclick
 * @param {Partial<HTMLButtonElement>} [properties]
 */
export function button(label, onclick, properties = {}) {
	return el('button', { type: 'button', onclick, ...properties }, label);
}

/** @param {string} text */
export function faint(text) {
	return el('p', { className: 'faint' }, text);
}

/** @param {string[]} notes */
export function noteList(notes) {
	return notes.length > 0 &&
		el('ul', { className: 'notes' }, ...notes.map((note) => el('li', {}, note)));
}

/**
 * Sizes a canvas to its box, and gives a clear context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function contextOf(canvas) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
	const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));

	if (width === canvas.width && height === canvas.height)
		context.reset();
	else
		Object.assign(canvas, { width, height });
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = '11px system-ui, sans-serif';
	context.textBaseline = 'middle';
	return context;
}

/**
 * A canvas that is painted again whenever its size changes.
 * @param {string} label
 * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} paint
 */
export function chartCanvas(label, paint) {
	const canvas = el('canvas', { className: 'chart', role: 'img', ariaLabel: label });

	new ResizeObserver((_, observer) => {
		if (canvas.isConnected)
			paint(contextOf(canvas), canvas.clientWidth, canvas.clientHeight);
		else
			observer.disconnect();
	}).observe(canvas);
	return canvas;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
	return Math.max(least, Math.min(most, value));
}
