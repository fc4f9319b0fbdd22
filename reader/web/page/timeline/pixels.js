// The lanes' thin columns, as pixels. A busy lane has so many that a call to the canvas for each is too slow.

const pixelSheet = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext('2d'));
const pixelWord = new Int32Array(1);
const pixelBytes = new Uint8Array(pixelWord.buffer);

/** They cover the canvas. Only the rows from `top` and above `bottom` have any that are not clear. */
const pixels = { image: new ImageData(1, 1), words: new Int32Array(1), width: 1, height: 1, top: 0, bottom: 0 };

/**
 * @param {number} canvasWidth
 * @param {number} canvasHeight
 */
export function clearPixels(canvasWidth, canvasHeight) {
	const [width, height] = [Math.ceil(canvasWidth) + 2, Math.max(1, canvasHeight)];

	if (width !== pixels.width || height !== pixels.height) {
		const image = new ImageData(width, height);

		Object.assign(pixels, { image, words: new Int32Array(image.data.buffer), width, height });
		Object.assign(pixelSheet.canvas, { width, height });
	}
	pixels.words.fill(0, pixels.top * width, pixels.bottom * width);
	pixels.top = height;
	pixels.bottom = 0;
}

/** @param {string} colour As #rrggbb. */
export function pixelOf(colour) {
	const value = parseInt(colour.trim().slice(1), 16);

	pixelBytes.set([value >> 16, value >> 8, value, 0xff]);
	return pixelWord[0];
}

/**
 * @param {number} column
 * @param {number} top
 * @param {number} bottom
 * @param {number} pixel
 */
export function fillColumn(column, top, bottom, pixel) {
	const { width, height, words } = pixels;
	const first = top < 0 ? 0 : top;
	const end = bottom > height ? height : bottom;

	for (let at = first * width + column; at < end * width; at += width)
		words[at] = pixel;
	if (first < pixels.top)
		pixels.top = first;
	if (end > pixels.bottom)
		pixels.bottom = end;
}

/** @param {CanvasRenderingContext2D} context */
export function layPixels(context) {
	const { image, width, top, bottom } = pixels;

	if (top >= bottom)
		return;
	pixelSheet.putImageData(image, 0, 0, 0, top, width, bottom - top);
	context.imageSmoothingEnabled = false;
	context.drawImage(pixelSheet.canvas, 0, top, width, bottom - top, 0, top, width, bottom - top);
}
