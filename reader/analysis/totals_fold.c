/* Adding up threads' sums: those of a group, and those of all that have been forgotten. */
#include "reader/analysis/totals.h"
#include "reader/base/must.h"

static void fold_share(struct share *into, struct share from)
{
	into->run_ns += from.run_ns;
	into->irq_ns += from.irq_ns;
}

static void fold_counters(struct counter_sums *into, const struct counter_sums *from)
{
	into->split |= from->split;
	if (from->era > into->era)
		*into = (struct counter_sums){ .era = from->era, .split = into->split };
	for (size_t i = 0; from->era == into->era && i < COUNT_OF(into->gain); i++)
		sum_merge(&into->gain[i], from->gain[i]);
}

static void fold_counts(struct thread_totals *into, const struct thread_totals *from)
{
	into->switches += from->switches;
	into->unknown_runs += from->unknown_runs;
	into->wakeups += from->wakeups;
	into->moves += thread_migrations(from);
	into->preemptions += from->preemptions;
	into->yields += from->yields;
	into->unexplained += from->unexplained;
	for (size_t i = 0; i < WAIT_REASONS; i++) {
		into->waits[i] += from->waits[i];
		sum_merge(&into->wait_ns[i], from->wait_ns[i]);
	}
}

static void fold_charges(struct charge_sums *into, const struct charge_sums *from)
{
	sum_merge(&into->user_ns, from->user_ns);
	sum_merge(&into->kernel_ns, from->kernel_ns);
	into->borrowed_ns += from->borrowed_ns;
	into->lent_ns += from->lent_ns;
}

void totals_add_thread(struct thread_totals *into, const struct thread_totals *from)
{
	into->has_share |= from->has_share;
	into->irq_ns += from->irq_ns;
	if (from->irq_epoch > into->irq_epoch)
		into->irq_epoch = from->irq_epoch;
	sum_merge(&into->run_ns, from->run_ns);
	fold_share(&into->share, from->share);
	fold_share(&into->marked, from->marked);
	fold_counters(&into->counters, &from->counters);
	fold_counts(into, from);
	spread_merge(&into->ready, &from->ready);
	fold_charges(&into->charges, &from->charges);
}

void totals_fold(struct totals *totals, const struct tb_thread *thread,
		 const struct tb_thread *stand_in)
{
	struct thread_totals *into;
	struct thread_totals *from;

	if (thread->index >= totals->threads.count)
		return;
	if (!totals->threads.items[thread->index].thread) {
		totals->threads.items[thread->index] = (struct thread_totals){ 0 };
		return;
	}
	into = must(array_at(&totals->threads, stand_in->index));
	from = &totals->threads.items[thread->index];

	into->thread = stand_in;
	totals_add_thread(into, from);

	histogram_free(&from->ready.whole);
	*from = (struct thread_totals){ 0 };
}
