/*
 * A buffer with a history, and a mirror of each slot as its writer left it in the ring. The mirror
 * owes nothing to the codec, so it is the truth that a trace is held to.
 */
#ifndef HISTORY_FIXTURE_H
#define HISTORY_FIXTURE_H

#include <stdlib.h>
#include <string.h>

#include "port/fake.h"
#include "reader/trace/trace.h"
#include "shared/history.h"
#include "unit.h"

void tb_pack_if_due(void); /* of runtime/history.h */

#define MIRROR_CPUS 3
#define MIRROR_SLOTS 100000
#define RING_SLOTS 32

static struct {
	struct tb_entry slots[MIRROR_SLOTS];
	uint32_t count;
} mirrors[MIRROR_CPUS];

static inline const char *start_mirrored_with(struct tb_config config, uint32_t blocks,
					      uint32_t sites)
{
	for (int cpu = 0; cpu < MIRROR_CPUS; cpu++)
		mirrors[cpu].count = 0;
	return fake_start_history(config, blocks, sites);
}

static inline const char *start_mirrored(uint32_t cpus, uint32_t blocks, uint32_t sites)
{
	return start_mirrored_with(fake_config(cpus, RING_SLOTS), blocks, sites);
}

/* Takes in what the present CPU has written, which is less than a ring. */
static inline void mirror(void)
{
	while (mirrors[fake.cpu].count < fake_ring(fake.cpu)->head.wide) {
		uint32_t number = mirrors[fake.cpu].count++;

		mirrors[fake.cpu].slots[number] = *fake_slot(fake.cpu, number);
	}
}

#define MIRRORED(call)    \
	do {              \
		call;     \
		mirror(); \
	} while (0)

/*
 * Writes a slot as it is given, but for its number and its seal, and packs as its writer would. The
 * tracing calls cannot give an IP of 32 bits here, which the packer has a path of its own for.
 */
static inline void write_raw(struct tb_entry slot)
{
	struct tb_ring *ring = fake_ring(fake.cpu);

	slot.number = (uint32_t)ring->head.wide++;
	slot.seal = tb_seal64(ring->salt, &slot) | (slot.seal & TB_SEAL_HIDDEN);
	*fake_slot(fake.cpu, slot.number) = slot;
	mirror();
	if (TB_KIND_TYPE(slot.kind) != TB_EV_IRQ_ENTER)
		tb_pack_if_due();
}

static inline struct tb_history *history_of(uint32_t cpu)
{
	char *start = (char *)tb_buffer() + tb_buffer()->string_offset + tb_buffer()->string_bytes;

	return (struct tb_history *)(start + cpu * fake.history.bytes);
}

static inline struct tb_block_head *block_at(uint32_t cpu, uint32_t index)
{
	struct tb_history *history = history_of(cpu);

	return (struct tb_block_head *)((char *)history + tb_history_blocks_offset(history) +
					index * history->block_bytes);
}

/* Of CPU 0, once its history has wrapped. */
static inline struct tb_block_head *oldest_block(void)
{
	return block_at(0, (history_of(0)->newest + 1) % history_of(0)->block_count);
}

static inline int64_t read_counter(uintptr_t scale)
{
	return fake.tsc % 11 ? (int64_t)(fake.tsc * scale) : -1;
}

static inline void tick(uint64_t period, uint64_t length)
{
	fake.tsc += period - length;
	MIRRORED(tb_irq_enter(15));
	fake.kclock++;
	fake.tsc += length;
	MIRRORED(tb_irq_exit(15));
}

