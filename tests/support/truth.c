/* Which of a simulation's events survive, what they show, and sums over that. */
#include "truth.h"

#include "port/fake.h"
#include "random.h"

static bool was_lost(const struct sim_event *event)
{
	return !event->survives && event->end_slot > event->first_slot;
}

static void damage(struct simulation *sim, uint64_t *seed, uint32_t tear_one_in)
{
	sim->first = SIM_NONE;
	for (size_t i = sim->tracing_began; i < sim->events.count; i++) {
		struct sim_event *event = &sim->events.items[i];
		uint64_t head = fake_ring(event->cpu)->head.wide;
		bool may_tear = tear_one_in && !event->resumes && event->type != TB_EV_FREEZE;

		if (event->end_slot == event->first_slot ||
		    head - event->end_slot >= sim->config.slots)
			continue;

		/* The truth goes by whole calls, so the rest of an overwritten one is torn too. */
		event->survives = head - event->first_slot <= sim->config.slots &&
				  !(may_tear && !random_below(seed, tear_one_in));
		if (!event->survives) {
			fake_slot(event->cpu, (uint32_t)event->end_slot - 1)->ip ^= 1;
			continue;
		}
		sim->first = sim->first == SIM_NONE ? i : sim->first;
		sim->last = i;
	}
}

/* A pause is from a freeze to the next entry. If that entry is lost, a later one stands in. */
static void find_pauses(struct simulation *sim)
{
	struct sim_event *events = sim->events.items;
	bool unnoticed = false;
	bool frozen = false;

	for (size_t i = sim->tracing_began; i <= sim->last; i++) {
		if (unnoticed && events[i].resumes && events[i].survives) {
			unnoticed = false;
			for (size_t before = i; before > sim->first;) {
				events[--before].paused = true;
				if (events[before].survives)
					break;
			}
		}
		frozen = events[i].type == TB_EV_FREEZE || (frozen && !events[i].resumes);
		unnoticed |= frozen;
		events[i].paused = frozen;
	}
}

/* From one of a CPU's entries, or the trace's start, until its next entry or the trace's end. */
static void checker_silence(struct simulation *sim, uint32_t cpu, size_t from, size_t until)
{
	struct sim_event *events = sim->events.items;
	bool own_entry = events[from].cpu == cpu && events[from].survives;
	/* Before its first entry, a CPU that seems idle may have been offline. */
	bool has_state = own_entry || (until <= sim->last && events[until].context_id);
	enum sim_sight sight = has_state ? SIM_SEEN : SIM_DOUBTFUL;

	/* A loss has no time of its own, so it takes the whole silence. */
	for (size_t i = own_entry ? from : 0; i < until; i++) {
		if (events[i].cpu == cpu && was_lost(&events[i]))
			return;
		if (events[i].type == TB_EV_FREEZE && !(events[i].survives && own_entry))
			sight = SIM_DOUBTFUL;
		/* A thread that is woken before it is seen to run may not have been running. */
		if (!own_entry && events[i].type == TB_EV_READY &&
		    events[i].key == events[i].holders[cpu].thread)
			sight = SIM_DOUBTFUL;
	}

	for (size_t i = from; i < until && i < sim->last; i++) {
		sight = events[i].paused ? SIM_DOUBTFUL : sight;
		events[i].sight[cpu] = events[i].paused ? SIM_LOST : sight;
	}
}

static bool shows_entry(const struct simulation *sim, const struct sim_interval *irq, size_t event)
{
	return sim->events.items[irq->begin].survives &&
	       !truth_gap_between(sim, irq->cpu, irq->begin, event);
}

static bool shows_exit(const struct simulation *sim, const struct sim_interval *irq, size_t event)
{
	return irq->end <= sim->last && sim->events.items[irq->end].survives &&
	       !truth_gap_between(sim, irq->cpu, event, irq->end);
}

/*
 * With neither its entry nor its exit, an interrupt is like one with no hooks: its thread's time.
 */
