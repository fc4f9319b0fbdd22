/* How long interrupts, spans and function calls took. */
#include <stdlib.h>

#include "reader/analysis/calls/calls.h"
#include "reader/analysis/check/metrics.h"
#include "reader/analysis/pairing.h"
#include "reader/base/must.h"
#include "reader/event/types.h"

/* Interrupts */

static struct sample irq_sample(struct metrics *metrics, uint64_t irq, uint32_t cpu,
				uint64_t from_ns)
{
	return (struct sample){
		.measure = MEASURE_IRQ,
		.subject = { irq, irq, tb_trace_name(trace_of(metrics), TB_NAME_IRQ, irq) },
		.from_ns = from_ns,
		.until_ns = tb_trace_info(trace_of(metrics))->last_ns,
		.cpu = cpu,
	};
}

static enum tb_next on_irq(void *user, const void *event)
{
	const struct tb_irq_data *irq = event;
	struct metrics *metrics = user;
	struct sample sample = irq_sample(metrics, irq->irq, irq->cpu, irq->time_ns);

	sample.least_ns = irq->has_exit ? irq->self_ns : 0;
	sample.most_ns = irq->self_ns;
	checker_sample(metrics->checker, &sample);
	metrics->irq_ended |= irq->has_exit;
	metrics->owed_exits += !irq->has_exit;
	return TB_CONTINUE;
}

/* An exit whose entry is not in the trace ends an interrupt of unknown length. */
static enum tb_next notice_lone_exit(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct metrics *metrics = user;
	bool lone = record_type(record) == TB_EV_IRQ_EXIT && !metrics->irq_ended;
	struct sample sample;

	metrics->irq_ended = false;
	if (lone && metrics->owed_exits) {
		metrics->owed_exits--;
	} else if (lone) {
		sample = irq_sample(metrics, record_irq(record), record->cpu, record->time_ns);
		sample.most_ns = TB_UNKNOWN;
		checker_sample(metrics->checker, &sample);
	}
	return TB_CONTINUE;
}

/* An interrupt that is not seen whole. */
static enum tb_next on_irq_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct metrics *metrics = user;
	bool entered = irq->entered_ns != TB_UNKNOWN;
	struct sample sample;

	if (irq->at_least_ns == TB_UNKNOWN)
		return TB_CONTINUE;
	sample = irq_sample(metrics, irq->irq, irq->cpu, entered ? irq->entered_ns : irq->from_ns);
	sample.until_ns = irq->until_ns;
	sample.least_ns = irq->at_least_ns;
	sample.most_ns = entered ? irq->at_least_ns : TB_UNKNOWN;
	sample.open = entered;
	checker_sample(metrics->checker, &sample);
	metrics->irq_ended |= !entered;
	return TB_CONTINUE;
}

/* Spans */

static struct sample span_sample(struct metrics *metrics, const struct partner *begin)
{
	struct tb_trace *trace = trace_of(metrics);
	uint32_t id = (uint32_t)begin->object;
	/* Across a gap only the part before it is proved, and that may lie before the scope. */
	bool proved = begin->time_ns + begin->least_ns >= metrics->checker->scope->since_ns;
	bool of_thread = !begin->in_irq && begin->ctx;

	return (struct sample){
		.measure = MEASURE_SPAN,
		.subject = { id, TB_UNKNOWN, tb_trace_string(trace, id) },
		.least_ns = proved ? begin->least_ns : 0,
		.most_ns = begin->duration_ns,
		.from_ns = begin->time_ns,
		.until_ns = proved || begin->duration_ns != TB_UNKNOWN
				    ? begin->time_ns + begin->least_ns
				    : tb_trace_info(trace)->last_ns,
		.thread = of_thread ? tb_trace_thread(trace, begin->cpu, begin->ctx) : NULL,
		.cpu = begin->cpu,
	};
}

static void give_span(struct metrics *metrics, const struct sample *sample)
{
	if (sample->subject.name)
		checker_sample(metrics->checker, sample);
	else if (scope_meets(metrics->checker->scope, sample->from_ns, sample->until_ns))
		checker_nameless(metrics->checker, MEASURE_SPAN);
}

