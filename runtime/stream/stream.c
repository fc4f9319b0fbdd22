/*
 * What the stream sends, and when.
 *
 * It goes in rounds. A round sends the header and the tables if they have changed or are due again,
 * and then each CPU's slots up to where its head stood when its turn came. One begins at each tick
 * of 1/32 s, or sooner if a ring is filling or a history has a full block. The streamer reads slots
 * and blocks as any reader does, by copy and check, so a writer never knows of it.
 */
#include "round.h"

#define TICK_SHIFT 5	       /* a second has 2^5 ticks */
#define GUESSED_HZ (1u << 26)  /* for a TSC of unknown rate, with no kernel clock */
#define BATCH_SLOTS 256u       /* this many, or a quarter of the ring, need not wait for a tick */
#define DESCRIBE_TICKS 32u     /* the description comes round each second, */
#define DESCRIBE_SHARE_SHIFT 4 /* if that keeps it to a sixteenth of a busy line, */
#define DESCRIBE_LATEST 128u   /* and in any case after four */

TB_UNTRACED void tb_stream_start(struct tb_streamer *streamer, struct tb_stream_cursor *cursors,
				 uint32_t cpus,
				 size_t (*sink)(void *user, const uint8_t *bytes, size_t size),
				 void *user, uint32_t flags)
{
	struct tb_stream_state *s = tb_stream_state_of(streamer);

	s->sink = sink;
	s->user = user;
	s->cursors = cursors;
	s->cpus = cpus;
	s->text = flags & TB_STREAM_TEXT;
	s->generation = 0;
}

/* Goes back to each ring's beginning, and gives up the frame that is on its way. */
static TB_UNTRACED void rewind_stream(struct tb_stream_state *s)
{
	for (uint32_t cpu = 0; cpu < tb_state.cpus; cpu++) {
		/* Volatile, or the compiler would call memset. */
		volatile struct tb_stream_cursor *cursor = &s->cursors[cpu];

		cursor->next_ = 0;
		cursor->dropped_ = 0;
		cursor->stalled_ = 0;
		cursor->block_ = 0;
	}
	tb_stream_choose_sites(s, !tb_history_of(0));
	s->step = STEP_WAIT;
	s->frame.size = 0;
	s->offered = 0;
	s->taken = 0;
}

/* Follows the buffer in use. A board's boot identity may repeat, so the tag takes the TSC too. */
static TB_UNTRACED int attach(struct tb_stream_state *s)
{
	if (!tb_buffer())
		return TB_ERR_NO_BUFFER;
	if (tb_state.cpus > s->cpus)
		return TB_ERR_NO_ROOM;
	if (s->generation == tb_state.generation)
		return 0;

	rewind_stream(s);
	s->frames_digest = tb_seal_step32_(tb_table_salt(), tb_port_tsc());
	for (uint32_t i = 0; i < TB_WIRE_FIRST_TAG_BYTES; i++)
		s->tag[i] = (uint8_t)(s->frames_digest >> 8 * i);
	s->sequence = 0;
	s->clock = 0;
	s->elapsed = 0;
	s->ticks = 0;
	s->round_tick = 0;
	s->generation = tb_state.generation;
	return 0;
}

TB_UNTRACED void tb_stream_begin_frame(struct tb_stream_state *s, uint32_t type)
{
	tb_encode_begin(&s->frame,
			s->step == STEP_NEW_SITES ? TB_FRAME_BLOCK_AT : TB_WIRE_FRAME_BYTES, type,
			s->sequence, s->tag);
	s->position = 0;
}

TB_UNTRACED void tb_stream_end_frame(struct tb_stream_state *s, uint32_t flags)
{
	uint32_t check = tb_encode_end(&s->frame, flags | (s->round & TB_WIRE_AGAIN));
	uint32_t tag_bytes = tb_wire_tag_bytes(s->sequence);

	/* The tag's next byte follows the digest until a frame has carried it. */
	s->frames_digest = tb_block_check(s->frames_digest, check + (uint32_t)tb_port_tsc());
	if (tag_bytes < TB_WIRE_MAX_TAG_BYTES)
		s->tag[tag_bytes] = (uint8_t)(s->frames_digest * TB_SEAL_K32_ >> 24);
	s->sequence++;

	if (s->step <= STEP_OLD_SITES && (s->round & ROUND_DESCRIBES))
		s->description_bytes += s->frame.size;
	else
		s->slot_bytes += s->frame.size;
}

