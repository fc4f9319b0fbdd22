/*
 * An RTT up channel, as a sink for the stream.
 *
 * The target stores bytes and then the write offset; the probe loads them and then stores the read
 * offset. The ring is empty when the two are equal, so one byte always stays free. The probe is
 * another bus master, so the fences are needed on a system with one CPU too.
 */
#include <tbuf/rtt.h>

#include "../state.h"

#define ID_BYTES 16u
#define MODE_MASK 3u
#define MODE_TRIM 1u		/* the target writes as much as fits */
#define MODE_BLOCK 2u		/* the target waits for room; a probe may set it */
#define MOST_CHANNELS 255	/* a greater count is not a control block's */
#define LARGEST_RING (1u << 31) /* so that no sum of offsets overflows */
#define PATIENCE_SHIFT 1	/* the sink waits for 2^1 seconds */
#define GUESSED_HZ (1u << 28)	/* for a TSC of unknown rate */

struct tb_rtt_channel {
	const char *name;
	uint8_t *ring;
	uint32_t size;
	uint32_t write;
	uint32_t read;
	uint32_t flags;
};

/* The up channels follow it, and then the down channels. */
struct tb_rtt_block {
	uint8_t id[ID_BYTES];
	int32_t up_count;
	int32_t down_count;
};

struct tb_rtt_state {
	struct tb_rtt_block own_block;
	struct tb_rtt_channel own_channel;

	volatile struct tb_rtt_block *block;
	volatile struct tb_rtt_channel *channel; /* NULL until one is claimed */
	uint8_t *ring;
	uint32_t size;
	uint32_t clock;	 /* the TSC when the sink last had no room */
	uint64_t waited; /* ticks of the TSC since it last had some */
} __attribute__((may_alias));

_Static_assert(sizeof(struct tb_rtt_state) <= sizeof(struct tb_rtt), "the state fits");

/* The application's control block, at address 0 if it has none. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern struct tb_rtt_foreign_block _SEGGER_RTT __attribute__((weak));

/* The id is stored backwards, or a probe that searches the memory for it could find this copy. */
static TB_UNTRACED uint8_t rtt_id_byte(unsigned int index)
{
	static const char backwards[] = "TTR REGGES";
	unsigned int length = sizeof(backwards) - 1;

	return index < length ? (uint8_t)backwards[length - 1 - index] : 0;
}

static TB_UNTRACED bool rtt_is_initialised(const volatile struct tb_rtt_block *block)
{
	for (unsigned int i = 0; rtt_id_byte(i); i++)
		if (block->id[i] != rtt_id_byte(i))
			return false;
	return block->up_count > 0 && block->up_count <= MOST_CHANNELS;
}

/* A probe takes a channel that has a size for ready, so that comes last. */
static TB_UNTRACED void rtt_open_channel(struct tb_rtt_state *r,
					 volatile struct tb_rtt_channel *channel)
{
	channel->size = 0;
	channel->ring = r->ring;
	channel->name = "tbuf";
	channel->write = 0;
	channel->read = 0;
	channel->flags = MODE_TRIM;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	channel->size = r->size;
	r->channel = channel;
}

/* The id's first byte comes last, so that a probe finds the block whole or not at all. */
static TB_UNTRACED int rtt_make_block(struct tb_rtt_state *r)
{
	r->block->up_count = 1;
	r->block->down_count = 0;
	rtt_open_channel(r, &r->own_channel);
	for (unsigned int i = ID_BYTES; i--;) {
		__atomic_thread_fence(__ATOMIC_RELEASE);
		r->block->id[i] = rtt_id_byte(i);
	}
	return 0;
}

/*
 * Takes the channel that has our ring from before a warm reset, or else the last free one, since
 * applications number theirs from the first. Channel 0 is the console's even while it is unused.
 */
