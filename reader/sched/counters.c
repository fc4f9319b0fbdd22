/* Widening counter readings, and telling where that cannot be done. */
#include "reader/sched/counters.h"

/*
 * Whether 32 bits may wrap unseen in `cycles`: at the TSC's pace, or at their own if it is faster.
 */
static bool may_wrap(const struct counter_pace *pace, uint64_t cycles)
{
	return cycles > UINT32_MAX ||
	       (pace->gain > pace->cycles && pace->cycles &&
		(double)cycles * (double)pace->gain > (double)UINT32_MAX * (double)pace->cycles);
}

uint64_t counter_step(struct counter_pace *pace, uint32_t from, uint32_t to, uint64_t cycles)
{
	uint32_t gain = to - from;

	/* A gain of 2^31 or more cannot be told from a fall. */
	if (gain > INT32_MAX || may_wrap(pace, cycles))
		return TB_UNKNOWN;
	pace->gain += gain;
	pace->cycles += cycles;
	return gain;
}

void counters_advance(struct counters *counters, const struct tb_record *record)
{
	uint32_t flags = record_counter_flags(record);
	uint32_t same = ~(flags ^ counters->last_flags);
	bool same_readers = (same & TB_ENTRY_COUNTER_SET) == TB_ENTRY_COUNTER_SET;
	uint64_t cycles = record->tsc - counters->last_tsc;

	for (unsigned int i = 0; i < 2; i++) {
		struct counter_pace *pace = &counters->pace[i];
		uint64_t gain = TB_UNKNOWN;

		if (!same_readers)
			*pace = (struct counter_pace){ 0 };
		else if (record->kind & same & TB_ENTRY_PMC(i))
			gain = counter_step(pace, counters->last[i], record->pmc[i], cycles);

		if (gain == TB_UNKNOWN)
			counters->now.breaks[i]++;
		else
			counters->now.total[i] += gain;
		counters->last[i] = record->pmc[i];
	}
	counters->last_flags = flags;
	counters->last_tsc = record->tsc;
}
