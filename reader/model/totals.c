/* Sums for each thread, CPU and interrupt. What is unknown is left out. */
#include "reader/model/totals.h"

#include <stdlib.h>

#include "reader/base/record.h"

static inline void add(struct sum *sum, uint64_t part)
{
	if (part != TB_UNKNOWN) {
		sum->total += part;
		sum->known = true;
	}
}

static inline void add_counters(struct totals *totals, struct counter_sums *sums, uint32_t set,
				const uint64_t pmc[2])
{
	if ((pmc[0] & pmc[1]) == TB_UNKNOWN)
		return;
	if (set != totals->counter_set) {
		totals->counter_set = set;
		totals->era++;
	}
	if (sums->era != totals->era)
		*sums = (struct counter_sums){ .era = totals->era };
	add(&sums->gain[0], pmc[0]);
	add(&sums->gain[1], pmc[1]);
}

uint64_t totals_counter(const struct totals *totals, const struct counter_sums *sums,
			unsigned int index)
{
	return sums->era == totals->era ? sum_value(sums->gain[index]) : TB_UNKNOWN;
}

static inline bool add_duration(struct histogram *durations, uint64_t *worst_at_ns, uint64_t ns,
				uint64_t at_ns)
{
	if (ns == TB_UNKNOWN)
		return true;
	/* Rows come as they complete, so of equals the earliest is not always the first. */
	if (ns >= durations->max &&
	    (ns > durations->max || !durations->count || at_ns < *worst_at_ns))
		*worst_at_ns = at_ns;
	return histogram_add(durations, ns);
}

static inline struct thread_totals *thread_of(struct totals *totals, const struct tb_thread *thread)
{
	struct thread_totals *sums = array_at(&totals->threads, thread->index);

	if (sums)
		sums->thread = thread;
	return sums;
}

static enum tb_next fail(struct totals *totals)
{
	totals->out_of_memory = true;
	return TB_STOP;
}

static inline bool wanted(const struct totals *totals, uint32_t cpu, uint64_t time_ns)
{
	return !totals->wants || totals->wants(totals->user, cpu, time_ns);
}

static inline uint32_t reason_of(uint32_t state)
{
	return state - TB_WAIT < WAIT_REASONS ? state - TB_WAIT : 0;
}

static inline void add_departure(struct thread_totals *prev, const struct tb_switch_data *row)
{
	if (!row->prev->id)
		prev->cpu = row->cpu;
	else if (state_is_wait(row->prev_state))
		prev->waits[reason_of(row->prev_state)]++;
	else if (row->prev_state == TB_PREEMPTED)
		prev->preemptions++;
	else if (row->prev_state == TB_YIELDED)
		prev->yields++;
}

static inline void add_share(struct totals *totals, struct thread_totals *thread, uint64_t from_ns,
			     uint64_t until_ns)
{
	from_ns = from_ns > totals->window_ns ? from_ns : totals->window_ns;
	if (totals->has_drops) {
		uint64_t end_ns = tb_trace_info(totals->trace)->common_until_ns;

		until_ns = until_ns < end_ns ? until_ns : end_ns;
	}
	if (from_ns <= until_ns) {
		add(&thread->common_ns, until_ns - from_ns);
		totals->common_ns += until_ns - from_ns;
	}
}

static inline void add_run(struct totals *totals, struct thread_totals *next,
			   struct cpu_totals *cpu, const struct tb_switch_data *row)
{
	if (row->run_ns == TB_UNKNOWN) {
		next->unknown_runs++;
		cpu->unknown_runs++;
		return;
	}

	add(&next->run_ns, row->run_ns);
	add(&next->irq_ns, row->irq_ns);
	add(row->next->id ? &cpu->busy_ns : &cpu->idle_ns, row->run_ns);
	add(row->next->id ? &cpu->idle_ns : &cpu->busy_ns, 0);
	add_counters(totals, &next->counters, row->counter_set, row->pmc);
	add_counters(totals, &cpu->counters, row->counter_set, row->pmc);
	add_share(totals, next, row->time_ns, row->time_ns + row->run_ns);
}

static enum tb_next on_switch(void *user, const void *event)
{
	const struct tb_switch_data *row = event;
	struct totals *totals = user;
	struct thread_totals *thread;
	struct cpu_totals *cpu;

