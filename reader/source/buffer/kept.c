/*
 * The table of shared/kept.h is dated by its anchor: an entry that it has taken in whole, and at
 * which its clock stood as it does now. A record that is older than the anchor held there, however
 * far the packer had got with later entries when it was halted. The model takes those from the
 * trace.
 */
#include "reader/source/buffer/kept.h"

#include <string.h>

#include "reader/base/number.h"
#include "reader/source/queues.h"

/* The table is never further ahead of the count of packed slots, which is stored once a batch. */
#define MOST_AHEAD 64u
#define MOST_SLOTS (1 + (TB_MAX_WORDS - TB_FIRST_WORDS) / TB_MORE_WORDS)
#define FINE_TICKS                                                                     \
	2 /* the TSC refines an age if it agrees with the kernel clock to within these \
	   */

struct kept_age {
	uint64_t ns;
	uint64_t cycles;
};

struct kept_anchor {
	uint64_t number;
	struct tb_entry entry;
	uint64_t coarse; /* its tb_coarse_clock(), below the count of wraps */
};

static uint32_t word_at(const struct region *region, const char *bytes, size_t offset)
{
	uint32_t word;

	memcpy(&word, bytes + offset, sizeof(word));
	return region_word(region, word);
}

static uint64_t id_at(const struct region *region, const char *bytes, size_t index)
{
	size_t offset = sizeof(struct tb_kept_record) + index * region->header.word_size;
	uint64_t first = word_at(region, bytes, offset);
	uint64_t second;

	if (region->header.word_size == sizeof(uint32_t))
		return first;
	second = word_at(region, bytes, offset + sizeof(uint32_t));
	return region->big_endian ? first << 32 | second : second << 32 | first;
}

#define HEAD_MEMBER(name) word_at(region, table, offsetof(struct tb_kept, name))
#define RECORD_MEMBER(name) word_at(region, record, offsetof(struct tb_kept_record, name))

/* Moves back from a continuation to its entry's first slot. */
static bool read_anchor(struct history_copy *history, struct kept_anchor *anchor)
{
	for (uint32_t i = 0; i < MOST_SLOTS; i++, anchor->number--) {
		if (history_next(history, anchor->number) != anchor->number ||
		    history_read(history, anchor->number, &anchor->entry, 1).slots != 1)
			return false;
		if (!(anchor->entry.kind & TB_ENTRY_CONTINUES))
			return true;
	}
	return false;
}

static bool find_anchor(const struct region *region, struct history_copy *history,
			const char *table, uint64_t head, struct kept_anchor *anchor)
{
	uint32_t packed = history_head(history)->packed;
	uint32_t last =
		HEAD_MEMBER(number) - packed < MOST_AHEAD ? HEAD_MEMBER(number) : packed - 1;
	int32_t behind = (int32_t)((uint32_t)head - 1 - last);
	uint32_t clock, step;

	/* A target that runs on has packed more since its head was read. */
	if (!head || (behind < 0 && !region->memory->live))
		return false;
	anchor->number = head - 1 - (uint64_t)(behind < 0 ? 0 : behind);
	if (!read_anchor(history, anchor))
		return false;

	/* If the clock has wrapped between the two, the count of wraps may be either one's. */
	clock = tb_coarse_clock(&region->header, anchor->entry.kclock, anchor->entry.tsc);
	step = HEAD_MEMBER(clock) - clock;
	anchor->coarse = (uint64_t)HEAD_MEMBER(wraps) << 32 | clock;
	if (behind < 0)
		return clock <= HEAD_MEMBER(clock) && step <= UINT32_MAX / 4;
	return clock >= HEAD_MEMBER(clock) && -step <= UINT32_MAX - UINT32_MAX / 4;
}

/* `cycles` is the age by the TSC, but for its wraps. A TSC that stops in sleep is not used. */
static struct kept_age age_by_kclock(const struct tb_header *header, uint64_t ticks,
				     uint32_t cycles)
{
	double tick_ns = (double)NS_PER_S / header->kclock_hz;
	double ns = (double)ticks * tick_ns;
	double cycle_ns = header->tsc_hz ? (double)NS_PER_S / (double)header->tsc_hz : 0;
	double turn_ns =
		(double)(1ull << (header->tsc_bits < 32 ? header->tsc_bits : 32)) * cycle_ns;
	double fine_ns = cycles * cycle_ns;

	if (ns >= (double)INT64_MAX / 4)
		return (struct kept_age){ 0 };
	/* A TSC that wraps within a nanosecond is damage, and its wraps would overflow. */
	if (turn_ns >= 1 && ns > fine_ns)
		fine_ns += (double)(uint64_t)((ns - fine_ns) / turn_ns + 0.5) * turn_ns;
	if (fine_ns > ns - FINE_TICKS * tick_ns && fine_ns < ns + FINE_TICKS * tick_ns &&
	    turn_ns > 0)
		ns = fine_ns;
	return (struct kept_age){ .ns = (uint64_t)(ns + 0.5) };
}

