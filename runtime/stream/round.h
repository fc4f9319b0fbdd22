/* The streamer's state, and the steps of a round. Each builds at most one frame. */
#ifndef TB_STREAM_ROUND_H
#define TB_STREAM_ROUND_H

#include <tbuf/stream.h>

#include "../history.h"
#include "../ring.h"
#include "frame.h"

/* A small target cannot spare the RAM for a full table. A word has a bit for each. */
#define TB_STREAM_OWN_SITES (sizeof(uintptr_t) > 4 ? TB_MAX_SITES : 27u)
#define TB_STREAM_DIGESTS 128u /* a power of two */

/* What is sent in front of the block that waits in the frame. */
struct tb_stream_lead {
	uint64_t number; /* of its first slot that was not cleared */
	uint64_t lost;	 /* the slots just before that, << TB_LOSS_BITS, and the cause */
	uint32_t offset; /* its records before this one have been sent */
	bool closing;	 /* the CPU's turn ends with it */
};

struct tb_stream_state {
	size_t (*sink)(void *user, const uint8_t *bytes, size_t size);
	void *user;
	struct tb_stream_cursor *cursors;
	uint32_t cpus;

	uint32_t generation; /* of the buffer that is being sent */
	uint32_t frames_digest;
	uint64_t sequence;
	uint8_t tag[TB_WIRE_MAX_TAG_BYTES];
	bool text;
	bool encodes; /* slots that no history holds, with its own sites */

	uint32_t clock; /* as last read */
	uint32_t elapsed;
	uint32_t ticks;

	uint32_t round_tick;
	uint8_t step; /* how far the round has come */
	uint8_t idle_rounds;
	uint16_t round; /* what is known of this round */
	uint32_t index; /* the name, string offset or CPU within that step */
	uint32_t part;	/* how much of that string, or of the table of sites, has been sent */
	uint64_t end;	/* that CPU's head when its turn came */

	uint32_t header_digest;
	uint32_t names_digest;
	uint32_t names_stored; /* when that was taken */
	uint32_t strings_sent;
	uint32_t described_tick;
	uint32_t description_bytes;
	uint32_t slot_bytes; /* since the description */

	uint32_t position; /* of the frame's next symbol, with its opening and closing */

	union {
		uint32_t digests[TB_STREAM_DIGESTS]; /* of a history's sites as last sent, or 0 */
		struct {
			uintptr_t unsent_sites;
			struct tb_site sites[TB_STREAM_OWN_SITES];
			struct tb_encoder encoder;
		};
	};
	struct tb_stream_lead lead;

	uint8_t offered;
	uint8_t taken;
	uint8_t symbols[54];
	struct tb_stream_frame frame;
};

TB_STATIC_ASSERT_(sizeof(struct tb_stream_state) <= sizeof(struct tb_streamer));

TB_INLINE struct tb_stream_state *tb_stream_state_of(struct tb_streamer *streamer)
{
	return (struct tb_stream_state *)(void *)streamer;
}

#define SETTLING_ROUNDS 2u /* the reader's merge needs an empty round after a busy one */

enum step {
	STEP_WAIT,
	STEP_HEADER,
	STEP_NAMES,
	STEP_STRINGS,
	STEP_TURN,
	STEP_OLD_SITES, /* while the whole frame is free for them */
	STEP_TAKE,
	STEP_NEW_SITES,
	STEP_BLOCK,
	STEP_CLOSE,
};

/* tb_stream_state.round, beside TB_WIRE_AGAIN. */
#define ROUND_DESCRIBES 0x100u
#define ROUND_HURRIED 0x200u /* a flush or a dump */
#define ROUND_PARTIAL 0x400u /* it leaves behind a slot that was written before it began */
#define ROUND_EARLY 0x800u   /* it sends only the full blocks of a history */

void tb_stream_send_header(struct tb_stream_state *s);
void tb_stream_send_names(struct tb_stream_state *s);
void tb_stream_take_turn(struct tb_stream_state *s);
void tb_stream_send_sites(struct tb_stream_state *s);
void tb_stream_take_block(struct tb_stream_state *s);
void tb_stream_send_block(struct tb_stream_state *s);
void tb_stream_send_close(struct tb_stream_state *s);

/* Sends strings that have not been sent, in any step. Returns false if there were none. */
bool tb_stream_send_strings(struct tb_stream_state *s);

/* Has all sites sent again before their next use, and each open block from its start. */
void tb_stream_forget_sites(struct tb_stream_state *s);

/* Changes between the streamer's own table of sites, emptied, and those of the histories. */
void tb_stream_choose_sites(struct tb_stream_state *s, bool own);

#ifdef TB_PORT_HISTORY

/*
 * Copies to the frame the block of the present CPU's history that holds the cursor, or else the
 * next that there is, and moves the cursor past it. Returns false if there is none.
 */
bool tb_stream_copy_block(struct tb_stream_state *s, struct tb_stream_cursor *cursor);

/* How many slots lie between a cursor and the block that its CPU's history is filling. */
uint32_t tb_stream_backlog(uint32_t cpu, const struct tb_stream_cursor *cursor);

TB_INLINE const struct tb_encoder *tb_stream_encoder(const struct tb_stream_state *s)
{
	return s->encodes ? &s->encoder : &tb_packers[s->index].encoder;
}

#else

#define tb_stream_copy_block(s, cursor) false
#define tb_stream_backlog(cpu, cursor) 0u
#define tb_stream_encoder(s) (&(s)->encoder)

#endif

void tb_stream_begin_frame(struct tb_stream_state *s, uint32_t type);
void tb_stream_end_frame(struct tb_stream_state *s, uint32_t flags);

TB_INLINE void go_to(struct tb_stream_state *s, enum step step)
{
	s->step = (uint8_t)step;
	s->index = 0;
	s->part = 0;
}

#endif
