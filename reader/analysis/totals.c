/*
 * Sums for each thread, CPU and interrupt. Time is clipped to the window; an event counts where it
 * happens.
 */
#include "reader/analysis/totals.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"
#include "reader/event/branch.h"
#include "reader/event/record.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"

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
		*sums = (struct counter_sums){ .era = totals->era, .split = sums->split };
	sum_add(&sums->gain[0], pmc[0]);
	sum_add(&sums->gain[1], pmc[1]);
}

uint64_t totals_counter(const struct totals *totals, const struct counter_sums *sums,
			unsigned int index)
{
	return sums->era == totals->era && !sums->split ? sum_value(sums->gain[index]) : TB_UNKNOWN;
}

uint64_t totals_irq_ns(const struct totals *totals, const struct thread_totals *thread)
{
	/* A trace with no interrupt in it does not show that there were none. */
	bool known = totals->irqs.count && thread->run_ns.known &&
		     (thread->irq_epoch == totals->irq_epoch || !thread->run_ns.total);

	return known ? thread->irq_ns : TB_UNKNOWN;
}

static ALWAYS_INLINE struct thread_totals *sums_of(struct totals *totals, bool plain,
						   const struct tb_thread *thread)
{
	struct thread_totals *sums = plain ? &totals->threads.items[thread->index]
					   : must(array_at(&totals->threads, thread->index));

	sums->thread = thread;
	return sums;
}

static ALWAYS_INLINE struct cpu_totals *cpu_of(struct totals *totals, bool plain, uint32_t cpu)
{
	return plain ? &totals->cpus.items[cpu] : must(array_at(&totals->cpus, cpu));
}

static inline bool has_thread(const struct totals *totals, const struct tb_thread *thread)
{
	return thread->index < totals->threads.count;
}

static inline bool has_cpu(const struct totals *totals, uint32_t cpu)
{
	return cpu < totals->cpus.count;
}

static void find_unclipped(struct totals *totals)
{
	const struct selection *selection = totals->selection;
	bool selects = selection && (selection->cpus.count || selection_is_timed(selection));

	totals->unclipped_from_ns = !totals->has_window || selects || totals->has_drops
					    ? UINT64_MAX
					    : totals->common.from_ns;
}

/* --since and --until count from the first event, so the window is known only once there is one. */
static NEVER_INLINE void settle_window(struct totals *totals)
{
	uint64_t first_ns = tb_trace_info(totals->trace)->first_ns;

	if (totals->selection)
		totals->window =
			(struct time_range){ selection_since(totals->selection, first_ns),
					     selection_until(totals->selection, first_ns) };
	totals->common.from_ns = later(totals->common.from_ns, totals->window.from_ns);
	totals->common.until_ns = totals->window.until_ns;
	totals->has_window = true;
	find_unclipped(totals);
}

/*
 * Nearly every slice counts whole, on a clock that is not in doubt, in sums that exist already.
 * Each handler is compiled a second time for those, with `plain` constant, so that its tests of the
 * window fall away.
 */
#define HANDLER(name, add_slice, type, from_ns, has_sums)                                 \
	static NEVER_INLINE void name##_clipped(struct totals *totals, const type *slice) \
	{                                                                                 \
		add_slice(totals, false, slice);                                          \
	}                                                                                 \
                                                                                          \
	static enum tb_next name(void *user, const void *event)                           \
	{                                                                                 \
		struct totals *totals = user;                                             \
		const type *slice = event;                                                \
                                                                                          \
		if (slice->from_ns > totals->unclipped_from_ns &&                         \
		    !(totals->meta->timeless | totals->meta->doubt_count) && (has_sums))  \
			add_slice(totals, true, slice);                                   \
		else                                                                      \
			name##_clipped(totals, slice);                                    \
		return TB_CONTINUE;                                                       \
	}

static ALWAYS_INLINE bool wants_cpu(const struct totals *totals, bool plain, uint32_t cpu)
{
	return plain || !totals->selection || selection_has_cpu(totals->selection, cpu);
}

static ALWAYS_INLINE bool in_window(const struct totals *totals, bool plain, uint64_t time_ns)
{
	return plain || (time_ns >= totals->window.from_ns && time_ns <= totals->window.until_ns);
}

