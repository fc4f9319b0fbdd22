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

#ifdef __cplusplus
extern "C" {
#endif

/* Lines of printable ASCII, about a sixth longer, for a console that mangles anything else. */
#define TB_STREAM_TEXT 0x1u

/* Room that the caller provides. What it holds is private, and its size may differ by release. */

struct tb_streamer {
	unsigned char bytes_[sizeof(void *) > 4 ? 1728 : 1120] __attribute__((aligned(8)));
};

struct tb_stream_cursor {
	uint64_t next_;	   /* the first slot not sent */
	uint32_t dropped_; /* as last sent */
	uint32_t stalled_; /* 0, or one more than the tick at which `next_` was found unfinished */
	uint32_t site_changes_; /* the encoder's count, plus one, when the sites were last sent */
	uint32_t block_;	/* the history's block that holds `next_` */
	uint32_t sent_;		/* the bytes of its records that were sent */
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
