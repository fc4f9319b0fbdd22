/* One check of a trace: its findings, its budgets, and what they come to. */
#ifndef READER_ANALYSIS_CHECK_CHECK_H
#define READER_ANALYSIS_CHECK_CHECK_H

#include "reader/analysis/check/findings.h"
#include "reader/analysis/check/shares.h"
#include "reader/analysis/selection.h"

struct check {
	const struct selection *selection; /* its times choose what is judged */
	struct scope scope;
	struct history history;
	struct findings findings;
	struct checker checker;
	struct intervals intervals;
	struct shares shares;
	uint64_t gaps;	/* that could hide a finding */
	uint64_t wraps; /* those that a ring overwrote before its oldest entry */
	uint64_t wrapped_until_ns;
};

/* Add the budgets to `checker` next. `check` must stay where it is until it is freed. */
void check_init(struct check *check, const struct selection *selection,
		const struct finding_rule *rules);

int check_attach(struct check *check, struct tb_trace *trace, struct tb_error *error);

/* For a trace that is followed: keeps memory flat, however many threads come and go. */
void check_forget_threads(struct check *check);

/* After processing. */
int check_finish(struct check *check, struct tb_error *error);

/* Whether there were switches or interrupts in which to find something. */
bool check_has_schedule(const struct check *check);

/* Whether a finding may be hidden, and that keeps the check from passing. */
bool check_doubts_findings(const struct check *check, bool strict);

/* With `strict`, a finding breaks the check as a budget does. */
enum verdict check_verdict(const struct check *check, bool strict);

/* All but the budgets. */
void check_free(struct check *check);

#endif