static TB_UNTRACED int rtt_claim_channel(struct tb_rtt_state *r)
{
	volatile struct tb_rtt_channel *channels = (volatile void *)(r->block + 1);
	int chosen = TB_ERR_NO_ROOM;

	r->channel = NULL;
	if (r->block == &r->own_block)
		return rtt_make_block(r);
	if (!rtt_is_initialised(r->block))
		return TB_ERR_NO_BUFFER;

	for (int i = r->block->up_count - 1; i > 0; i--)
		if (channels[i].ring == r->ring || (!channels[i].ring && chosen < 0))
			chosen = i;
	if (chosen > 0)
		rtt_open_channel(r, &channels[chosen]);
	return chosen;
}

TB_UNTRACED int tb_rtt_start_in(struct tb_rtt *rtt, void *control_block, void *ring, size_t bytes)
{
	struct tb_rtt_state *r = (struct tb_rtt_state *)(void *)rtt;

	r->block = NULL;
	if (!ring || bytes < 2 || bytes > LARGEST_RING)
		return TB_ERR_ARGUMENT;

	r->block = control_block ? control_block : &r->own_block;
	r->ring = ring;
	r->size = (uint32_t)bytes;
	r->waited = 0;
	return rtt_claim_channel(r);
}

TB_UNTRACED int tb_rtt_start(struct tb_rtt *rtt, void *ring, size_t bytes)
{
	return tb_rtt_start_in(rtt, &_SEGGER_RTT, ring, bytes);
}

/* The application may initialise its block again, or give our channel another ring. */
static TB_UNTRACED bool rtt_has_channel(struct tb_rtt_state *r)
{
	if (r->channel && r->channel->ring == r->ring && r->channel->size == r->size)
		return true;
	return rtt_claim_channel(r) >= 0;
}

/* Others can write both offsets, so neither is trusted to lie inside the ring. */
static TB_UNTRACED size_t rtt_put(struct tb_rtt_state *r, const uint8_t *bytes, size_t size)
{
	volatile uint8_t *ring = r->ring;
	uint32_t end = r->size;
	uint32_t write = r->channel->write;
	uint32_t read = r->channel->read;
	uint32_t room = (read > write ? read : read + end) - write - 1;
	size_t taken = size < room ? size : room;

	if (write >= end || read >= end) {
		rtt_open_channel(r, r->channel);
		return 0;
	}

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	for (const uint8_t *last = bytes + taken; bytes != last; bytes++) {
		ring[write] = *bytes;
		if (++write == end)
			write = 0;
	}
	__atomic_thread_fence(__ATOMIC_RELEASE);
	r->channel->write = write;
	return taken;
}

/*
 * Counts the time since the last call that found no room. A call counts for one tick at least, so
 * that the wait ends under a clock that has stopped. So does a step of over a second, which is what
 * a clock that needs its interrupt makes when it wraps in a panic handler.
 */
static TB_UNTRACED bool rtt_probe_is_absent(struct tb_rtt_state *r)
{
	const struct tb_header *header = tb_buffer();
	uint64_t hz = header && header->tsc_hz ? header->tsc_hz : GUESSED_HZ;
	uint32_t mask = header && header->tsc_bits < 32 ? (1u << header->tsc_bits) - 1 : ~0u;
	uint32_t now = (uint32_t)tb_port_tsc();
	uint32_t passed = (now - r->clock) & mask;

	r->clock = now;
	r->waited += r->waited && passed && passed <= hz ? passed : 1;
	return r->waited > hz << PATIENCE_SHIFT;
}

TB_UNTRACED size_t tb_rtt_sink(void *rtt, const uint8_t *bytes, size_t size)
{
	struct tb_rtt_state *r = rtt;
	size_t taken;

	if (!r->block)
		return size;

	taken = rtt_has_channel(r) ? rtt_put(r, bytes, size) : 0;
	if (taken || (r->channel && (r->channel->flags & MODE_MASK) == MODE_BLOCK)) {
		r->waited = 0;
		return taken;
	}
	return rtt_probe_is_absent(r) ? size : 0;
}
