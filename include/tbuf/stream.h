/*
 * Sends the buffer down a serial line, or anything else that carries bytes.
 *
 * A streamer belongs to one context at a time, such as the idle loop or a low-priority task. It
 * takes no lock and never holds a writer up. In discard mode it is the drain that frees the rings,
 * so there can be only one. A program that calls none of this links none of it.
 */
#ifndef TBUF_STREAM_H
#define TBUF_STREAM_H

#include "tbuf.h"
#include "wire.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Lines of printable ASCII, about a sixth longer, for a console that mangles anything else. */
#define TB_STREAM_TEXT 0x1u

/* The members of these three are private. */

struct tb_stream_cursor {
	uint64_t next;	  /* the first slot not sent */
	uint32_t dropped; /* as last sent */
	uint32_t stalled; /* 0, or one more than the tick at which `next` was found unfinished */
};

struct tb_stream_frame {
	struct tb_wire_model model;
	uint32_t size; /* may pass the room, and then the bytes beyond it were not stored */
	uint8_t bytes[TB_WIRE_FRAME_BYTES];
};

struct tb_streamer {
	size_t (*sink)(void *user, const uint8_t *bytes, size_t size);
	void *user;
	struct tb_stream_cursor *cursors;
	uint32_t cpus;
	uint32_t flags;

	uint32_t generation; /* of the buffer that is being sent */
	uint32_t tag;
	uint64_t sequence;

	uint32_t clock; /* as last read */
	uint32_t elapsed;
	uint32_t ticks;

	uint32_t step;	/* how far the round has come */
	uint32_t index; /* the name, string offset or CPU within that step */
	uint32_t part;	/* how much of that string has been sent */
	uint32_t round; /* what is known of this round */
	uint32_t round_tick;
	uint32_t idle_rounds;
	uint64_t end; /* that CPU's head when its turn came */

	uint32_t header_digest;
	uint32_t names_digest;
	uint32_t names_stored; /* when that was taken */
	uint32_t strings_sent;
	uint32_t described_tick;
	uint32_t description_bytes;
	uint32_t slot_bytes; /* since the description */

	uint32_t position; /* of the frame's next symbol, with its opening and closing */
	uint8_t offered;
	uint8_t taken;
	uint8_t symbols[62];
	struct tb_stream_frame frame;
};

/*
 * Sets `streamer` up, with a cursor for each of the buffer's `cpus`; both stay the caller's. The
 * sink returns how many of the bytes it took, which may be none. `flags` is 0 or TB_STREAM_TEXT.
 * The buffer may be started later, or again; each start is a new boot to the reader.
 */
void tb_stream_start(struct tb_streamer *streamer, struct tb_stream_cursor *cursors, uint32_t cpus,
		     size_t (*sink)(void *user, const uint8_t *bytes, size_t size), void *user,
		     uint32_t flags);

/*
 * Sends what is due, up to a frame, and never waits. Entries gather for up to 1/32 s, so that
 * frames are full. Returns 1 if there is more to send now, 0 if the caller may sleep for a tick,
 * TB_ERR_NO_BUFFER, or TB_ERR_NO_ROOM if the buffer has more CPUs than there are cursors.
 */
int tb_stream_poll(struct tb_streamer *streamer);

/*
 * Sends all that is written and not yet sent, calling the sink until it has taken everything. It
 * needs no interrupt and no clock. Returns 0, or fails as tb_stream_poll() does.
 */
int tb_stream_flush(struct tb_streamer *streamer);

/*
 * For a panic handler: as tb_stream_flush(), but sends the whole buffer, whatever was sent before.
 * It may interrupt a call with the same streamer, provided that call never resumes.
 */
int tb_stream_dump(struct tb_streamer *streamer);

#ifdef __cplusplus
}
#endif

#endif
