/* The mechanism's own state in a checkpoint, with its clocks and the levels that stand. */
#include "reader/analysis/intervals/carried.h"

#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"

_Static_assert(REACH_INTERVALS + INTERVAL_KINDS <= MOST_REACHES, "each kind has a reach");

#define READINGS (KIND_BIT(INTERVAL_KINDS) - KIND_BIT(READING_QUEUE))
#define OF_OBJECTS (KIND_BIT(INTERVAL_MESSAGE) | KIND_BIT(READING_QUEUE) | KIND_BIT(READING_HEAP))

uint64_t carry_clipped(struct carrier *carrier, const struct intervals *intervals, uint64_t ns)
{
	uint64_t whole_ns = carry_number(carrier, ns);

	if (!intervals_clip(intervals) || whole_ns == TB_UNKNOWN)
		return whole_ns;
	return ns == TB_UNKNOWN ? 0 : ns;
}

void carry_cpu_reading(struct carrier *carrier, const struct intervals *intervals,
		       struct cpu_reading *reading)
{
	CARRIES(struct cpu_reading);
	CARRY_CLIPPED(carrier, intervals, reading->ns);
	CARRY(carrier, reading->pmc[0], reading->pmc[1], reading->breaks, reading->pmc_breaks[0],
	      reading->pmc_breaks[1], reading->counter_set, reading->known);
}

void carry_interval(struct carrier *carrier, const struct intervals *intervals, struct interval *it)
{
	CARRIES(struct interval);
	CARRIES(struct subject);
	CARRY_BELOW(carrier, it->kind, INTERVAL_KINDS);
	CARRY_BELOW(carrier, it->outcome, OUTCOMES);
	CARRY(carrier, it->subject.key, it->subject.id);
	it->subject.name = carry_text(carrier, it->subject.name);
	CARRY(carrier, it->from_ns, it->until_ns, it->cut_ns, it->least, it->most);
	CARRY_CLIPPED(carrier, intervals, it->cpu_ns);
	CARRY(carrier, it->pmc[0], it->pmc[1], it->period_ns, it->ip, it->amount);
	CARRY_THREAD(carrier, it->thread);
	CARRY_THREAD(carrier, it->peer);
	CARRY_ANY_CPU(carrier, it->cpu);
	CARRY_ANY_CPU(carrier, it->far_cpu);
	CARRY(carrier, it->counter_set, it->depth, it->is_new, it->open, it->resumed, it->nested,
	      it->hidden);

	/* The indexer had no --elf to name it by. */
	if (carrier->loading && !it->subject.name && (OF_OBJECTS & KIND_BIT(it->kind)))
		it->subject.name = symbols_variable_name(intervals->meta, it->subject.id);

	if (it->kind == READING_VALUE)
		CARRY(carrier, it->detail.value.bits, it->detail.value.type);
	else if (kind_is_reading(it->kind))
		CARRY(carrier, it->detail.level.capacity, it->detail.level.address);
	carry_require(carrier, !kind_is_of_threads(it->kind) ||
				       (it->thread && it->subject.key == it->thread->index));
}

static void carry_clocks(struct carrier *carrier, struct intervals *intervals)
{
	struct cpu_clocks *clocks = &intervals->clocks;

	CARRIES(struct cpu_clocks);
	CARRIES(struct clocked_cpu);
	NOT_CARRIED(clocks->trace, clocks->window, clocks->use);
	CARRY_LENGTH(carrier, &clocks->threads);
	for (size_t i = 0; i < clocks->threads.count; i++)
		carry_cpu_reading(carrier, intervals, &clocks->threads.items[i]);

	CARRY_LENGTH(carrier, &clocks->cpus);
	for (size_t i = 0; i < clocks->cpus.count; i++) {
		struct clocked_cpu *cpu = &clocks->cpus.items[i];

		NOT_CARRIED(cpu->open_irq_ns);
		CARRY_CLIPPED(carrier, intervals, cpu->irq_ns);
		for (size_t depth = 0; depth <= CLOCKED_IRQ_DEPTH; depth++) {
			carry_cpu_reading(carrier, intervals, &cpu->taken[depth]);
			CARRY(carrier, cpu->ended[depth]);
		}
	}
}

