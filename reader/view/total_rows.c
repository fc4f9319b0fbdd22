/* The columns and rows of `tbuf threads`. */
#include "reader/view/total_rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "reader/analysis/thread_groups.h"
#include "reader/view/describe.h"

#define WAIT_COLUMNS(reason)                                         \
	{ "waits_" reason, COLUMN_NUMBER, COLUMN_DETAIL },           \
	{                                                            \
		"wait_" reason "_ns", COLUMN_DURATION, COLUMN_DETAIL \
	}

/* Each row below gives its cells in the order of its columns. */

const struct column thread_total_columns[THREAD_TOTAL_COLUMNS] = {
	{ "thread", COLUMN_ID, COLUMN_IS_THREAD },
	{ "name", COLUMN_TEXT, COLUMN_IS_THREAD },
	{ "cpu", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "priority", COLUMN_SIGNED, 0 },
	{ "share", COLUMN_FLOAT, 0 },
	{ "recent", COLUMN_FLOAT, COLUMN_UNLISTED },
	{ "run_ns", COLUMN_DURATION, 0 },
	{ "irq_ns", COLUMN_DURATION, 0 },
	{ "switches", COLUMN_NUMBER, 0 },
	{ "unknown_runs", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "wakeups", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "preemptions", COLUMN_NUMBER, 0 },
	{ "yields", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "ready_median_ns", COLUMN_DURATION, 0 },
	{ "ready_p99_ns", COLUMN_DURATION, 0 },
	{ "ready_max_ns", COLUMN_DURATION, 0 },
	{ "max_at_ns", COLUMN_TIME, 0 },
	{ "max_unfinished", COLUMN_FLAG, 0 },
	{ "pmc1", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "pmc2", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "waits", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "wait_ns", COLUMN_DURATION, COLUMN_DETAIL },
	{ "waited", COLUMN_TEXT, COLUMN_UNLISTED },
	WAIT_COLUMNS("other"),
	WAIT_COLUMNS("sleep"),
	WAIT_COLUMNS("lock"),
	WAIT_COLUMNS("semaphore"),
	WAIT_COLUMNS("send"),
	WAIT_COLUMNS("receive"),
	WAIT_COLUMNS("event"),
	WAIT_COLUMNS("uninterruptible"),
	WAIT_COLUMNS("suspended"),
	WAIT_COLUMNS("reply"),
	{ "migrations", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "user_ns", COLUMN_DURATION, COLUMN_DETAIL },
	{ "kernel_ns", COLUMN_DURATION, COLUMN_DETAIL },
	{ "lent_ns", COLUMN_DURATION, COLUMN_DETAIL },
	{ "borrowed_ns", COLUMN_DURATION, COLUMN_DETAIL },
	{ "space", COLUMN_ID, COLUMN_DETAIL },
	{ "space_name", COLUMN_TEXT, COLUMN_DETAIL },
	{ "threads", COLUMN_NUMBER, COLUMN_DETAIL },
};

static double percent(uint64_t part, uint64_t whole)
{
	return part == TB_UNKNOWN || !whole ? (double)NAN : 100 * (double)part / (double)whole;
}

static union cell *put_spread(union cell *at, const struct spread *spread)
{
	(at++)->number = spread_percentile(spread, 50);
	(at++)->number = spread_percentile(spread, 99);
	(at++)->number = spread_max(spread);
	(at++)->number = spread_max_at_ns(spread);
	(at++)->number =
		spread_max(spread) == TB_UNKNOWN ? TB_UNKNOWN : spread_is_unfinished(spread);
	return at;
}

static union cell *put_counters(union cell *at, const struct totals *totals,
				const struct counter_sums *sums)
{
	(at++)->number = totals_counter(totals, sums, 0);
	(at++)->number = totals_counter(totals, sums, 1);
	return at;
}

/* A count that rests on the states in which a thread left is unknown if one of them is. */
static uint64_t by_states(const struct thread_totals *sums, uint64_t count)
{
	return sums->unexplained ? TB_UNKNOWN : count;
}

#define WAITED_BYTES (WAIT_REASONS * 40)

static union cell *put_waits(union cell *at, const struct thread_totals *sums,
			     char waited[WAITED_BYTES])
{
	union cell *reasons = at + 3;
	struct sum wait_ns = { 0 };
	uint64_t waits = 0;
	int used = 0;

	waited[0] = '\0';
	for (uint32_t i = 0; i < WAIT_REASONS; i++) {
		(reasons++)->number = by_states(sums, sums->waits[i]);
		(reasons++)->number = sum_value(sums->wait_ns[i]);
		waits += sums->waits[i];
		wait_ns.total += sums->wait_ns[i].total;
		wait_ns.known |= sums->wait_ns[i].known;
		if (sums->waits[i])
			used += snprintf(waited + used, (size_t)(WAITED_BYTES - used),
					 "%s%s %" PRIu64, used ? ", " : "", state_name(TB_WAIT + i),
					 sums->waits[i]);
	}
	at[0].number = by_states(sums, waits);
	at[1].number = sum_value(wait_ns);
	at[2].text = waited;
	return reasons;
}