/* Whether a slice touches the window. */
static ALWAYS_INLINE bool meets_window(struct totals *totals, bool plain, uint64_t from_ns,
				       uint64_t until_ns)
{
	if (plain)
		return true;
	if (!totals->has_window)
		settle_window(totals);
	return until_ns >= totals->window.from_ns && from_ns <= totals->window.until_ns;
}

/* For a duration that is unknown: whether that is only because the clocks are too coarse for it. */
static NEVER_INLINE bool is_too_short(const struct totals *totals, uint64_t from_ns,
				      uint32_t from_cpu, uint64_t until_ns, uint32_t until_cpu)
{
	return time_error_ns(totals->meta, from_ns, from_cpu, until_ns, until_cpu) != TB_UNKNOWN;
}

/* How much of a slice lies in `range`. Unknown if none does, or if the clock does not tell. */
static ALWAYS_INLINE uint64_t overlap_ns(const struct totals *totals, bool plain,
					 const struct time_range *range, uint64_t from_ns,
					 uint64_t until_ns)
{
	uint64_t ns;

	if (plain)
		return until_ns - from_ns;
	from_ns = later(from_ns, range->from_ns);
	until_ns = earlier(until_ns, range->until_ns);
	if (from_ns > until_ns)
		return TB_UNKNOWN;

	/* Slices that are too short for a coarse clock still add up, as samples do. */
	ns = elapsed_ns(totals->meta, from_ns, until_ns);
	return ns == TB_UNKNOWN && is_too_short(totals, from_ns, 0, until_ns, 0)
		       ? until_ns - from_ns
		       : ns;
}

static ALWAYS_INLINE uint64_t common_part_ns(struct totals *totals, bool plain, uint64_t from_ns,
					     uint64_t until_ns)
{
	if (!plain && totals->has_drops)
		until_ns = earlier(until_ns, tb_trace_info(totals->trace)->common_until_ns);
	return overlap_ns(totals, plain, &totals->common, from_ns, until_ns);
}

static inline uint32_t reason_of(uint32_t state)
{
	return state - TB_WAIT < WAIT_REASONS ? state - TB_WAIT : 0;
}

static inline void add_departure(struct thread_totals *thread, uint32_t state)
{
	if (state_is_wait(state))
		thread->waits[reason_of(state)]++;
	else if (state == TB_PREEMPTED)
		thread->preemptions++;
	else if (state == TB_YIELDED)
		thread->yields++;
	else if (state == TB_STATE_NOT_LOGGED)
		thread->unexplained++;
}

static ALWAYS_INLINE void add_run_counters(struct totals *totals, bool plain,
					   struct thread_totals *thread, struct cpu_totals *cpu,
					   const struct run_slice *run)
{
	if (in_window(totals, plain, run->from_ns) && in_window(totals, plain, run->until_ns)) {
		add_counters(totals, &thread->counters, run->counter_set, run->pmc);
		add_counters(totals, &cpu->counters, run->counter_set, run->pmc);
	} else {
		thread->counters.split = true;
		cpu->counters.split = true;
	}
}

static ALWAYS_INLINE void add_run_time(struct totals *totals, bool plain,
				       struct thread_totals *thread, struct cpu_totals *cpu,
				       const struct run_slice *run)
{
	uint64_t ns = overlap_ns(totals, plain, &totals->window, run->from_ns, run->until_ns);
	bool whole = run->begin_seen && run->end_seen;

	if ((!whole && (ns || run->begin_seen)) || ns == TB_UNKNOWN) {
		thread->unknown_runs++;
		cpu->unknown_runs++;
	}
	if (ns == TB_UNKNOWN || (!ns && (!whole || run->from_ns != run->until_ns)))
		return;

	sum_add(&thread->run_ns, ns);
	if (run->irqs_seen)
		thread->irq_epoch = totals->irq_epoch;
	cpu->has_runs = true;
	sum_add(&cpu->known_ns, ns);
	cpu->idle_ns += run->thread->id ? 0 : ns;
	if ((run->pmc[0] & run->pmc[1]) != TB_UNKNOWN)
		add_run_counters(totals, plain, thread, cpu, run);

	ns = common_part_ns(totals, plain, run->from_ns, run->until_ns);
	if (ns != TB_UNKNOWN) {
		thread->has_share = true;
		thread->share.run_ns += ns;
		totals->share.run_ns += ns;
	}
}

