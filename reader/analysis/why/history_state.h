/* What history.c, which writes the history, shares with history_query.c. */
#ifndef READER_ANALYSIS_WHY_HISTORY_STATE_H
#define READER_ANALYSIS_WHY_HISTORY_STATE_H

#include "reader/analysis/why/history.h"

static const struct departure no_departure = { .time_ns = TB_UNKNOWN,
					       .object = TB_UNKNOWN,
					       .ip = TB_UNKNOWN,
					       .state = TB_UNKNOWN_STATE,
					       .priority = TB_UNKNOWN_PRIORITY };

static const struct wakeup no_wakeup = { .irq = TB_UNKNOWN, .ip = TB_UNKNOWN, .cpu = TB_ALL_CPUS };

/* history_calls.c: a thread has left its CPU; an entry; a thread has been woken; a gap; a sweep. */
void history_note_departure(struct history *history, const struct tb_thread *thread);
void history_note_call(struct history *history, const struct tb_record *record);
void history_note_awaited(struct history *history, const struct tb_thread *thread);
void history_calls_gap(struct history *history, const struct tb_gap *gap);
void history_pin_awaited(struct history *history);

static inline struct thread_past *past_of(const struct history *history,
					  const struct tb_thread *thread)
{
	return &history->threads.items[thread->index];
}

static inline uint64_t latest_occupant(const struct history *history, uint32_t cpu)
{
	return cpu < history->cpus.count ? history->cpus.items[cpu].occupant : NO_LINK;
}

static inline void leave_out_boot(const struct history *history, struct dispatch *dispatch)
{
	uint64_t runnable_ns = history_runnable_ns(history, dispatch->ready_ns, dispatch->in_ns);

	dispatch->at_start = runnable_ns != dispatch->ready_ns;
	dispatch->ready_ns = runnable_ns;
}

#endif