/* A port may keep a copy of the kernel clock, and renew it only when asked. */
static TB_UNTRACED uint32_t fresh_kclock(void)
{
	if (tb_port_stale(tb_port_tsc()))
		tb_port_refresh();
	return tb_port_kclock();
}

/* Counts at most one tick a call, which keeps the waits long enough after a stretch of no calls. */
static TB_UNTRACED void keep_time(struct tb_stream_state *s)
{
	const struct tb_header *header = tb_state.header;
	bool coarse = header->kclock_hz;
	uint32_t now = coarse ? fresh_kclock() : (uint32_t)tb_port_tsc();
	uint32_t bits = coarse ? header->kclock_bits : header->tsc_bits;
	uint64_t hz = coarse ? header->kclock_hz : header->tsc_hz ? header->tsc_hz : GUESSED_HZ;
	uint32_t passed = (now - s->clock) & (bits < 32 ? (1u << bits) - 1 : ~0u);

	s->clock = now;
	if ((uint64_t)s->elapsed + passed > hz >> TICK_SHIFT) {
		s->elapsed = 0;
		s->ticks++;
	} else {
		s->elapsed += passed;
	}
}

/* Whether some CPU has enough waiting to fill a frame. */
static TB_UNTRACED bool has_batch(const struct tb_stream_state *s)
{
	uint32_t batch = tb_state.mask / 4 < BATCH_SLOTS ? tb_state.mask / 4 : BATCH_SLOTS;

	for (uint32_t cpu = 0; cpu < tb_state.cpus; cpu++) {
		const struct tb_stream_cursor *cursor = &s->cursors[cpu];

		if (tb_history_of(cpu) ? tb_stream_backlog(cpu, cursor) > 0
				       : !cursor->stalled_ && tb_ring_head(tb_ring_of(cpu)) >
								      cursor->next_ + batch)
			return true;
	}
	return false;
}

static TB_UNTRACED bool description_is_due(const struct tb_stream_state *s)
{
	uint32_t age = s->ticks - s->described_tick;

	return age >= DESCRIBE_LATEST ||
	       (age >= DESCRIBE_TICKS &&
		(s->idle_rounds >= SETTLING_ROUNDS ||
		 s->slot_bytes >> DESCRIBE_SHARE_SHIFT >= s->description_bytes));
}

/* A name that was logged in a ring travels there, and calls for no new description. */
static TB_UNTRACED uint32_t digest_names(void)
{
	const struct tb_entry *record = tb_name_table();
	uint32_t digest = 0;

	for (uint32_t left = tb_state.name_count; left; left--, record++)
		if (tb_arch_load_acquire(&record->number) > TB_CLAIM_BUSY &&
		    !(tb_arch_load(&record->kind) & TB_NAME_LOGGED))
			digest += tb_arch_load(&record->seal);
	return digest;
}

static TB_UNTRACED void begin_round(struct tb_stream_state *s, uint32_t round)
{
	const struct tb_header *header = tb_state.header;
	uint32_t state = tb_seal_step32_(tb_arch_load(&header->control), header->tsc_hz);
	uint32_t stored = tb_arch_load_acquire(&header->names_stored);
	uint32_t names =
		s->sequence && stored == s->names_stored ? s->names_digest : digest_names();

	state = tb_seal_step32_(state, tb_arch_load(&header->counter_set));
	if (!s->sequence || names != s->names_digest || description_is_due(s))
		round |= ROUND_DESCRIBES;
	if (round & ROUND_DESCRIBES) {
		round &= ~(ROUND_EARLY | ROUND_PARTIAL);
		tb_stream_forget_sites(s);
		s->described_tick = s->ticks;
		s->description_bytes = 0;
		s->slot_bytes = 0;
		s->idle_rounds = 0;
	} else if (s->idle_rounds < SETTLING_ROUNDS) {
		s->idle_rounds++;
	}

	go_to(s, (round & ROUND_DESCRIBES) || state != s->header_digest ? STEP_HEADER : STEP_TURN);
	s->round = (uint16_t)round;
	s->round_tick = s->ticks;
	s->header_digest = state;
	s->names_digest = names;
	s->names_stored = stored;
}