/* A gap can show that a run had ended before the mark, so a share may shrink. */
static uint64_t growth(uint64_t now, uint64_t then)
{
	return now > then ? now - then : 0;
}

/* The share, and that since the last mark. */
static union cell *put_shares(union cell *at, const struct totals *totals, uint64_t now_ns,
			      uint64_t marked_ns)
{
	(at++)->floating = percent(now_ns, totals->share.run_ns);
	(at++)->floating = percent(now_ns == TB_UNKNOWN ? TB_UNKNOWN : growth(now_ns, marked_ns),
				   growth(totals->share.run_ns, totals->marked.run_ns));
	return at;
}

static uint64_t share_ns(const struct share *share, bool net)
{
	return net ? growth(share->run_ns, share->irq_ns) : share->run_ns;
}

static union cell *put_charges(union cell *at, const struct totals *totals,
			       const struct charge_sums *sums)
{
	(at++)->number = sum_value(sums->user_ns);
	(at++)->number = sum_value(sums->kernel_ns);
	(at++)->number = totals->has_loans ? sums->lent_ns : TB_UNKNOWN;
	(at++)->number = totals->has_loans ? sums->borrowed_ns : TB_UNKNOWN;
	return at;
}

static enum tb_next add_group(const struct totals *totals, const struct thread_group *group,
			      bool net, enum tb_next (*add)(void *user, const union cell *row),
			      void *user)
{
	const struct thread_totals *sums = &group->sums;
	union cell row[THREAD_TOTAL_COLUMNS];
	char waited[WAITED_BYTES];
	union cell *at = row;

	(at++)->number = group->id;
	(at++)->text = group->name;
	(at++)->number = group->id ? TB_UNKNOWN : group->cpu;
	(at++)->integer = priority_cell(group->priority);
	at = put_shares(at, totals, sums->has_share ? share_ns(&sums->share, net) : TB_UNKNOWN,
			share_ns(&sums->marked, net));
	(at++)->number = net && sums->run_ns.known ? growth(sums->run_ns.total, sums->irq_ns)
						   : sum_value(sums->run_ns);
	(at++)->number = totals_irq_ns(totals, sums);
	(at++)->number = sums->switches;
	(at++)->number = sums->unknown_runs;
	(at++)->number = by_states(sums, sums->wakeups);
	(at++)->number = by_states(sums, sums->preemptions);
	(at++)->number = by_states(sums, sums->yields);
	at = put_spread(at, &sums->ready);
	at = put_counters(at, totals, &sums->counters);
	at = put_waits(at, sums, waited);
	(at++)->number = thread_migrations(sums);
	at = put_charges(at, totals, &sums->charges);
	(at++)->number = group->space.id;
	(at++)->text = *group->space.name ? group->space.name : NULL;
	at->number = group->threads;
	if (!group->id)
		snprintf(waited, sizeof(waited), "(CPU %u)", group->cpu);
	return add(user, row);
}

/* False if `add` has said to stop. */
static bool add_groups(const struct totals *totals, size_t by, bool net,
		       enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	static const enum grouping groupings[] = { [TOTALS_BY_THREAD] = GROUP_NONE,
						   [TOTALS_BY_SPACE] = GROUP_BY_SPACE,
						   [TOTALS_BY_NAME] = GROUP_BY_NAME };
	struct group_walk walk = groups_begin(totals, groupings[by]);
	struct thread_group group;
	bool goes_on = true;

	while (goes_on && groups_next(&walk, &group))
		goes_on = add_group(totals, &group, net, add, user) != TB_STOP;
	groups_end(&walk);
	return goes_on;
}

static void thread_rows(const struct totals *totals,
			enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	add_groups(totals, TOTALS_BY_THREAD, false, add, user);
}

static void space_rows(const struct totals *totals,
		       enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	add_groups(totals, TOTALS_BY_SPACE, false, add, user);
}

static void name_rows(const struct totals *totals,
		      enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	add_groups(totals, TOTALS_BY_NAME, false, add, user);
}

void net_thread_rows(const struct totals *totals, size_t by,
		     enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	enum {
		NAME = 1,
		SHARE = 4
	};
	union cell row[THREAD_TOTAL_COLUMNS];
	uint64_t irq_ns = 0;

	for (size_t i = 0; i < totals->threads.count; i++)
		irq_ns += totals->threads.items[i].irq_ns;
	if (!add_groups(totals, by, true, add, user) || !irq_ns ||
	    (totals->selection && totals->selection->threads.count))
		return;

	for (size_t i = 0; i < THREAD_TOTAL_COLUMNS; i++)
		row[i] = unknown_cell(thread_total_columns[i].type);
	row[NAME].text = "(interrupts)";
	put_shares(row + SHARE, totals, totals->share.irq_ns, totals->marked.irq_ns)->number =
		irq_ns;
	add(user, row);
}