static enum tb_next pair_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct metrics *metrics = user;
	struct partner begin = { .time_ns = record->time_ns,
				 .object = record_name_id(record),
				 .duration_ns = TB_UNKNOWN };
	const struct partner *ended;
	uint32_t type = record_type(record);
	struct sample sample;

	/* No budget covers locks or messages, so they are not paired. */
	if (event_edge(type) != EDGE_NONE &&
	    !(event_type(type)->class & (TB_CLASS_SPAN | TB_CLASS_SCHED)))
		return TB_CONTINUE;
	pairing_entry(metrics->spans, record, 0, &begin);

	if (type == TB_EV_SPAN_END) {
		sample = span_sample(metrics, &begin);
		give_span(metrics, &sample);
	}
	for (size_t i = 0; (ended = pairing_ended_span(metrics->spans, i)); i++) {
		sample = span_sample(metrics, ended);
		give_span(metrics, &sample);
	}
	return TB_CONTINUE;
}

static void finish_spans(struct metrics *metrics)
{
	uint64_t last_ns = tb_trace_info(trace_of(metrics))->last_ns;
	struct partner begin;

	for (uint32_t cursor = 0; pairing_next_open(metrics->spans, &cursor, last_ns, &begin);) {
		struct sample sample = span_sample(metrics, &begin);

		sample.open = true;
		give_span(metrics, &sample);
	}
	if (pairing_forgotten(metrics->spans))
		checker_nameless(metrics->checker, MEASURE_SPAN);
}

/* Functions */

static void on_return(void *user, const struct call_end *call)
{
	struct metrics *metrics = user;
	const char **name = must(array_at(&metrics->function_names, call->function->index));
	const struct tb_thread *thread = call->stack->thread;
	bool known = call->total_ns != TB_UNKNOWN;

	if (!*name)
		*name = function_label(trace_meta(trace_of(metrics)), call->function);

	checker_sample(
		metrics->checker,
		&(struct sample){
			.measure = MEASURE_FUNCTION,
			.subject = { call->function->index, call->function->traced, *name },
			.least_ns = known && call->ending != CALL_UNWOUND ? call->total_ns : 0,
			.most_ns = call->total_ns,
			.open = call->ending == CALL_CUT,
			.from_ns = call->time_ns - (known ? call->total_ns : 0),
			.until_ns = call->time_ns,
			.thread = thread && thread->id ? thread : NULL,
			.cpu = call->stack->cpu,
		});
}

/* A return whose call is not in the trace took an unknown time. */
static enum tb_next notice_orphan(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct metrics *metrics = user;
	uint64_t function = record_function(record);

	if (calls_summary(metrics->calls)->orphans == metrics->orphans)
		return TB_CONTINUE;
	metrics->orphans = calls_summary(metrics->calls)->orphans;
	checker_sample(
		metrics->checker,
		&(struct sample){
			.measure = MEASURE_FUNCTION,
			.subject = { ~function, function,
				     symbol_of_function(trace_meta(trace_of(metrics)), function)
					     ->function },
			.most_ns = TB_UNKNOWN,
			.from_ns = record->time_ns,
			.until_ns = record->time_ns,
		});
	return TB_CONTINUE;
}

int code_metrics_attach(struct metrics *metrics, struct tb_error *error)
{
	const struct call_consumer calls = { .user = metrics, .leave = on_return };
	int status = TB_OK;

	if (checker_wants(metrics->checker, MEASURE_IRQ))
		status = metrics_consume(metrics, TB_STREAM_IRQ_DATA, on_irq, error);
	if (!status && checker_wants(metrics->checker, MEASURE_IRQ))
		status = metrics_consume(metrics, TB_STREAM_ENTRIES, notice_lone_exit, error);
	if (!status && checker_wants(metrics->checker, MEASURE_IRQ))
		status = trace_on_slices(
			trace_of(metrics),
			&(struct slice_handlers){ .user = metrics, .irq = on_irq_slice }, error);
	if (!status && checker_wants(metrics->checker, MEASURE_SPAN)) {
		metrics->spans = pairing_new();
		status = metrics_consume(metrics, TB_STREAM_ENTRIES, pair_entry, error);
	}
	if (status || !checker_wants(metrics->checker, MEASURE_FUNCTION))
		return status;

	status = calls_consume(trace_of(metrics), &calls, &metrics->calls, error);
	return status ? status : metrics_consume(metrics, TB_STREAM_ENTRIES, notice_orphan, error);
}

void code_metrics_finish(struct metrics *metrics)
{
	trace_visit_open(trace_of(metrics),
			 &(struct slice_handlers){ .user = metrics, .irq = on_irq_slice });
	if (metrics->spans)
		finish_spans(metrics);
}