static void checker_interrupts(struct simulation *sim, uint32_t cpu, size_t event)
{
	struct sim_holder *holder = &sim->events.items[event].holders[cpu];
	const struct sim_interval *inner = &sim->intervals.items[holder->inner_irq];

	if (!shows_entry(sim, &sim->intervals.items[holder->outer_irq], event))
		sim->events.items[event].sight[cpu] = SIM_DOUBTFUL;
	if (!shows_entry(sim, inner, event) && !shows_exit(sim, inner, event))
		holder->irq = 0;
}

static void checker_cpu(struct simulation *sim, uint32_t cpu)
{
	struct sim_event *events = sim->events.items;
	size_t from = sim->first;

	for (size_t i = sim->first; i <= sim->last; i++) {
		if (events[i].cpu == cpu && events[i].survives) {
			checker_silence(sim, cpu, from, i);
			from = i;
		}
	}
	checker_silence(sim, cpu, from, sim->events.count);

	for (size_t i = sim->first; i < sim->last; i++)
		if (events[i].holders[cpu].irq_depth && events[i].sight[cpu] != SIM_LOST)
			checker_interrupts(sim, cpu, i);
}

void truth_settle(struct simulation *sim, uint64_t *seed, uint32_t tear_one_in)
{
	damage(sim, seed, tear_one_in);
	find_pauses(sim);
	for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++)
		checker_cpu(sim, cpu);
}

struct time_window truth_whole_trace(const struct simulation *sim)
{
	return (struct time_window){ truth_time(sim, sim->first), truth_time(sim, sim->last) };
}

bool truth_lost_nothing(const struct simulation *sim)
{
	for (size_t i = sim->tracing_began; i < sim->events.count; i++)
		if (!sim->events.items[i].survives || sim->events.items[i].type == TB_EV_FREEZE)
			return false;
	return true;
}

uint64_t truth_time(const struct simulation *sim, size_t event)
{
	return sim->events.items[event < sim->last ? event : sim->last].time_ns;
}