static const struct column cpu_columns[] = {
	{ "cpu", COLUMN_NUMBER, COLUMN_IS_CPU },  { "load", COLUMN_FLOAT, 0 },
	{ "busy_ns", COLUMN_DURATION, 0 },	  { "idle_ns", COLUMN_DURATION, 0 },
	{ "irq_ns", COLUMN_DURATION, 0 },	  { "switches", COLUMN_NUMBER, 0 },
	{ "interrupts", COLUMN_NUMBER, 0 },	  { "unknown_runs", COLUMN_NUMBER, 0 },
	{ "pmc1", COLUMN_NUMBER, COLUMN_DETAIL }, { "pmc2", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "unknown_ns", COLUMN_DURATION, 0 },
};

static void cpu_rows(const struct totals *totals,
		     enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	static const struct cpu_totals silent;
	uint64_t window_ns = totals_window_ns(totals);

	for (size_t cpu = 0; cpu < tb_trace_info(totals->trace)->cpus; cpu++) {
		const struct cpu_totals *sums =
			cpu < totals->cpus.count ? &totals->cpus.items[cpu] : &silent;
		uint64_t idle_ns = growth(sums->idle_ns, sums->idle_irq_ns);
		uint64_t busy_ns = growth(sums->known_ns.total, idle_ns);
		union cell row[COUNT_OF(cpu_columns)];
		union cell *at = row;

		/* Interrupts alone do not show how busy a CPU was between them. */
		(at++)->number = cpu;
		(at++)->floating =
			percent(sums->has_runs ? busy_ns : TB_UNKNOWN, sums->known_ns.total);
		(at++)->number = sums->known_ns.known ? busy_ns : TB_UNKNOWN;
		(at++)->number = sums->has_runs ? idle_ns : TB_UNKNOWN;
		(at++)->number = sum_value(sums->irq_ns);
		(at++)->number = sums->switches;
		(at++)->number = totals->irqs.count ? sums->interrupts : TB_UNKNOWN;
		(at++)->number = sums->unknown_runs;
		at = put_counters(at, totals, &sums->counters);
		at->number = window_ns == TB_UNKNOWN ? TB_UNKNOWN
						     : growth(window_ns, sums->known_ns.total);
		if (add(user, row) == TB_STOP)
			return;
	}
}

static const struct column irq_columns[] = {
	{ "irq", COLUMN_ID, 0 },
	{ "name", COLUMN_TEXT, 0 },
	{ "count", COLUMN_NUMBER, 0 },
	{ "unfinished", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "self_ns", COLUMN_DURATION, 0 },
	{ "total_ns", COLUMN_DURATION, 0 },
	{ "median_ns", COLUMN_DURATION, 0 },
	{ "p99_ns", COLUMN_DURATION, 0 },
	{ "max_ns", COLUMN_DURATION, 0 },
	{ "max_at_ns", COLUMN_TIME, 0 },
	{ "max_unfinished", COLUMN_FLAG, 0 },
	{ "pmc1", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "pmc2", COLUMN_NUMBER, COLUMN_DETAIL },
};

static void irq_rows(const struct totals *totals,
		     enum tb_next (*add)(void *user, const union cell *row), void *user)
{
	const struct irq_totals *sums;
	size_t cursor = 0;

	while ((sums = map_next(&totals->irqs, &cursor))) {
		union cell row[COUNT_OF(irq_columns)];
		union cell *at = row;

		(at++)->number = sums->irq;
		(at++)->text = tb_trace_name(totals->trace, TB_NAME_IRQ, sums->irq);
		(at++)->number = sums->count;
		(at++)->number = sums->unfinished;
		(at++)->number = sum_value(sums->self_ns);
		(at++)->number = sum_value(sums->total_ns);
		at = put_spread(at, &sums->own);
		put_counters(at, totals, &sums->counters);
		if (add(user, row) == TB_STOP)
			return;
	}
}

const struct total_view total_views[TOTAL_VIEWS] = {
	{ "thread", thread_total_columns, THREAD_TOTAL_COLUMNS, "-run_ns,thread,cpu", thread_rows },
	{ "space", thread_total_columns, THREAD_TOTAL_COLUMNS, "-run_ns,space,name", space_rows },
	{ "name", thread_total_columns, THREAD_TOTAL_COLUMNS, "-run_ns,name", name_rows },
	{ "cpu", cpu_columns, COUNT_OF(cpu_columns), "cpu", cpu_rows },
	{ "irq", irq_columns, COUNT_OF(irq_columns), "-self_ns,irq", irq_rows },
};