/* A migration counts where its run begins, wherever the run before it was. */
static inline void note_cpu(struct thread_totals *thread, const struct run_slice *run, bool counts)
{
	thread->moves += counts && thread->seen_on != run->cpu + 1;
	thread->seen_on = run->cpu + 1;
}

static ALWAYS_INLINE void add_run(struct totals *totals, bool plain, const struct run_slice *run)
{
	struct thread_totals *thread;
	struct cpu_totals *cpu;

	if (!plain) {
		thread = must(array_at(&totals->threads, run->thread->index));
		note_cpu(thread, run,
			 !thread->seen_on ||
				 (meets_window(totals, false, run->from_ns, run->from_ns) &&
				  wants_cpu(totals, false, run->cpu)));
	}
	if (!meets_window(totals, plain, run->from_ns, run->until_ns) ||
	    !wants_cpu(totals, plain, run->cpu))
		return;
	thread = sums_of(totals, plain, run->thread);
	cpu = cpu_of(totals, plain, run->cpu);

	note_cpu(thread, run, true);
	if (run->begin_seen && in_window(totals, plain, run->from_ns)) {
		thread->switches++;
		cpu->switches++;
	}
	if (run->thread->id && in_window(totals, plain, run->until_ns))
		add_departure(thread, run->end_state);
	add_run_time(totals, plain, thread, cpu, run);
}

HANDLER(on_run, add_run, struct run_slice, from_ns,
	has_thread(totals, slice->thread) && has_cpu(totals, slice->cpu))

/* A ready time counts whole where it ends. One that outlasts the window is unfinished there. */
static ALWAYS_INLINE void add_ready_time(struct totals *totals, bool plain,
					 struct thread_totals *thread,
					 const struct wait_slice *wait)
{
	uint64_t until_ns =
		plain ? wait->until_ns : earlier(wait->until_ns, totals->window.until_ns);
	uint64_t ns = plain ? until_ns - wait->from_ns
			    : elapsed_across_ns(totals->meta, wait->from_ns, wait->from_cpu,
						until_ns, wait->cpu);

	if (wait->end_seen && until_ns == wait->until_ns) {
		if (!plain && ns == TB_UNKNOWN &&
		    is_too_short(totals, wait->from_ns, wait->from_cpu, until_ns, wait->cpu))
			thread->ready.lacks_shortest = true;
		spread_add(&thread->ready, ns, until_ns);
	} else {
		spread_add_unfinished(&thread->ready, ns, until_ns);
	}
}

static ALWAYS_INLINE void add_wait(struct totals *totals, bool plain, const struct wait_slice *wait)
{
	struct thread_totals *thread;
	bool woken;
	bool wanted;
	uint64_t ns;

	if (!meets_window(totals, plain, wait->from_ns, wait->until_ns) ||
	    (!wait->ready && !state_is_wait(wait->reason)))
		return;
	woken = wait->woken_on != TB_ALL_CPUS && in_window(totals, plain, wait->from_ns) &&
		wants_cpu(totals, plain, wait->woken_on);
	wanted = wants_cpu(totals, plain, wait->cpu);
	if (!woken && !wanted)
		return;

	thread = sums_of(totals, plain, wait->thread);
	thread->wakeups += woken;
	if (!wanted)
		return;

	/* If it is seen not to run, a run time of 0 is known. */
	ns = overlap_ns(totals, plain, &totals->window, wait->from_ns, wait->until_ns);
	if (!thread->run_ns.known && ns && ns != TB_UNKNOWN)
		thread->run_ns.known = thread->has_share = true;

	if (wait->ready)
		add_ready_time(totals, plain, thread, wait);
	else if (ns || wait->end_seen)
		sum_add(&thread->wait_ns[reason_of(wait->reason)], ns);
}

HANDLER(on_wait, add_wait, struct wait_slice, from_ns, has_thread(totals, slice->thread))

