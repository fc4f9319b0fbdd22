/* What a struct tb_streamer holds. */
#ifndef TB_STREAM_STATE_H
#define TB_STREAM_STATE_H

#include <tbuf/stream.h>

#include "stream_encode.h"

struct tb_stream_state {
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

TB_STATIC_ASSERT_(sizeof(struct tb_stream_state) <= sizeof(struct tb_streamer));

TB_INLINE struct tb_stream_state *tb_stream_state_of(struct tb_streamer *streamer)
{
	return (struct tb_stream_state *)(void *)streamer;
}

#endif