	if (!wanted(totals, row->cpu, row->time_ns))
		return TB_CONTINUE;

	thread = thread_of(totals, row->prev);
	if (!thread)
		return fail(totals);
	add_departure(thread, row);

	thread = thread_of(totals, row->next);
	cpu = array_at(&totals->cpus, row->cpu);
	if (!thread || !cpu ||
	    !add_duration(&thread->ready_ns, &thread->worst_at_ns, row->ready_ns, row->time_ns))
		return fail(totals);

	thread->cpu = row->cpu;
	thread->switches++;
	cpu->switches++;
	if (state_is_wait(row->wait_state))
		add(&thread->wait_ns[reason_of(row->wait_state)], row->wait_ns);
	add_run(totals, thread, cpu, row);
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct totals *totals = user;

	if (gap->from_ns == TB_UNKNOWN && gap->cause != TB_GAP_CLEARED &&
	    gap->cause != TB_GAP_PAUSED && gap->until_ns > totals->window_ns)
		totals->window_ns = gap->until_ns;

	totals->has_drops |= gap->cause == TB_GAP_DROPPED && gap->until_ns == TB_UNKNOWN;

	/* With none so far, their class may have been off from the start. */
	if (gap->cause == TB_GAP_PAUSED && (gap->classes & TB_CLASS_IRQ) && !totals->irqs.count)
		for (size_t i = 0; i < totals->threads.count; i++)
			totals->threads.items[i].irq_ns.known = false;
	return TB_CONTINUE;
}

static enum tb_next on_ready(void *user, const void *event)
{
	const struct tb_ready_data *ready = event;
	struct totals *totals = user;
	struct thread_totals *thread;

	if (ready->effect == TB_READY_REDUNDANT || !wanted(totals, ready->cpu, ready->time_ns))
		return TB_CONTINUE;

	thread = thread_of(totals, ready->thread);
	if (!thread)
		return fail(totals);
	thread->wakeups++;
	return TB_CONTINUE;
}

static enum tb_next on_irq(void *user, const void *event)
{
	const struct tb_irq_data *data = event;
	struct totals *totals = user;
	struct irq_totals *irq;
	struct cpu_totals *cpu;

	if (!wanted(totals, data->cpu, data->time_ns))
		return TB_CONTINUE;

	irq = map_obtain(&totals->irqs, data->irq, sizeof(*irq));
	cpu = array_at(&totals->cpus, data->cpu);
	if (!irq || !cpu ||
	    !add_duration(&irq->self_ns, &irq->worst_at_ns, data->self_ns, data->time_ns))
		return fail(totals);

	irq->irq = data->irq;
	irq->count++;
	irq->unfinished += !data->has_exit;
	add(&irq->total_ns, data->total_ns);
	add_counters(totals, &irq->counters, data->counter_set, data->pmc);
	cpu->interrupts++;
	add(&cpu->irq_ns, data->self_ns);
	return TB_CONTINUE;
}

int totals_attach(struct totals *totals, struct tb_trace *trace, struct tb_error *error)
{
	struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = totals, .event = on_switch, .gap = on_gap
	};
	int status = tb_trace_consume(trace, TB_STREAM_SWITCH_DATA, &consumer, error);

	totals->trace = trace;
	totals->irqs.hot = true;
	consumer.gap = NULL;
	consumer.event = on_ready;
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_READY_DATA, &consumer, error);
	consumer.event = on_irq;
	return status ? status : tb_trace_consume(trace, TB_STREAM_IRQ_DATA, &consumer, error);
}

void totals_mark(struct totals *totals)
{
	totals->marked_ns = totals->common_ns;
	for (size_t i = 0; i < totals->threads.count; i++)
		totals->threads.items[i].marked_ns = totals->threads.items[i].common_ns.total;
}

static void free_irq(void *value)
{
	struct irq_totals *irq = value;

	histogram_free(&irq->self_ns);
	free(irq);
}

void totals_free(struct totals *totals)
{
	for (size_t i = 0; i < totals->threads.count; i++)
		histogram_free(&totals->threads.items[i].ready_ns);
	free(totals->threads.items);
	free(totals->cpus.items);
	map_free(&totals->irqs, free_irq);
}