static void carry_mechanism(struct carrier *carrier, void *user)
{
	struct intervals *all = user;

	CARRIES(struct intervals);
	NOT_CARRIED(all->selection, all->history, all->deadline_of, all->user, all->lengths_only,
		    all->may_skip, all->trace, all->meta);
	NOT_CARRIED(all->listeners, all->kinds, all->window, all->first_ns, all->selects,
		    all->visiting, all->names);
	NOT_CARRIED(all->states, all->clocks, all->levels); /* by themselves */
	CARRY(carrier, all->sched_gaps, all->start_ns, all->has_started, all->logs_refusals,
	      all->overflowed);
	all->overflowed &= all->kinds;
	if (carrier->loading)
		all->routes.watching = all->routes.all;
	carry_clocks(carrier, all);
}

/* Levels */

static void *carry_level(struct carrier *carrier, void *intervals, uint64_t key, void *value)
{
	struct interval *reading = must(carry_object(carrier, value, sizeof(*reading)));

	(void)key;
	carry_interval(carrier, intervals, reading);
	carry_require(carrier, kind_is_reading(reading->kind));
	return reading;
}

static void carry_levels(struct carrier *carrier, void *user)
{
	struct intervals *intervals = user;

	for (size_t i = 0; i < COUNT_OF(intervals->levels); i++)
		carry_map(carrier, &intervals->levels[i], carry_level, intervals, free);
}

/* Of the readings before a window, each subject's last stands for all. */
static void give_levels(void *user, bool jumped)
{
	struct intervals *intervals = user;
	struct interval *reading;

	if (!jumped || intervals_now_ns(intervals) >= intervals->window.from_ns)
		return;
	for (size_t i = 0; i < COUNT_OF(intervals->levels); i++) {
		for (size_t cursor = 0; (reading = map_next(&intervals->levels[i], &cursor));)
			intervals_give(intervals, reading);
	}
}

static void keep_level(void *user, const struct interval *reading)
{
	struct map *levels = &((struct intervals *)user)->levels[reading->kind - READING_QUEUE];
	struct interval *kept = map_get(levels, reading->subject.key);
	uint64_t capacity = kept ? kept->detail.level.capacity : TB_UNKNOWN;

	if (!kept)
		kept = must(map_make(levels, reading->subject.key, sizeof(*kept)));
	*kept = *reading;
	if (reading->kind != READING_VALUE && reading->detail.level.capacity == TB_UNKNOWN)
		kept->detail.level.capacity = capacity;
}

void intervals_keep_levels(struct intervals *intervals)
{
	intervals_listen(intervals, READINGS, keep_level, intervals);
	trace_carry(intervals->trace,
		    (struct carried_state){ intervals, "levels", .carry = carry_levels });
}

void intervals_carry_own(struct intervals *intervals)
{
	const struct selection *selection = intervals->selection;
	bool takes_levels = selection && (intervals->kinds & READINGS);

	/* Which reading is the last depends on the choice of CPUs and threads. */
	if (takes_levels && (selection->cpus.count || selection->threads.count))
		return;

	trace_carry(intervals->trace,
		    (struct carried_state){ intervals, "intervals", .carry = carry_mechanism });
	trace_carry(intervals->trace,
		    (struct carried_state){ &intervals->clocks,
					    .reaches = intervals->clocks.use &&
								       intervals_clip(intervals)
							       ? REACH_BIT(REACH_RUNS)
							       : 0 });
	if (takes_levels)
		trace_carry(intervals->trace,
			    (struct carried_state){ intervals, "levels", carry_levels,
						    .jumped = give_levels });
}