static inline void write_one_randomly(uint64_t *seed, uint64_t high)
{
	static const struct tb_counter counter = { "c", read_counter, NULL, 7 };
	uintptr_t id = high + 0x20000000 + 64 * random_below(seed, 9);
	uint64_t any = random_next(seed) >> random_below(seed, 64);

	switch (random_below(seed, 16)) {
	case 0 ... 3:
		tb_switch(fake.context[fake.cpu], (int)(fake.context[fake.cpu] / 64 % 5),
			  any % 2 ? TB_WAIT : TB_PREEMPTED, id,
			  (int)(id / 64 % 5) - (any % 9 == 0));
		break;
	case 4 ... 5:
		tb_ready(id);
		break;
	case 6:
		tb_ipc_send(id, any);
		break;
	case 7:
		tb_lock_release(any); /* ids that never come again */
		break;
	case 8:
		tb_event(1, any, -(int)(any % 9));
		break;
	case 9:
		tb_event(2, any, 1, 2.5, id, ~any, 0, 0, any * any);
		break;
	case 10:
		TB_LOG("%s",
		       &"a line that is long enough for several slots of the ring, or not"[any %
											   60]);
		break;
	case 11:
		tb_value("level", (double)any);
		break;
	case 12:
		for (uint64_t left = any % 7; left; left--)
			tick(5000 + (any % 3 ? 0 : random_below(seed, 40)), 90);
		break;
	case 13:
		if (any % 8 == 0)
			tb_set_counter(any / 8 % 2, any / 16 % 3 ? NULL : &counter);
		break;
	case 14:
		tb_set_context(id);
		break;
	default:
		fake.kclock += (uint32_t)any % 3;
	}
	mirror();
}

/* The second slot of an allocation. Now and then its size is huge, or it has more words. */
static inline void write_narrow_size(uint64_t *seed)
{
	uint64_t any = random_next(seed) >> random_below(seed, 64);
	struct tb_entry slot = { .kind = TB_KIND(TB_EV_ALLOC | TB_ENTRY_CONTINUES, 6),
				 .tsc = random_below(seed, 4) ? any % 70000 : any,
				 .kclock = fake.kclock };
	uint64_t *const words[] = { &slot.ip, &slot.ctx, &slot.payload[0], &slot.payload[1] };
	uint64_t other = random_below(seed, 24);

	if (other < COUNT_OF(words))
		*words[other] = any;
	write_raw(slot);
}

/* What a kernel of 32 bits writes, with each word now and then other than it usually is. */
static inline void write_narrow_one(uint64_t *seed)
{
	static const uint32_t kinds[] = { TB_EV_SWITCH,	   TB_KIND(TB_EV_HANDOFF, TB_WAIT),
					  TB_EV_READY,	   TB_EV_IPC_SEND,
					  TB_EV_IRQ_ENTER, TB_EV_IRQ_EXIT,
					  TB_EV_FREE,	   TB_EV_ALLOC | TB_ENTRY_MORE };
	uint32_t call = (uint32_t)random_below(seed, COUNT_OF(kinds));
	uint64_t any = random_next(seed) >> random_below(seed, 64);
	struct tb_entry slot = { .kind = kinds[call],
				 .ip = 0x8000100 + 16 * call,
				 .ctx = fake.context[fake.cpu],
				 .payload = { 0x20000000 + 64 * random_below(seed, 4) } };

	switch (random_below(seed, 40)) {
	case 0 ... 7:
		slot.payload[1] = any % 2 ? any % 300 : any;
		break;
	case 8:
		slot.payload[0] |= any << 32;
		break;
	case 9:
		slot.ctx = (uint32_t)any;
		break;
	case 10:
		slot.pmc[any % 2] = (uint32_t)any;
		break;
	case 11:
		slot.seal = TB_SEAL_HIDDEN;
		break;
	case 12 ... 16:
		fake.kclock += any % 4 ? 1 : 2;
		break;
	}
	slot.tsc = fake.tsc;
	slot.kclock = fake.kclock;
	if (tb_is_switch(slot.kind))
		fake.context[fake.cpu] = slot.payload[0];
	write_raw(slot);
	if (slot.kind & TB_ENTRY_MORE)
		write_narrow_size(seed);
}

/* Every kind of entry. Some seeds have ids of 64 bits, and some are of 32 bits throughout. */
static inline void write_randomly(uint64_t seed, uint32_t cpus, uint32_t calls)
{
	uint64_t high = seed % 4 == 3 ? 0xffff800000000000 : 0;
	bool narrow = seed / 4 % 2;

	while (calls--) {
		fake_at((unsigned int)random_below(&seed, cpus),
			fake.tsc +
				random_below(&seed, 2ull << random_below(&seed, 32)) /
					(calls % 16 ? 65536 : 1) +
				random_below(&seed, 3000));
		if (narrow)
			write_narrow_one(&seed);
		else
			write_one_randomly(&seed, high);
	}
}

