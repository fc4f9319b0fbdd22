/* The views against each other, and a recording against its buffer. */
#include <string.h>

#include "trial.h"

static uint64_t sum_of(const char *view, const char *column, const char *other_column)
{
	struct output *rows = run_view(ENDS_WITH(0), "%s", view);
	uint64_t sum = 0;

	while (next_row(rows))
		sum += or_zero(cell_number(rows, column)) +
		       (other_column ? or_zero(cell_number(rows, other_column)) : 0);
	return sum;
}

static uint64_t greatest_of(const char *view, const char *column)
{
	struct output *rows = run_view(ENDS_WITH(0), "%s", view);
	uint64_t greatest = 0;

	while (next_row(rows))
		raise_to(&greatest, or_zero(cell_number(rows, column)));
	return greatest;
}

static uint64_t worst_for(const char *budget)
{
	struct output *rows = run_view(ANY_VERDICT, "check --%s '*=1ns'", budget);

	while (next_row(rows))
		if (!strcmp(cell_text(rows, "check"), budget))
			return or_zero(cell_number(rows, "worst_ns"));
	reject("the budget has no row");
}

/* Where the truth leaves a choice, all views must make the same one. */
void compare_views_with_each_other(void)
{
	uint64_t irq_ns = sum_of("threads --by cpu", "irq_ns", NULL);
	struct bounds proven =
		truth_held(&trial.sim, trial.window, TRUTH_ANY, TRUTH_ANY, TRUTH_SOME);
	uint64_t ready_ns;

	expect_equal("the time of all threads", sum_of("threads", "run_ns", NULL),
		     sum_of("threads --by cpu", "busy_ns", "idle_ns"));
	expect_equal("the time of interrupts in all threads", sum_of("threads", "irq_ns", NULL),
		     irq_ns);
	expect_within("the time of all interrupts", sum_of("threads --by irq", "self_ns", NULL),
		      (struct bounds){ proven.least, irq_ns });
	if (trial.options[0])
		return;

	expect_equal("check's longest interrupt", worst_for("max-irq"),
		     greatest_of("threads --by irq", "max_ns"));

	/* The totals count the time before the scheduler starts, which is no delay for a budget. */
	ready_ns = greatest_of("threads", "ready_max_ns");
	for_intervals (&trial.sim, ready, SIM_READY) {
		if (may_be_boot(ready) && truth_is_whole(&trial.sim, ready) &&
		    truth_length(&trial.sim, ready) == ready_ns)
			return;
	}
	expect_equal("check's longest delay", worst_for("max-ready"), ready_ns);
}

void compare_recording(void)
{
	/* From a pipe, since this process still has the buffer open and so counts as its writer. */
	run_shell("rm -rf \"$EXPORT\" && cat \"$TRACE\" | \"$TBUF\" record - -o \"$EXPORT\"");
	run_shell(
		"views() { for view in switches threads; do \"$TBUF\" $view \"$1\" --format csv || exit; done; }; "
		"views \"$TRACE\" >\"$EXPORT.1\" && views \"$EXPORT\" >\"$EXPORT.2\" && "
		"diff \"$EXPORT.1\" \"$EXPORT.2\" >&2");
	trial.exact_figures++;
}
