/*
 * A span that now and then takes many times its usual CPU time, or a callback that keeps a woken
 * thread from its CPU. A span with a fixed name marks any work at all, so it has to do both.
 */
#include "reader/analysis/check/outliers.h"

#define SLOW_SPAN_EXCESS_NS 1000000u
#define SLOW_SPAN_SAMPLES 3u
#define HOLD_UP_NS 5000000u

enum slow_span_variant {
	OUTLIER,
	HOLDS_UP
};

/* A process that logs no switches shows only how long its spans last. */
static bool has_only_elapsed_time(const struct history *history)
{
	return !history->has_switches && trace_meta(history->trace)->header.pid;
}

/* Unknown for one that is not seen from its beginning, and for one of idle, which is a sleep. */
static uint64_t own_time_ns(const struct history *history, const struct interval *span)
{
	struct tb_trace *trace = history->trace;
	const struct tb_cpu_info *cpu = tb_trace_cpu(trace, span->cpu);

	if (!span->is_new || span->nested || interval_value(trace_meta(trace), span) == TB_UNKNOWN)
		return TB_UNKNOWN;
	if (span->thread)
		return has_only_elapsed_time(history) ? span->least : span->cpu_ns;
	return cpu && cpu->irq_depth ? earlier(span->cpu_ns, span->least) : TB_UNKNOWN;
}

static void take_span(struct findings *findings, void *state, const struct interval *span)
{
	uint64_t length_ns = own_time_ns(findings->history, span);
	bool is_callback = span->subject.id != TB_UNKNOWN; /* it is named at run time */
	struct finding finding;
	bool suspect;

	if (length_ns == TB_UNKNOWN)
		return;
	suspect = outliers_add(state, findings, span->subject.key,
			       (struct time_range){ span->from_ns, span->until_ns }, length_ns);
	if (!suspect && (!is_callback || length_ns < HOLD_UP_NS))
		return;

	finding = (struct finding){ .kind = FINDING_SLOW_SPAN,
				    .time_ns = span->from_ns,
				    .until_ns = span->until_ns,
				    .duration_ns = length_ns,
				    .unfinished = span->open,
				    .cpu = span->cpu,
				    .dispatch = dispatch_of(span->thread),
				    .any_thread = true,
				    .subject = span->subject.key,
				    .subject_name = span->subject.name,
				    .slow.elapsed = span->thread &&
						    has_only_elapsed_time(findings->history) };
	findings_note_victim(findings, &finding);
	if (suspect && (is_callback || finding.victim_ns >= SLOW_SPAN_EXCESS_NS))
		findings_add(findings, finding, NULL);

	finding.variant = HOLDS_UP;
	if (is_callback && length_ns >= HOLD_UP_NS && finding.victim_ns >= HOLD_UP_NS)
		findings_add(findings, finding, NULL);
}

static int attach(struct findings *findings, void *state, struct tb_error *error)
{
	(void)findings;
	(void)error;
	*(struct outliers *)state = (struct outliers){ .least_excess_ns = SLOW_SPAN_EXCESS_NS,
						       .least_count = SLOW_SPAN_SAMPLES };
	return TB_OK;
}

/* A callback that is slow by both rules is told once, as an outlier. */
static bool confirm(const struct findings *findings, void *state, struct finding *finding)
{
	const struct outliers *outliers = state;
	const struct lengths *lengths = map_get(&outliers->subjects, finding->subject);

	(void)findings;

	/* No host stops a CPU in every run. */
	if (finding->variant == HOLDS_UP && lengths && lengths->all.count >= SLOW_SPAN_SAMPLES &&
	    lengths->all.min >= HOLD_UP_NS)
		finding->may_be_stall = false;
	return outliers_confirm(outliers, finding->subject, finding) ==
	       (finding->variant == OUTLIER);
}

static void free_outliers(void *state)
{
	outliers_free(state);
}

const struct detector slow_span_detector = { .state_size = sizeof(struct outliers),
					     .by_time_alone = true,
					     .attach = attach,
					     .intervals = KIND_BIT(INTERVAL_SPAN),
					     .take = take_span,
					     .confirm = confirm,
					     .free = free_outliers };
