/* Splits a console's output into checked frames and lines of text. */
#ifndef READER_SOURCE_STREAM_DEFRAME_H
#define READER_SOURCE_STREAM_DEFRAME_H

#include "shared/wire.h"

#define CONSOLE_LINE_BYTES 1024u

/* Bytes put together from symbols of fewer bits. */
struct unspelled {
	uint32_t bits;
	uint32_t bit_count;
	size_t size; /* may pass the room */
	uint8_t bytes[TB_WIRE_FRAME_BYTES];
};

/* Starts zeroed, but for the first two. */
struct deframer {
	void (*text)(void *user, const char *line); /* may be NULL */
	void *user;

	const uint8_t *frame; /* the one just found, less its checksum */
	size_t frame_size;

	uint64_t damaged;
	uint64_t hollow; /* of those, binary frames of which no symbol arrived */

	bool open;	     /* inside a binary frame */
	uint64_t text_bytes; /* outside binary frames, so far */
	size_t line_used;
	char line[CONSOLE_LINE_BYTES + 1];
	struct unspelled binary;
	struct unspelled base64;
};

/* Moves `*at` on until a frame is whole, and returns true, or to `end`. */
bool deframe(struct deframer *deframer, const uint8_t **at, const uint8_t *end);

/* Passes on a line that has no end yet, but for what may be the start of a text frame. */
void deframe_flush_text(struct deframer *deframer);

/* There is no more: passes on the last line, and counts a frame that was cut off. */
void deframe_end(struct deframer *deframer);

#endif