static TB_UNTRACED void send_strings(struct tb_stream_state *s)
{
	if (!tb_stream_send_strings(s))
		go_to(s, STEP_TURN);
}

/* Builds the round's next frame. Returns false if it has no more. */
static TB_UNTRACED bool next_frame(struct tb_stream_state *s)
{
	/* Not a switch or a chain of tests, for which a Cortex-M0 would call libgcc. */
	static void (*const steps[])(struct tb_stream_state *) = {
		[STEP_HEADER] = tb_stream_send_header,	 [STEP_NAMES] = tb_stream_send_names,
		[STEP_STRINGS] = send_strings,		 [STEP_TURN] = tb_stream_take_turn,
		[STEP_OLD_SITES] = tb_stream_send_sites, [STEP_TAKE] = tb_stream_take_block,
		[STEP_NEW_SITES] = tb_stream_send_sites, [STEP_BLOCK] = tb_stream_send_block,
		[STEP_CLOSE] = tb_stream_send_close,
	};

	s->frame.size = 0;
	while (!s->frame.size && s->step != STEP_WAIT)
		steps[s->step](s);
	return s->frame.size;
}

/* Returns true once the sink has taken all of the frame. */
static TB_UNTRACED bool offer(struct tb_stream_state *s)
{
	for (;;) {
		size_t left = (size_t)(s->offered - s->taken);
		size_t taken = left ? s->sink(s->user, s->symbols + s->taken, left) : 0;

		if (taken < left) {
			s->taken += (uint8_t)taken;
			return false;
		}

		s->taken = 0;
		s->offered = (uint8_t)tb_spell(&s->frame, s->text, &s->position, s->symbols,
					       sizeof(s->symbols));
		if (!s->offered)
			return true;
	}
}

TB_UNTRACED int tb_stream_poll(struct tb_streamer *streamer)
{
	struct tb_stream_state *s = tb_stream_state_of(streamer);
	int error = attach(s);

	if (error)
		return error;

	keep_time(s);
	if (!offer(s))
		return 1;
	if (s->step == STEP_WAIT && (!s->sequence || s->ticks != s->round_tick))
		begin_round(s, 0);
	else if (s->step == STEP_WAIT && has_batch(s))
		begin_round(s, tb_history_of(0) ? ROUND_EARLY | ROUND_PARTIAL : 0);
	return next_frame(s) &&
	       (!offer(s) || s->step != STEP_WAIT || (tb_history_of(0) && has_batch(s)));
}

static TB_UNTRACED void finish_round(struct tb_stream_state *s)
{
	do
		while (!offer(s))
			continue;
	while (next_frame(s));
}

TB_UNTRACED int tb_stream_flush(struct tb_streamer *streamer)
{
	struct tb_stream_state *s = tb_stream_state_of(streamer);
	int error = attach(s);

	if (error)
		return error;

	finish_round(s);
	begin_round(s, ROUND_HURRIED | ROUND_DESCRIBES);
	finish_round(s);
	return 0;
}

TB_UNTRACED int tb_stream_dump(struct tb_streamer *streamer)
{
	struct tb_stream_state *s = tb_stream_state_of(streamer);
	int error = attach(s);

	if (error)
		return error;

	rewind_stream(s);
	begin_round(s, ROUND_HURRIED | ROUND_DESCRIBES | TB_WIRE_AGAIN);
	finish_round(s);
	return 0;
}
