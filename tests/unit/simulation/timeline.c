/* tbuf timeline: each column's look must be one that the truth in that column allows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

#define LABEL_WIDTH 18
#define COLUMNS 1500

enum look {
	RUNNING,
	BRIEF,
	READY,
	WAITING,
	ON_A_LOCK,
	IRQ,
	IDLE,
	GAP,
	BLANK,
	LETTER, /* of a label, which stands on a run or a wait */
};

#define MAY(look) (1u << (look))
#define MAY_RUN (MAY(RUNNING) | MAY(BRIEF))
#define MAY_BE_UNKNOWN (MAY(GAP) | MAY(BLANK))

static const struct simulation *const sim = &trial.sim;

struct lane {
	enum look looks[COLUMNS];
	char letters[COLUMNS + 1];
};

static void read_lane(const char *text, struct lane *lane)
{
	static const char *const glyphs[] = { "█", "▄", "▒", "─", "━", "!", "·", "?", " " };

	memset(lane, 0, sizeof(*lane));
	text += strnlen(text, LABEL_WIDTH);
	for (size_t column = 0; column < COLUMNS; column++) {
		enum look look = RUNNING;

		while (look < LETTER && strncmp(text, glyphs[look], strlen(glyphs[look])))
			look++;
		if (look == BLANK && column && lane->looks[column - 1] == LETTER)
			look = LETTER;

		lane->looks[column] = *text ? look : BLANK;
		if (lane->looks[column] == LETTER)
			lane->letters[column] = *text;
		text += !*text ? 0 : look == LETTER ? 1 : strlen(glyphs[look]);
	}
}

/* The events whose steps lie in these columns, or within a nanosecond of them. */
static void events_of(size_t column, size_t end_column, size_t *first, size_t *last)
{
	uint64_t length_ns = trial.window.until_ns - trial.window.from_ns;
	uint64_t from_ns = trial.window.from_ns + length_ns * column / COLUMNS;

	*first = truth_event_at(sim, from_ns - (column != 0));
	*last = truth_event_at(sim, trial.window.from_ns + length_ns * end_column / COLUMNS + 1);
}

static bool is_own_entry(uint32_t cpu, size_t event)
{
	return sim->events.items[event].cpu == cpu && sim->events.items[event].survives;
}

static unsigned int looks_of_cpu(uint32_t cpu, size_t event)
{
	const struct sim_holder *holder = &sim->events.items[event].holders[cpu];
	unsigned int looks = holder->irq      ? MAY(IRQ)
			     : holder->thread ? MAY_RUN | MAY(LETTER)
					      : MAY(IDLE);

	/*
	 * A run shows under an interrupt that fills little of a column, and a run of no length too.
	 */
	unsigned int glimpse = holder->thread ? MAY(BRIEF) : 0;

	switch (sim->events.items[event].sight[cpu]) {
	case SIM_SEEN:
		return looks;
	case SIM_DOUBTFUL:
		return looks | MAY_BE_UNKNOWN | glimpse;
	default:
		return MAY_BE_UNKNOWN | (is_own_entry(cpu, event) ? glimpse : 0);
	}
}

static unsigned int looks_of_wait(const struct sim_interval *wait)
{
	return MAY(wait->key == TB_WAIT_LOCK ? ON_A_LOCK : WAITING) | MAY(LETTER);
}

static unsigned int looks_of_thread(const struct sim_interval *state, size_t event)
{
	unsigned int doubt;

	if (!state)
		return MAY_BE_UNKNOWN;
	if (state->kind == SIM_RUN) {
		unsigned int looks = looks_of_cpu(state->cpu, event);

		return (looks & ~MAY(LETTER)) | (looks & MAY(IRQ) ? MAY_RUN : 0);
	}

	doubt = truth_is_unbroken(sim, state) ? 0 : MAY_BE_UNKNOWN;
	if (state->kind == SIM_WAIT)
		return doubt | looks_of_wait(state);
	/* Unless its return is seen, a thread that was woken early seems to wait. */
	if (doubt && truth_woke_early(state))
		doubt |= looks_of_wait(interval_at(state->previous));
	return doubt | MAY(READY);
}

static bool label_fits_wait(const char *label, const struct sim_interval *wait)
{
	const char *reason = wait->key == TB_WAIT_LOCK	  ? "lock"
			     : wait->key == TB_WAIT_SLEEP ? "sleep"
							  : "receive";
	char whole[32];

	snprintf(whole, sizeof(whole), "%s %c%u", wait->key == TB_WAIT_LOCK ? "waits for" : reason,
		 SIM_OBJECT_LETTER, wait->object);
	return !strcmp(label, whole) ||
	       (!strcmp(label, reason) && !(wait->object && truth_object_is_seen(sim, wait)));
}

/* `thread` is 0 for the lane of `cpu`. */
static void compare_label(const char *label, size_t column, uint32_t cpu, uint32_t thread)
{
	size_t event;
	size_t last;

	for (events_of(column, column + strlen(label), &event, &last); event <= last; event++) {
		const struct sim_interval *state = truth_state(sim, thread, event);

		if (thread && state && state->kind == SIM_READY && truth_woke_early(state))
			state = interval_at(state->previous);
		if (thread ? state && state->kind == SIM_WAIT && label_fits_wait(label, state)
			   : number_in(label) == sim->events.items[event].holders[cpu].thread)
			return;
	}
	reject("the label \"%s\" in column %zu is wrong", label, column);
}

static void compare_lane(const char *text, uint32_t cpu, uint32_t thread)
{
	const struct sim_interval *state = NULL;
	struct lane lane;

	read_lane(text, &lane);
	for (size_t column = 0; column < COLUMNS; column++) {
		unsigned int allowed = 0;
		size_t event;
		size_t last;

		for (events_of(column, column + 1, &event, &last); event <= last; event++) {
			if (thread && !(state && state->begin <= event && event < state->end))
				state = truth_state(sim, thread, event);
			allowed |=
				thread ? looks_of_thread(state, event) : looks_of_cpu(cpu, event);
		}
		if (!(allowed & MAY(lane.looks[column])))
			reject("column %zu, after @%lluns, has look %d, and may have those in %#x",
			       column, (unsigned long long)truth_time(sim, last),
			       lane.looks[column], allowed);
		trial.exact_figures += !(allowed & (allowed - 1));

		if (lane.letters[column] && !(column && lane.letters[column - 1]))
			compare_label(lane.letters + column, column, cpu, thread);
	}
}

void compare_timeline(void)
{
	struct output *lines =
		run_shell("exec \"$TBUF\" timeline \"$TRACE\" --lanes 100 --width %d %s",
			  LABEL_WIDTH + COLUMNS, trial.options);
	uint64_t drawn_ns = 0;
	uint32_t cpus = 0;

	while (next_row(lines)) {
		const char *line = lines->lines.items[lines->line];

		if (!strncmp(line, "CPU ", strlen("CPU "))) {
			compare_lane(line, cpus++, 0);
		} else if (line[0] == SIM_THREAD_LETTER) {
			uint32_t thread = (uint32_t)strtoul(line + 1, NULL, 10);

			compare_lane(line, 0, thread);
			drawn_ns +=
				truth_held(sim, trial.window, TRUTH_ANY, thread, TRUTH_ANY).least;
		}
	}
	expect_equal("the count of CPUs", cpus, sim->cpu_count);
	expect_equal("the time of the threads that have lanes", drawn_ns,
		     truth_held(sim, trial.window, TRUTH_ANY, TRUTH_SOME, TRUTH_ANY).least);
}