static inline struct irq_totals *irq_of(struct totals *totals, uint64_t number)
{
	struct irq_totals *irq = must(map_obtain(&totals->irqs, number, sizeof(*irq)));

	irq->irq = number;
	return irq;
}

static NEVER_INLINE void add_unfinished_irq(struct totals *totals, struct irq_totals *irq,
					    struct cpu_totals *cpu, const struct irq_slice *slice)
{
	bool entered = slice->entered_ns != TB_UNKNOWN;
	uint64_t from_ns = entered ? slice->entered_ns : slice->until_ns - slice->at_least_ns;

	if (!meets_window(totals, false, from_ns, slice->until_ns))
		return;
	if (entered && in_window(totals, false, from_ns)) {
		irq->count++;
		irq->unfinished++;
		cpu->interrupts++;
	}
	if (elapsed_ns(totals->meta, from_ns, slice->until_ns) != TB_UNKNOWN)
		spread_add_unfinished(&irq->own, slice->at_least_ns, from_ns);
	sum_add(&irq->total_ns,
		overlap_ns(totals, false, &totals->window, from_ns, slice->until_ns));
}

static ALWAYS_INLINE void add_irq_slice(struct totals *totals, bool plain,
					const struct irq_slice *slice)
{
	bool unfinished = slice->at_least_ns != TB_UNKNOWN;
	uint64_t from_ns = unfinished ? earlier(slice->entered_ns, slice->from_ns) : slice->from_ns;
	struct thread_totals *thread;
	struct irq_totals *irq;
	struct cpu_totals *cpu;
	uint64_t ns;

	if (!meets_window(totals, plain, from_ns, slice->until_ns) ||
	    !wants_cpu(totals, plain, slice->cpu))
		return;
	irq = irq_of(totals, slice->irq);
	cpu = cpu_of(totals, plain, slice->cpu);
	thread = slice->thread ? sums_of(totals, plain, slice->thread) : NULL;
	if (unfinished)
		add_unfinished_irq(totals, irq, cpu, slice);

	ns = overlap_ns(totals, plain, &totals->window, slice->from_ns, slice->until_ns);
	if (ns == TB_UNKNOWN)
		return;
	sum_add(&irq->self_ns, ns);
	sum_add(&cpu->irq_ns, ns);
	if (thread) {
		thread->irq_ns += ns;
		thread->irq_epoch = totals->irq_epoch;
		cpu->idle_irq_ns += slice->thread->id ? 0 : ns;
	} else if (ns) {
		sum_add(&cpu->known_ns, ns);
	}

	ns = common_part_ns(totals, plain, slice->from_ns, slice->until_ns);
	if (ns != TB_UNKNOWN && thread) {
		thread->share.irq_ns += ns;
		totals->share.irq_ns += ns;
	}
}

HANDLER(on_irq_slice, add_irq_slice, struct irq_slice, from_ns,
	(!slice->thread || has_thread(totals, slice->thread)) && has_cpu(totals, slice->cpu))

static ALWAYS_INLINE void add_irq(struct totals *totals, bool plain, const struct tb_irq_data *data)
{
	uint64_t end_ns = data->time_ns + (data->total_ns == TB_UNKNOWN ? 0 : data->total_ns);
	struct irq_totals *irq;
	struct cpu_totals *cpu;

	if (!meets_window(totals, plain, data->time_ns, end_ns) ||
	    !wants_cpu(totals, plain, data->cpu))
		return;
	irq = irq_of(totals, data->irq);
	cpu = cpu_of(totals, plain, data->cpu);

	if (data->total_ns != TB_UNKNOWN)
		sum_add(&irq->total_ns,
			overlap_ns(totals, plain, &totals->window, data->time_ns, end_ns));
	irq->counters.split |=
		!in_window(totals, plain, data->time_ns) || !in_window(totals, plain, end_ns);
	if (!in_window(totals, plain, data->time_ns)) {
		spread_add_unfinished(&irq->own, data->self_ns, data->time_ns);
		return;
	}

	irq->count++;
	irq->unfinished += !data->has_exit;
	cpu->interrupts++;
	add_counters(totals, &irq->counters, data->counter_set, data->pmc);
	if (data->self_ns == TB_UNKNOWN && is_too_short(totals, data->time_ns, 0, end_ns, 0))
		irq->own.lacks_shortest = true;
	spread_add(&irq->own, data->self_ns, data->time_ns);
}

