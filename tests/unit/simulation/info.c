/* tbuf info: what each ring holds, and how things stood at the end. */
#include <stdio.h>
#include <string.h>

#include "trial.h"

static const struct simulation *const sim = &trial.sim;

/* Moves to the row of the key "GROUP.INDEX.FIELD", or of FIELD alone. */
static bool find_key(struct output *rows, const char *group, uint32_t index, const char *field)
{
	char key[64];
	int length = group ? snprintf(key, sizeof(key), "%s.%u.%s,", group, index, field)
			   : snprintf(key, sizeof(key), "%s,", field);

	for (rows->line = 0; next_row(rows);)
		if (!strncmp(rows->lines.items[rows->line], key, (size_t)length))
			return true;
	return false;
}

static const char *text_at(struct output *rows, const char *group, uint32_t index,
			   const char *field)
{
	if (!find_key(rows, group, index, field))
		reject("there is no key for %s", field);
	return cell_text(rows, "value");
}

static uint64_t number_at(struct output *rows, const char *group, uint32_t index, const char *field)
{
	return number_in(text_at(rows, group, index, field));
}

static void compare_ring(struct output *rows, uint32_t cpu)
{
	uint64_t written = 0;
	uint64_t events = 0;
	uint64_t lost = 0;

	for (size_t i = sim->tracing_began; i < sim->events.count; i++) {
		const struct sim_event *event = &sim->events.items[i];

		if (event->cpu != cpu)
			continue;
		written = event->end_slot;
		events += event->survives ? 1 + event->resumes : 0;
		lost += event->survives ? 0 : event->end_slot - event->first_slot;
	}
	expect_equal("written", number_at(rows, "cpu", cpu, "written"), written);
	expect_equal("events", number_at(rows, "cpu", cpu, "events"), events);
	expect_equal("lost", number_at(rows, "cpu", cpu, "lost"), lost);
	expect_equal("delivered", number_at(rows, "cpu", cpu, "delivered"), written - lost);
}

static bool is_seen_at_the_end(uint32_t cpu)
{
	const struct sim_event *last = &sim->events.items[sim->last];

	for (size_t i = sim->last; i < sim->events.count; i++)
		if (sim->events.items[i].cpu == cpu && !sim->events.items[i].survives)
			return false;
	return last[-1].sight[cpu] == SIM_SEEN && last->type != TB_EV_FREEZE;
}

static void compare_running(struct output *rows, uint32_t cpu)
{
	const struct sim_holder *holder = &sim->events.items[sim->last].holders[cpu];
	bool proven = is_seen_at_the_end(cpu);

	expect_true_or_unknown("the running thread", number_at(rows, "running", cpu, "name"),
			       holder->thread, proven);
	if (proven)
		expect_equal("irq_depth", number_at(rows, "running", cpu, "irq_depth"),
			     holder->irq_depth);
	expect_true_or_unknown("irq", number_at(rows, "running", cpu, "irq"),
			       holder->irq ? holder->irq : TB_UNKNOWN, proven);
}

static void compare_other_thread(struct output *rows, uint32_t index,
				 const struct sim_interval *state)
{
	const char *name = state && state->kind == SIM_READY ? "ready" : "waiting";
	bool proven = state && truth_is_unbroken(sim, state);
	const char *said = text_at(rows, "other_threads", index, "state");

	if (!*said && !proven)
		return;
	/* Unless its return is seen, a thread that was woken early seems to wait. */
	if (state && state->kind == SIM_READY && truth_woke_early(state) &&
	    !strcmp(said, "waiting"))
		return;
	if (!state || state->kind == SIM_RUN || strcmp(said, name))
		reject("its state was another");

	expect_true_or_unknown("for_ns", number_at(rows, "other_threads", index, "for_ns"),
			       truth_length(sim, state), proven);
	if (state->kind == SIM_WAIT)
		expect_true_or_unknown("the object of the wait",
				       number_at(rows, "other_threads", index, "on"),
				       state->object ? state->object : TB_UNKNOWN,
				       proven && truth_object_is_seen(sim, state));
}

void compare_info(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "info");
	uint32_t proven_states = 0;

	expect_equal("first_ns", number_at(rows, NULL, 0, "first_ns"), trial.window.from_ns);
	expect_equal("last_ns", number_at(rows, NULL, 0, "last_ns"), trial.window.until_ns);
	for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++) {
		compare_ring(rows, cpu);
		compare_running(rows, cpu);
	}

	for (uint32_t i = 0; find_key(rows, "other_threads", i, "name"); i++) {
		const struct sim_interval *state =
			truth_state(sim, (uint32_t)cell_number(rows, "value"), sim->last);

		compare_other_thread(rows, i, state);
		proven_states += state && truth_is_unbroken(sim, state);
	}
	for (uint32_t thread = 1; thread <= sim->serials; thread++) {
		const struct sim_interval *state = truth_state(sim, thread, sim->last);

		proven_states -= state && state->kind != SIM_RUN && truth_is_unbroken(sim, state);
	}
	expect_equal("the count of threads left out", proven_states, 0);
}
