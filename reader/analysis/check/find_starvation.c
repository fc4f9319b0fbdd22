/*
 * A ready thread that is left waiting: starved by others, or ignored by an idle CPU.
 *
 * A virtual CPU that its host stops for a while looks just like either, but logs nothing in that
 * time. So a long delay is not enough: the CPU must be seen to be alive in it.
 */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/analysis/why/critical_path.h"
#include "reader/base/must.h"

#define STARVED_NS 100000000u
#define STARVED_CHANCES 200u /* interrupts and switches, at which the thread could have run */
#define STARVED_ANYWAY_NS 5000000000u

#define IDLE_NS LEAST_DELAY_NS
#define IDLE_INTERRUPTS 3u

struct starvation_watch {
	ARRAY(uint64_t) chances_since_ns; /* by CPU */
};

struct signs {
	uint64_t from_ns;
	uint64_t chances;
	uint64_t earliest_ns; /* of the occupants that were looked at */
	uint64_t idle_ns;
	uint64_t returns_to_idle; /* from an interrupt */
	bool chose_idle;
};

static bool count_chance(void *user, const struct occupant *occupant, uint64_t ns)
{
	struct signs *signs = user;

	(void)ns;
	signs->chances += occupant->time_ns > signs->from_ns &&
			  (occupant->by_switch || occupant->by_irq_entry);
	signs->earliest_ns = occupant->time_ns;
	return signs->chances < STARVED_CHANCES;
}

static void add(struct findings *findings, enum finding_kind kind, const struct dispatch *dispatch,
		const struct window *window, uint64_t duration_ns)
{
	findings_add(findings,
		     (struct finding){ .kind = kind,
				       .time_ns = dispatch->ready_ns,
				       .duration_ns = duration_ns,
				       .cpu = dispatch->cpu,
				       .dispatch = *dispatch },
		     window);
}

/* A yes also holds for each delay that began earlier, so it is cached to spare the walk. */
static bool had_chances(struct findings *findings, struct starvation_watch *watch, uint32_t cpu,
			const struct window *window)
{
	struct signs signs = { .from_ns = window->from_ns };
	uint64_t *known_ns;

	if (cpu >= findings->history->cpus.count)
		return false;
	known_ns = must(array_at(&watch->chances_since_ns, cpu));
	if (window->from_ns < *known_ns)
		return true;

	critical_path_occupants(findings->history, window, count_chance, &signs);
	if (signs.chances >= STARVED_CHANCES)
		*known_ns = signs.earliest_ns;
	return signs.chances >= STARVED_CHANCES;
}

static void find_starvation(struct findings *findings, void *state, const struct dispatch *dispatch,
			    struct window window)
{
	if (dispatch_delay_ns(dispatch) < STARVED_NS)
		return;

	window.from_ns = dispatch->ready_ns;
	window.occupant = dispatch->occupant;
	if (dispatch_delay_ns(dispatch) >= STARVED_ANYWAY_NS ||
	    had_chances(findings, state, dispatch->cpu, &window))
		add(findings, FINDING_STARVED, dispatch, &window, dispatch_delay_ns(dispatch));
}

static void free_watch(void *state)
{
	struct starvation_watch *watch = state;

	free(watch->chances_since_ns.items);
}

const struct detector starvation_detector = { .state_size = sizeof(struct starvation_watch),
					      .delay = find_starvation,
					      .free = free_watch };

static bool count_idle(void *user, const struct occupant *occupant, uint64_t ns)
{
	struct signs *signs = user;

	if (occupant->holder != HOLDER_IDLE)
		return true;
	signs->idle_ns += ns;
	if (occupant->time_ns > signs->from_ns) {
		signs->chose_idle |= occupant->by_switch;
		signs->returns_to_idle += !occupant->by_switch;
	}
	return true;
}

static void find_idle_cpu(struct findings *findings, void *state, const struct dispatch *dispatch,
			  struct window window)
{
	struct signs signs = { .from_ns = dispatch->ready_ns };
	const struct cpu_past *cpu;
	struct window until_busy;

	(void)state;
	if (dispatch->open || dispatch_delay_ns(dispatch) < IDLE_NS)
		return;
	cpu = &findings->history->cpus.items[dispatch->cpu];
	if (cpu->idle_end_ns <= dispatch->ready_ns)
		return;

	window.from_ns = dispatch->ready_ns;
	until_busy = window;
	until_busy.occupant = cpu->left_idle;
	critical_path_occupants(findings->history, &until_busy, count_idle, &signs);
	if (signs.idle_ns >= IDLE_NS &&
	    (signs.chose_idle || signs.returns_to_idle >= IDLE_INTERRUPTS))
		add(findings, FINDING_IDLE, dispatch, &window, signs.idle_ns);
}

const struct detector idle_detector = { .delay = find_idle_cpu };