size_t truth_event_at(const struct simulation *sim, uint64_t time_ns)
{
	size_t low = 0;
	size_t high = sim->events.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (sim->events.items[middle].time_ns <= time_ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

bool truth_gap_between(const struct simulation *sim, uint32_t cpu, size_t from, size_t until)
{
	for (size_t i = from; i < until && i < sim->last; i++)
		for (uint32_t other = 0; other < sim->cpu_count; other++)
			if ((cpu == TRUTH_ANY || cpu == other) &&
			    sim->events.items[i].sight[other] == SIM_LOST)
				return true;
	return false;
}

static bool matches(uint32_t wanted, uint32_t value)
{
	return wanted == TRUTH_ANY || (wanted == TRUTH_SOME ? value != 0 : value == wanted);
}

static void sum_by_sight(const struct simulation *sim, struct time_window window, uint32_t cpu,
			 uint32_t thread, uint32_t irq, uint64_t sums[SIM_SEEN + 1])
{
	for (size_t i = truth_event_at(sim, window.from_ns);
	     i < sim->last && truth_time(sim, i) < window.until_ns; i++) {
		const struct sim_event *event = &sim->events.items[i];
		struct time_window step = { event->time_ns, event[1].time_ns };

		for (uint32_t other = 0; other < sim->cpu_count; other++)
			if (matches(cpu, other) && matches(thread, event->holders[other].thread) &&
			    matches(irq, event->holders[other].irq))
				sums[event->sight[other]] += truth_overlap(step, window);
	}
}

struct bounds truth_held(const struct simulation *sim, struct time_window window, uint32_t cpu,
			 uint32_t thread, uint32_t irq)
{
	uint64_t sums[SIM_SEEN + 1] = { 0 };

	sum_by_sight(sim, window, cpu, thread, irq, sums);
	return (struct bounds){ sums[SIM_SEEN], sums[SIM_SEEN] + sums[SIM_DOUBTFUL] };
}

uint64_t truth_really_held(const struct simulation *sim, struct time_window window, uint32_t cpu,
			   uint32_t thread, uint32_t irq)
{
	uint64_t sums[SIM_SEEN + 1] = { 0 };

	sum_by_sight(sim, window, cpu, thread, irq, sums);
	return sums[SIM_SEEN] + sums[SIM_DOUBTFUL] + sums[SIM_LOST];
}

struct time_window truth_extent(const struct simulation *sim, const struct sim_interval *interval)
{
	return (struct time_window){ truth_time(sim, interval->begin),
				     truth_time(sim, interval->end) };
}

uint64_t truth_length(const struct simulation *sim, const struct sim_interval *interval)
{
	return truth_time(sim, interval->end) - truth_time(sim, interval->begin);
}

uint64_t truth_overlap(struct time_window a, struct time_window b)
{
	uint64_t from_ns = a.from_ns > b.from_ns ? a.from_ns : b.from_ns;
	uint64_t until_ns = a.until_ns < b.until_ns ? a.until_ns : b.until_ns;

	return until_ns > from_ns ? until_ns - from_ns : 0;
}

bool truth_contains(struct time_window outer, struct time_window inner)
{
	return outer.from_ns <= inner.from_ns && inner.until_ns <= outer.until_ns;
}

const struct sim_interval *truth_state(const struct simulation *sim, uint32_t thread, size_t event)
{
	for (const struct sim_interval *state = sim->intervals.items;
	     state < sim->intervals.items + sim->intervals.count && state->begin <= event; state++)
		if (state->thread == thread && state->kind <= SIM_WAIT && event < state->end)
			return state;
	return NULL;
}

bool truth_object_is_seen(const struct simulation *sim, const struct sim_interval *wait)
{
	return wait->block != SIM_NONE && sim->events.items[wait->block].survives &&
	       !truth_gap_between(sim, TRUTH_ANY, wait->block, wait->begin);
}

bool truth_woke_early(const struct sim_interval *ready)
{
	return ready->wake < ready->begin;
}

/*
 * Only the thread's return shows that the wake-up counted, and it must be seen to have been
 * running. If that run follows a wait that is seen to have no wake-up, one from another CPU could
 * also be that wait's, on a clock that is ahead.
 */
static bool early_wake_is_seen(const struct simulation *sim, const struct sim_interval *ready)
{
	for (;;) {
		const struct sim_interval *wait = &sim->intervals.items[ready->previous];
		const struct sim_interval *run = &sim->intervals.items[wait->previous];
		const struct sim_event *wake = &sim->events.items[ready->wake];

		if (ready->end > sim->last || !wake->survives ||
		    truth_gap_between(sim, run->cpu, ready->wake, ready->begin))
			return false;
		if (wake->cpu == run->cpu || run->previous == SIM_NONE)
			return true;

		ready = &sim->intervals.items[run->previous];
		if (!truth_woke_early(ready) || !sim->events.items[ready->begin].survives ||
		    !sim->events.items[ready->end].survives ||
		    truth_gap_between(sim, TRUTH_ANY, ready->begin, ready->end))
			return true;
	}
}

/* Entries after the last one that survives make a gap of no length. */
static bool ends_in_loss(const struct simulation *sim)
{
	for (size_t i = sim->last; i < sim->events.count; i++)
		if (was_lost(&sim->events.items[i]))
			return true;
	return false;
}

bool truth_is_unbroken(const struct simulation *sim, const struct sim_interval *interval)
{
	/* Anything else can be ended from any CPU, since threads move. */
	bool on_one_cpu = interval->kind == SIM_RUN || interval->kind == SIM_IRQ;

	if (!sim->events.items[interval->begin].survives ||
	    (interval->end <= sim->last ? !sim->events.items[interval->end].survives
					: ends_in_loss(sim)))
		return false;
	if (interval->kind == SIM_READY && truth_woke_early(interval) &&
	    !early_wake_is_seen(sim, interval))
		return false;
	/* A handoff's ready time has no length, and is hidden by a gap that goes on after it. */
	return !truth_gap_between(sim, on_one_cpu ? interval->cpu : TRUTH_ANY, interval->begin,
				  interval->end + (interval->end == interval->begin));
}

bool truth_is_whole(const struct simulation *sim, const struct sim_interval *interval)
{
	return interval->end <= sim->last && truth_is_unbroken(sim, interval);
}
