/* One schedule under test: running the program on it, and holding what it prints to the truth. */
#ifndef TRIAL_H
#define TRIAL_H

#include "truth.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

struct trial {
	struct simulation sim;
	uint64_t seed;
	struct time_window window; /* what the options choose */
	char options[64];	   /* --since and --until, or empty */
	char folder[64];	   /* for exports */
	uint64_t exact_figures;	   /* of all trials: those that had only one right value */
};

extern struct trial trial;

/* Lines of text, split into cells. It is good until the next command. */
struct output {
	ARRAY(char) text;
	ARRAY(char *) lines;
	size_t line; /* the present one; a CSV's heading is 0 */
	int status;
	char messages[4096]; /* its standard error */
};

/* Runs a shell command, in which $TBUF is the program and $TRACE the trace. It must end with 0. */
PRINTF_LIKE(1) struct output *run_shell(const char *format, ...);

/*
 * Runs `tbuf COMMAND` for CSV in the trial's window. `statuses` has a bit for each that is right.
 */
PRINTF_LIKE(2) struct output *run_view(unsigned int statuses, const char *format, ...);
#define ENDS_WITH(status) (1u << (status))
#define ANY_VERDICT (ENDS_WITH(0) | ENDS_WITH(1) | ENDS_WITH(3)) /* of `tbuf check` */

bool next_row(struct output *output);

/* Of the present row. The text is good until the next call. */
const char *cell_text(const struct output *output, const char *column);

/* An empty cell is TB_UNKNOWN, "t12" is 12, "idle" is 0, and "1.25" is 125. */
uint64_t cell_number(const struct output *output, const char *column);
uint64_t number_in(const char *text);

/* Fails the test, and says how to see the failure again. */
PRINTF_LIKE(1) _Noreturn void reject(const char *format, ...);

/* Unknown is right only where the trace proves nothing. */
void expect_within(const char *what, uint64_t printed, struct bounds truth);
void expect_equal(const char *what, uint64_t printed, uint64_t truth);

/* It must be known if `proven`, and else may be. */
void expect_true_or_unknown(const char *what, uint64_t printed, uint64_t truth, bool proven);

/* A summary of the whole trace must say once how much was lost. */
void expect_loss_is_told(const struct output *output);

#define cell_within(output, column, truth) expect_within(column, cell_number(output, column), truth)
#define cell_equals(output, column, truth) expect_equal(column, cell_number(output, column), truth)

void trial_free_output(void);

static inline bool in_window(size_t event)
{
	uint64_t time_ns = trial.sim.events.items[event].time_ns;

	return trial.sim.events.items[event].survives && time_ns >= trial.window.from_ns &&
	       time_ns <= trial.window.until_ns;
}

static inline const struct sim_interval *interval_at(size_t index)
{
	return index == SIM_NONE ? NULL : &trial.sim.intervals.items[index];
}

static inline uint64_t or_zero(uint64_t figure)
{
	return figure == TB_UNKNOWN ? 0 : figure;
}

static inline void raise_to(uint64_t *greatest, uint64_t value)
{
	*greatest = value > *greatest ? value : *greatest;
}

static inline bool touches_window(const struct sim_interval *interval)
{
	struct time_window extent = truth_extent(&trial.sim, interval);

	return interval->begin <= trial.sim.last && interval->end >= trial.sim.first &&
	       extent.from_ns <= trial.window.until_ns && extent.until_ns >= trial.window.from_ns;
}

static inline bool within_window(const struct sim_interval *interval)
{
	return truth_contains(trial.window, truth_extent(&trial.sim, interval));
}

/* The time before the first switch may be the kernel's start, which is no delay. */
bool may_be_boot(const struct sim_interval *interval);

/* The comparisons. Each takes the present trial through one view. */
void compare_list(void);
void compare_switches(void);
void compare_ready(void);
void compare_info(void);
void compare_threads(void);
void compare_cpus(void);
void compare_interrupts(void);
void compare_jobs(void);
void compare_locks(void);
void compare_spans(void);
void compare_queues(void);
void compare_latencies(void);
void compare_values(void);
void compare_memory(void);
void compare_load(void);
void compare_timeline(void);
void compare_why(void);
void compare_budgets(void);
void compare_shares(void);
void compare_deadlocks(void);
void compare_profile(void);
void compare_perfetto(void);
void compare_ctf(void);
void compare_recording(void);
void compare_views_with_each_other(void);

#endif