HANDLER(on_irq, add_irq, struct tb_irq_data, time_ns, has_cpu(totals, slice->cpu))

/* The thread's time on a CPU so far, without interrupts, as far as it is selected. */
static uint64_t charged_so_far_ns(struct totals *totals, const struct thread_totals *thread,
				  const struct cpu_charge *charge)
{
	struct sum ns = thread->run_ns;

	if (charge->cpu != TB_ALL_CPUS && wants_cpu(totals, false, charge->cpu) &&
	    meets_window(totals, false, charge->from_ns, charge->until_ns))
		sum_add(&ns, overlap_ns(totals, false, &totals->window, charge->from_ns,
					charge->until_ns));
	return ns.total - earlier(ns.total, thread->irq_ns);
}

static enum tb_next on_charge(void *user, const void *event)
{
	const struct cpu_charge *charge = event;
	struct totals *totals = user;
	struct thread_totals *thread = must(array_at(&totals->threads, charge->thread->index));
	struct charge_sums *sums = &thread->charges;
	uint64_t *mark_ns = charge->to < CHARGED_LENDER ? &sums->mode_mark_ns : &sums->loan_mark_ns;
	uint64_t ns = later(charged_so_far_ns(totals, thread, charge), *mark_ns) - *mark_ns;

	*mark_ns += ns;
	if (charge->to == CHARGED_USER || charge->to == CHARGED_KERNEL) {
		/* A system call that was not traced would count as the user's time. */
		if (!totals->has_modes &&
		    meta_property(trace_meta(totals->trace), SOME_SYSCALLS_PROPERTY))
			return TB_CONTINUE;
		sum_add(charge->to == CHARGED_USER ? &sums->user_ns : &sums->kernel_ns, ns);
		totals->has_modes = true;
	} else if (charge->to == CHARGED_LENDER) {
		totals->has_loans = true;
		sums->borrowed_ns += ns;
		if (ns)
			sums_of(totals, false, charge->lender)->charges.lent_ns += ns;
	}
	return TB_CONTINUE;
}

static enum tb_next on_upcoming(void *user, const void *event)
{
	const struct upcoming *upcoming = event;
	const struct totals *totals = user;

	upcoming_prefetch(upcoming, &totals->threads);
	for (uint32_t i = 0; i < upcoming->count; i++)
		if (has_thread(totals, upcoming->threads[i]))
			histogram_prefetch(
				&totals->threads.items[upcoming->threads[i]->index].ready.whole);
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct totals *totals = user;

	if (gap->from_ns == TB_UNKNOWN && gap->cause != TB_GAP_CLEARED &&
	    gap->cause != TB_GAP_PAUSED)
		totals->common.from_ns = later(totals->common.from_ns, gap->until_ns);
	totals->has_drops |= gap->cause == TB_GAP_DROPPED && gap->until_ns == TB_UNKNOWN;
	find_unclipped(totals);

	/*
	 * If no interrupt has been seen, their class may have been off until this change of
	 * classes.
	 */
	if (gap->cause == TB_GAP_PAUSED && (gap->classes & TB_CLASS_IRQ) && !totals->irqs.count)
		totals->irq_epoch++;
	return TB_CONTINUE;
}

static void on_skipped_gap(void *totals, const struct tb_gap *gap, uint64_t cpu_events)
{
	(void)cpu_events;
	on_gap(totals, gap);
}