/* All zeros unless the record is older than the anchor. */
static struct kept_age age_of(const struct tb_header *header, const struct kept_anchor *anchor,
			      uint64_t coarse, uint32_t tsc)
{
	uint32_t bits = header->kclock_hz ? header->kclock_bits : header->tsc_bits;
	uint64_t steps = (anchor->coarse - coarse) >> (-bits & 31);
	uint32_t mask = header->tsc_bits < 32 ? (1u << header->tsc_bits) - 1 : UINT32_MAX;
	uint64_t cycles = (steps << 32) + (uint32_t)anchor->entry.tsc - tsc;

	if (coarse > anchor->coarse)
		return (struct kept_age){ 0 };
	if (header->kclock_hz)
		return age_by_kclock(header, steps, (uint32_t)cycles & mask);
	if (bits <= 32)
		return (struct kept_age){ .cycles = steps };
	return (struct kept_age){ .cycles = (int64_t)cycles > 0 ? cycles : 0 };
}

/* False if it says nothing, or is damaged. */
static bool read_record(const struct region *region, const char *record, struct meta *meta,
			uint64_t words[PRIOR_WORDS])
{
	uint32_t tag = RECORD_MEMBER(tag) & ~TB_KEPT_CHECK_MASK;

	words[PRIOR_ID] = id_at(region, record, 0);
	words[PRIOR_OTHER] = id_at(region, record, 1);
	words[PRIOR_TAG] = tag;
	if (RECORD_MEMBER(tag) <= TB_KEPT_RELEASED)
		return false;
	if ((RECORD_MEMBER(tag) ^ tag) == tb_kept_check(tag, RECORD_MEMBER(wraps),
							RECORD_MEMBER(clock), RECORD_MEMBER(tsc),
							words[PRIOR_ID], words[PRIOR_OTHER]))
		return true;
	if (!region->memory->live)
		meta_warn(meta, "a record of the history's table of threads and locks is damaged");
	return false;
}

/* Times count from the TSC's last wrap before the trace, and a state may be older than that. */
static void make_time_for(struct feed *feed, const struct kept_anchor *anchor, struct kept_age age)
{
	const struct tb_header *header = &feed->meta->header;
	uint64_t tsc = anchor->entry.tsc & UINT64_MAX >> (-header->tsc_bits & 63);

	if (age.cycles > tsc)
		feed->lead_cycles = age.cycles > feed->lead_cycles ? age.cycles : feed->lead_cycles;
	if (!header->tsc_hz || (double)age.ns * (double)header->tsc_hz > (double)tsc * NS_PER_S)
		feed->lead_ns = age.ns > feed->lead_ns ? age.ns : feed->lead_ns;
}

void kept_open(struct kept_states *kept, const struct region *region, struct history_copy *history,
	       uint64_t head, struct feed *feed)
{
	const struct tb_header *header = &region->header;
	size_t step = TB_KEPT_RECORD_BYTES(header->word_size);
	size_t bytes = 0;
	const char *table = history_kept(history, &bytes);
	struct kept_anchor anchor;

	/* A trace that has its first slot needs no table. */
	if (header->cpus != 1 || !table || bytes < TB_KEPT_HEAD_BYTES(header->word_size) ||
	    !history_next(history, 0) || !find_anchor(region, history, table, head, &anchor))
		return;
	kept->anchor = anchor.number;

	for (size_t at = TB_KEPT_HEAD_BYTES(header->word_size); at + step <= bytes; at += step) {
		const char *record = table + at;
		struct kept_age age =
			age_of(header, &anchor,
			       (uint64_t)RECORD_MEMBER(wraps) << 32 | RECORD_MEMBER(clock),
			       RECORD_MEMBER(tsc));
		struct kept_state state = {
			{ [PRIOR_AGE_NS] = age.ns, [PRIOR_AGE_CYCLES] = age.cycles }
		};
		struct kept_state *added;

		if (!read_record(region, record, feed->meta, state.words) || !(age.ns | age.cycles))
			continue;
		added = array_push(&kept->states);
		if (added)
			*added = state;
		feed->meta->out_of_memory |= !added;
		make_time_for(feed, &anchor, age);
	}
}

static void push_state(struct feed *feed, struct queue *queue, const struct kept_state *state)
{
	uint64_t *words;
	struct tb_record *record = queue_push(feed, queue, PRIOR_WORDS, &words);

	if (!record)
		return;
	record->kind = RECORD_PRIOR_STATE;
	record->flags = TB_RECORD_IMPLIED | RECORD_IMPORTED | TB_RECORD_NO_CTX;
	memcpy(words, state->words, sizeof(state->words));
}

uint64_t kept_feed(struct kept_states *kept, struct feed *feed, uint64_t next)
{
	struct queue *queue;

	if (!kept->states.count)
		return UINT64_MAX;
	if (next <= kept->anchor)
		return kept->anchor + 1 - next;

	/* The anchor may be a long entry, or may have been lost or cleared after all. */
	queue = feed_queue(feed, 0);
	if (queue && queue->assembly.slots)
		return 1;
	for (size_t i = 0; queue && queue->has_entries && !queue->in_gap && i < kept->states.count;
	     i++)
		push_state(feed, queue, &kept->states.items[i]);
	kept->states.count = 0;
	return UINT64_MAX;
}