struct comparison {
	uint64_t delivered; /* slots */
	uint64_t lost;
	uint64_t lost_by[TB_GAP_PAUSED + 1];
	uint64_t gaps;
	uint64_t implied;
	uint64_t first_delivered;
	uint64_t place[MIRROR_CPUS]; /* how many slots of each are accounted for */
	bool warned;
};

static inline enum tb_next compare_entry(void *user, const struct tb_record *record)
{
	struct comparison *found = user;
	const struct tb_entry *slot;

	if (record->flags & TB_RECORD_IMPLIED) {
		found->implied++;
		return TB_CONTINUE;
	}
	assert_int_equal(record->number, found->place[record->cpu]);
	assert_true(record->number + record->slots <= mirrors[record->cpu].count);
	slot = &mirrors[record->cpu].slots[record->number];

	assert_int_equal(record->kind, slot->kind & ~TB_ENTRY_MORE);
	assert_int_equal(record->tsc, slot->tsc);
	assert_int_equal(record->ip, slot->ip);
	assert_int_equal(record->ctx, slot->ctx);
	assert_int_equal(record->kclock, slot->kclock);
	assert_memory_equal(record->pmc, slot->pmc, sizeof(slot->pmc));
	assert_memory_equal(record->words, slot->payload, sizeof(slot->payload));
	assert_int_equal(!(record->flags & TB_RECORD_HIDDEN), !(slot->seal & TB_SEAL_HIDDEN));
	for (uint32_t i = 1; i < record->slots; i++)
		assert_memory_equal(record->words + TB_FIRST_WORDS + (i - 1) * TB_MORE_WORDS,
				    &slot[i].tsc, 8 * TB_KIND_DETAIL(slot[i].kind));

	if (!found->delivered)
		found->first_delivered = record->number;
	found->delivered += record->slots;
	found->place[record->cpu] += record->slots;
	return TB_CONTINUE;
}

static inline enum tb_next compare_gap(void *user, const struct tb_gap *gap)
{
	struct comparison *found = user;

	if (gap->count == TB_UNKNOWN || gap->cause == TB_GAP_PAUSED)
		return TB_CONTINUE;
	found->lost_by[gap->cause] += gap->count;
	if (gap->cause == TB_GAP_DROPPED)
		return TB_CONTINUE;
	found->gaps++;
	found->lost += gap->count;
	found->place[gap->cpu == TB_ALL_CPUS ? 0 : gap->cpu] += gap->count;
	return TB_CONTINUE;
}

static inline enum tb_next compare_event(void *user, const void *event)
{
	return compare_entry(user, event);
}

static inline struct tb_trace *open_compared(const char *path, uint32_t flags,
					     struct comparison *found)
{
	struct tb_open_options options = { .size = sizeof(options), .flags = flags };
	struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = found, .event = compare_event, .gap = compare_gap
	};
	struct tb_trace *trace;
	struct tb_error error;

	*found = (struct comparison){ 0 };
	if (tb_trace_open(path, &options, &trace, &error) ||
	    tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, &error))
		fail_msg("%s", error.message);
	return trace;
}

/*
 * Each entry must be the mirror's, and each slot that was written delivered or lost in its place.
 */
static inline struct comparison compare_trace(const char *path)
{
	struct comparison found;
	struct tb_trace *trace = open_compared(path, 0, &found);
	const char *warning;

	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	for (size_t i = 0; (warning = tb_trace_warning(trace, i)); i++)
		found.warned |= strstr(warning, "history") != NULL;
	tb_trace_close(trace);
	for (int cpu = 0; cpu < MIRROR_CPUS; cpu++)
		assert_int_equal(found.place[cpu], mirrors[cpu].count);
	return found;
}

#endif
