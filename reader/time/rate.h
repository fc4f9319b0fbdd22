/* What the first entries of a trace say of its TSC, measured against its kernel clock. */
#ifndef READER_TIME_RATE_H
#define READER_TIME_RATE_H

#include "reader/event/payload.h"
#include "reader/source/queues.h"

struct rate_survey {
	uint64_t entries;
	bool tsc_moves;
	bool kclock_moves;
	bool idles; /* some CPU was idle between two entries */
	bool has_switches;
	bool loses_ticks;    /* the kernel clock falls behind the stated rate by missing ticks */
	uint64_t first_hz;   /* from the earliest TB_EV_CLOCK_CHANGE, or 0 */
	uint64_t steady_hz;  /* while the CPUs were busy, if several stretches agree on it; or 0 */
	uint64_t overall_hz; /* over all the entries, if they span enough ticks; or 0 */
	uint64_t unwrapped_hz; /* the same, less the silences in which the TSC may have wrapped */
};

/* Looks at the raw records in the queues, up to the first change of rate. */
void rate_survey(const struct feed *feed, struct rate_survey *survey);

/* The kernel clock's step between two readings. 0 if it went back, as a cached copy may. */
static inline uint32_t kclock_step(const struct tb_header *header, uint32_t from, uint32_t to)
{
	uint32_t mask = UINT32_MAX >> (32 - header->kclock_bits);
	uint32_t back = (from - to) & mask;

	return back <= mask / 16 && back <= header->kclock_hz ? 0 : (to - from) & mask;
}

/* From this many ticks on, a step of the kernel clock cannot be told from a shorter one. */
static inline uint32_t kclock_reach(const struct tb_header *header)
{
	uint32_t mask = UINT32_MAX >> (32 - header->kclock_bits);

	return mask - mask / 16;
}

/* Whether the port found its TSC stopped, and started it again just before this entry. */
static inline bool is_restart(const struct tb_record *record)
{
	return record_type(record) == TB_EV_CLOCK_CHANGE &&
	       TB_KIND_DETAIL(record->kind) == TB_CLOCK_RESTARTED;
}

#define EACH_RECORD(queue, record)                                                       \
	for (const struct batch *batch_ = (queue)->first; batch_; batch_ = batch_->next) \
		for (const struct tb_record *(record) = batch_->records;                 \
		     (record) < batch_->records + batch_->count; (record)++)

static inline bool is_raw_entry(const struct tb_record *record)
{
	return !(record->flags & TB_RECORD_NO_TSC);
}

/* Whether a CPU may sleep after this entry. */
static inline bool leaves_idle(const struct tb_record *record)
{
	uint32_t type = record_type(record);

	/* Who runs after it, chosen with no branch on the type, which cannot be predicted. */
	if (tb_is_switch(type) ? record_thread(record) : record->ctx)
		return false;
	return tb_is_switch(type) || type == TB_EV_IRQ_EXIT || !(record->kind & TB_ENTRY_IN_IRQ);
}

#endif
