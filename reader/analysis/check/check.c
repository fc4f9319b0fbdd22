/* Joins the history, the findings and the budgets of a check. */
#include "reader/analysis/check/check.h"

#include "reader/event/muted.h"

#define FINDING_CLASSES                                                                 \
	(TB_CLASS_SCHED | TB_CLASS_IRQ | TB_CLASS_LOCK | TB_CLASS_IPC | TB_CLASS_SPAN | \
	 TB_CLASS_MEMORY)

static void set_scope(struct check *check, uint64_t first_ns)
{
	check->scope = (struct scope){ selection_since(check->selection, first_ns),
				       selection_until(check->selection, first_ns) };
}

static enum tb_next on_first_entry(void *user, const void *record)
{
	struct check *check = user;
	uint64_t first_ns = tb_trace_info(check->history.trace)->first_ns;

	(void)record;
	set_scope(check, first_ns);
	return first_ns == TB_UNKNOWN ? TB_CONTINUE : TB_CANCEL;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct check *check = user;

	set_scope(check, trace_first_ns(check->history.trace, gap->time_ns));
	checker_gap(&check->checker, gap);
	if (!(gap->classes & FINDING_CLASSES) || !scope_meets_gap(&check->scope, gap))
		return TB_CONTINUE;

	check->gaps++;
	if (gap->cause == TB_GAP_OVERWRITTEN && gap->from_ns == TB_UNKNOWN) {
		check->wraps++;
		check->wrapped_until_ns = later(check->wrapped_until_ns, gap->until_ns);
	}
	return TB_CONTINUE;
}

/* For a loss that no gap tells of, at any time from `from_ns` on. */
static void count_loss(struct check *check, uint64_t from_ns, uint32_t classes)
{
	const struct tb_gap gap = { .time_ns = from_ns,
				    .from_ns = from_ns,
				    .until_ns = TB_UNKNOWN,
				    .count = TB_UNKNOWN,
				    .cpu = TB_ALL_CPUS,
				    .cause = TB_GAP_MISSING,
				    .classes = classes };

	on_gap(check, &gap);
}

static void settle(void *user)
{
	struct check *check = user;

	findings_settle(&check->findings);
	checker_settle(&check->checker);
}

/* A thread that starves for good ends no delay, and the ring would be overwritten meanwhile. */
static enum tb_next look_for_breach(void *user)
{
	struct check *check = user;

	if (!check->checker.breached)
		return TB_CONTINUE;
	check->checker.previewing = true;
	intervals_visit_open(&check->intervals);
	check->checker.previewing = false;
	return TB_CONTINUE;
}

void check_init(struct check *check, const struct selection *selection,
		const struct finding_rule *rules)
{
	*check = (struct check){
		.selection = selection,
		.scope = { 0, UINT64_MAX },
		.history = { .ageing = settle, .user = check },
		.findings = { .history = &check->history,
			      .scope = &check->scope,
			      .rules = rules,
			      .intervals = &check->intervals },
		.checker = { .history = &check->history,
			     .intervals = &check->intervals,
			     .scope = &check->scope },
		.intervals = { .history = &check->history },
		.shares = { .checker = &check->checker },
	};
}

int check_attach(struct check *check, struct tb_trace *trace, struct tb_error *error)
{
	struct tb_consumer consumer = { .size = sizeof(consumer),
					.user = check,
					.event = on_first_entry };
	int status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);

	if (!status)
		status = tb_trace_on_gaps(trace, TB_FIRST_PASS, on_gap, check, error);
	if (!status)
		status = history_attach(&check->history, trace, error);
	if (!status)
		status = findings_attach(&check->findings, error);
	checker_listen(&check->checker);
	if (!status)
		status = intervals_attach(&check->intervals, trace, error);
	if (!status)
		status = shares_attach(&check->shares, error);
	if (status || !check->checker.breached)
		return status;

	consumer.event = NULL;
	consumer.idle = look_for_breach;
	return tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);
}

static void pin(void *user, const struct tb_thread *stand_in)
{
	struct check *check = user;

	history_begin_sweep(&check->history, stand_in);
	findings_keep(&check->findings);
	checker_keep(&check->checker);
	intervals_pin(&check->intervals);
}

static bool release(void *user, const struct tb_thread *thread, const struct tb_thread *stand_in)
{
	struct check *check = user;

	(void)stand_in;
	if (!intervals_release(&check->intervals, thread) ||
	    !shares_retire(&check->shares, thread) || !checker_release(&check->checker, thread) ||
	    !findings_release(&check->findings, thread))
		return false;

	shares_forget(&check->shares, thread);
	history_forget(&check->history, thread);
	return true;
}

static void swept(void *user)
{
	struct check *check = user;

	history_end_sweep(&check->history);
	intervals_swept(&check->intervals);
}

void check_forget_threads(struct check *check)
{
	trace_forget_threads(check->history.trace, &(struct sweep_handlers){ .user = check,
									     .pin = pin,
									     .release = release,
									     .swept = swept });
}

int check_finish(struct check *check, struct tb_error *error)
{
	struct tb_trace *trace = check->history.trace;
	int status = history_status(&check->history, error);

	if (status)
		return status;

	check->checker.breached = NULL;
	if (trace_meta(trace)->cut_short)
		count_loss(check, tb_trace_info(trace)->last_ns, TB_CLASS_ALL);
	if (trace_meta(trace)->header.strays)
		count_loss(check, tb_trace_info(trace)->first_ns, TB_CLASS_ALL);
	if (meta_has_muted(trace_meta(trace), TB_NAME_IRQ))
		count_loss(check, tb_trace_info(trace)->first_ns, TB_CLASS_IRQ);
	if (meta_has_muted(trace_meta(trace), TB_NAME_OBJECT))
		count_loss(check, tb_trace_info(trace)->first_ns, TB_CLASS_LOCK | TB_CLASS_IPC);
	check->findings.ending = true;
	masking_finish(&check->history);
	intervals_visit_open(&check->intervals);
	shares_finish(&check->shares);
	checker_finish(&check->checker);
	findings_finish(&check->findings);
	return history_status(&check->history, error);
}

bool check_has_schedule(const struct check *check)
{
	const struct tb_trace_info *info = tb_trace_info(check->history.trace);

	return (check->history.has_switches || check->history.has_irqs) &&
	       scope_meets(&check->scope, info->first_ns, info->last_ns);
}

bool check_doubts_findings(const struct check *check, bool strict)
{
	/* With no budget, the findings are all that is checked. */
	return (strict || !check->checker.budgets.count) &&
	       (check->gaps || !check_has_schedule(check) || checker_clock_doubt(&check->checker));
}

enum verdict check_verdict(const struct check *check, bool strict)
{
	bool failed = strict && check->findings.list.count;
	bool doubted = check_doubts_findings(check, strict);

	for (size_t i = 0; i < check->checker.budgets.count; i++) {
		failed |= check->checker.budgets.items[i].verdict == VERDICT_BROKEN;
		doubted |= check->checker.budgets.items[i].verdict == VERDICT_INCONCLUSIVE;
	}
	return failed ? VERDICT_BROKEN : doubted ? VERDICT_INCONCLUSIVE : VERDICT_HOLDS;
}

void check_free(struct check *check)
{
	shares_free(&check->shares);
	intervals_free(&check->intervals);
	findings_free(&check->findings);
	history_free(&check->history);
}
