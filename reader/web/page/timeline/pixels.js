// A lane's thin columns, as pixels. A busy lane has so many that a call to the canvas for each is too slow.

const pixelSheet = new OffscreenCanvas(1, 1);

/** @typedef {{image: ImageData, width: number, words: Uint32Array, isUsed: boolean}} Pixels */

/**
 * @param {number} width
 * @param {number} height
 * @returns {Pixels}
 */
export function clearPixels(width, height) {
	const image = new ImageData(Math.ceil(width) + 2, height);

	return { image, width: image.width, words: new Uint32Array(image.data.buffer), isUsed: false };
}

/** @param {string} colour As #rrggbb. */
export function pixelOf(colour) {
	const value = parseInt(colour.trim().slice(1), 16);

	return new Uint32Array(Uint8Array.of(value >> 16, value >> 8, value, 0xff).buffer)[0];
}

/**
 * @param {Pixels} pixels
 * @param {number} column
 * @param {number} top
 * @param {number} bottom
 * @param {number} pixel
 */
export function fillColumn(pixels, column, top, bottom, pixel) {
	const { width, words } = pixels;

	for (let row = top; row < bottom; row++)
		words[row * width + column] = pixel;
	pixels.isUsed = true;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pixels} pixels
 * @param {number} top
 */
export function layPixels(context, { image, isUsed }, top) {
	if (!isUsed)
		return;

	const { width, height } = image;

	if (pixelSheet.width < width || pixelSheet.height < height)
		Object.assign(pixelSheet, { width, height });
	pixelSheet.getContext('2d')?.putImageData(image, 0, 0);
	context.imageSmoothingEnabled = false;
	context.drawImage(pixelSheet, 0, 0, width, height, 0, top, width, height);
}