/* The sums are of the window alone, and what the gaps have set comes with those. */
static void carry_totals(struct carrier *carrier, void *user)
{
	struct totals *totals = user;
	size_t count = carry_count(carrier, totals->threads.count);

	CARRIES(struct totals);
	NOT_CARRIED(totals->selection, totals->trace, totals->meta, totals->window, totals->common,
		    totals->unclipped_from_ns, totals->has_drops, totals->irq_epoch);
	NOT_CARRIED(totals->cpus, totals->irqs, totals->share, totals->marked, totals->counter_set,
		    totals->era);
	CARRY(carrier, totals->has_modes, totals->has_loans);
	if (carry_number(carrier, totals->has_window) && !totals->has_window)
		settle_window(totals);

	for (size_t i = 0; i < count; i++) {
		struct thread_totals *thread = must(array_at(&totals->threads, i));

		/* No migration outside the window counts, but a first run does. */
		thread->moves = thread_migrations(thread);
		CARRY_BELOW(carrier, thread->seen_on, carried_cpus(carrier) + 1);
		thread->moves += thread->seen_on != 0;
		CARRY(carrier, thread->charges.user_ns.known, thread->charges.kernel_ns.known);
	}
}

static struct slice_handlers handlers_of(struct totals *totals)
{
	return (struct slice_handlers){
		.user = totals,
		.run = on_run,
		.wait = on_wait,
		.irq = on_irq_slice,
		.charge = on_charge,
		.upcoming = on_upcoming,
	};
}

int totals_attach(struct totals *totals, struct tb_trace *trace, struct tb_error *error)
{
	const struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = totals, .event = on_irq, .gap = on_gap
	};
	const struct slice_handlers handlers = handlers_of(totals);
	int status = tb_trace_consume(trace, TB_STREAM_IRQ_DATA, &consumer, error);

	totals->trace = trace;
	totals->meta = trace_meta(trace);
	totals->irqs.hot = true;
	totals->irq_epoch = 1;
	totals->window.until_ns = UINT64_MAX;
	find_unclipped(totals);
	trace_carry(trace, (struct carried_state){ totals, "totals", carry_totals, on_skipped_gap,
						   .reaches = REACH_BIT(REACH_RUNS) |
							      REACH_BIT(REACH_WAITS) |
							      REACH_BIT(REACH_CHARGES) });
	return status ? status : trace_on_slices(trace, &handlers, error);
}

void totals_add_open(struct totals *totals)
{
	const struct slice_handlers handlers = handlers_of(totals);

	trace_visit_open(totals->trace, &handlers);
}

void totals_copy(const struct totals *totals, struct totals *copy)
{
	const struct irq_totals *irq;
	size_t cursor = 0;

	*copy = *totals;
	memset(&copy->threads, 0, sizeof(copy->threads));
	memset(&copy->cpus, 0, sizeof(copy->cpus));
	copy->irqs = (struct map){ 0 };
	for (size_t i = 0; i < totals->threads.count; i++)
		*must(array_push(&copy->threads)) = totals->threads.items[i];
	for (size_t i = 0; i < totals->cpus.count; i++)
		*must(array_push(&copy->cpus)) = totals->cpus.items[i];
	while ((irq = map_next(&totals->irqs, &cursor)))
		*irq_of(copy, irq->irq) = *irq;

	totals_add_open(copy);
}

void totals_free_copy(struct totals *copy)
{
	free(copy->threads.items);
	free(copy->cpus.items);
	map_free(&copy->irqs, free);
}

uint64_t totals_window_ns(const struct totals *totals)
{
	const struct tb_trace_info *info = tb_trace_info(totals->trace);
	uint64_t from_ns = later(info->first_ns, totals->window.from_ns);
	uint64_t until_ns = earlier(info->last_ns, totals->window.until_ns);

	if (!totals->has_window || totals->meta->timeless)
		return TB_UNKNOWN;
	return from_ns < until_ns ? until_ns - from_ns : 0;
}

void totals_mark(struct totals *totals, const struct totals *copy)
{
	totals->marked = copy->share;
	for (size_t i = 0; i < copy->threads.count; i++)
		must(array_at(&totals->threads, i))->marked = copy->threads.items[i].share;
}

static void free_irq(void *value)
{
	struct irq_totals *irq = value;

	histogram_free(&irq->own.whole);
	free(irq);
}

void totals_free(struct totals *totals)
{
	for (size_t i = 0; i < totals->threads.count; i++)
		histogram_free(&totals->threads.items[i].ready.whole);
	free(totals->threads.items);
	free(totals->cpus.items);
	map_free(&totals->irqs, free_irq);
}
