/* Counts the branches of the stacks that are selected. */
#include "reader/analysis/branches.h"

#include "reader/base/must.h"
#include "reader/event/branch.h"
#include "reader/trace/seek.h"

static struct branch_counts *counts_of(struct branch_totals *totals, const struct tb_branch *branch)
{
	uint32_t binaries = branch->flags >> BRANCH_FROM_SHIFT << BRANCH_FROM_SHIFT;

	for (uint64_t key = map_mix(branch->from, branch->to) + binaries;; key = map_mix(key, 1)) {
		struct branch_counts *counts =
			must(map_obtain(&totals->branches, key, sizeof(*counts)));

		if (!counts->count)
			*counts = (struct branch_counts){ .from = branch->from,
							  .to = branch->to,
							  .binaries = binaries };
		if (counts->from == branch->from && counts->to == branch->to &&
		    counts->binaries == binaries)
			return counts;
	}
}

static void count_branch(struct branch_counts *counts, const struct tb_branch *branch)
{
	counts->count++;
	counts->predicted += !!(branch->flags & (TB_BRANCH_PREDICTED | TB_BRANCH_MISPREDICTED));
	counts->mispredicted += !!(branch->flags & TB_BRANCH_MISPREDICTED);
	counts->not_taken += !!(branch->flags & TB_BRANCH_NOT_TAKEN);
	counts->timed += !!branch->cycles;
	counts->cycles += branch->cycles;
}

/* A stack whose CPU or time is unknown is not known to be among those asked for. */
static bool is_selected(const struct branch_totals *totals, const struct tb_branch_event *event)
{
	const struct selection *selection = totals->selection;

	if (selection->cpus.count &&
	    (event->cpu == TB_ALL_CPUS || !selection_has_cpu(selection, event->cpu)))
		return false;
	if (selection_is_timed(selection) &&
	    (event->time_ns == TB_UNKNOWN ||
	     !selection_has_time(selection, tb_trace_info(totals->trace)->first_ns,
				 event->time_ns)))
		return false;
	return selection_has_thread(selection, event->thread ? event->thread->id : TB_UNKNOWN,
				    event->thread ? event->thread->name : NULL);
}

static enum tb_next count_stack(void *user, const void *stack)
{
	const struct tb_branch_event *event = stack;
	struct branch_totals *totals = user;

	totals->stacks++;
	if (!is_selected(totals, event))
		return TB_CONTINUE;

	for (uint32_t i = 0; i < event->count; i++) {
		count_branch(counts_of(totals, &event->branches[i]), &event->branches[i]);
		totals->total++;
	}
	return TB_CONTINUE;
}

static void carry_stacks(struct carrier *carrier, void *user)
{
	struct branch_totals *totals = user;

	CARRIES(struct branch_totals);
	NOT_CARRIED(totals->selection, totals->trace, totals->branches, totals->total);
	CARRY(carrier, totals->stacks);
}

int branch_totals_attach(struct branch_totals *totals, struct tb_error *error)
{
	const struct tb_consumer consumer = { sizeof(consumer), totals, .event = count_stack };

	trace_carry(totals->trace,
		    (struct carried_state){ totals, "branches", .carry = carry_stacks });
	return tb_trace_consume(totals->trace, TB_STREAM_BRANCHES, &consumer, error);
}
