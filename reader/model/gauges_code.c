/* How long interrupts, spans and function calls took. */
#include <stdlib.h>

#include "reader/base/record.h"
#include "reader/model/calls.h"
#include "reader/model/gauges.h"
#include "reader/model/pairing.h"

/* Interrupts */

static struct sample irq_sample(struct gauges *gauges, uint64_t irq, uint32_t cpu, uint64_t from_ns)
{
	return (struct sample){
		.measure = MEASURE_IRQ,
		.subject = { irq, irq, tb_trace_name(trace_of(gauges), TB_NAME_IRQ, irq) },
		.from_ns = from_ns,
		.until_ns = tb_trace_info(trace_of(gauges))->last_ns,
		.cpu = cpu,
	};
}

static enum tb_next on_irq(void *user, const void *event)
{
	const struct tb_irq_data *irq = event;
	struct gauges *gauges = user;
	struct sample sample = irq_sample(gauges, irq->irq, irq->cpu, irq->time_ns);

	sample.least_ns = irq->has_exit ? irq->self_ns : 0;
	sample.most_ns = irq->self_ns;
	judge_sample(gauges->judge, &sample);
	gauges->irq_ended |= irq->has_exit;
	gauges->owed_exits += !irq->has_exit;
	return TB_CONTINUE;
}

/* An exit whose entry is not in the trace ends an interrupt of unknown length. */
static enum tb_next notice_lone_exit(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct gauges *gauges = user;
	bool lone = record_type(record) == TB_EV_IRQ_EXIT && !gauges->irq_ended;
	struct sample sample;

	gauges->irq_ended = false;
	if (lone && gauges->owed_exits) {
		gauges->owed_exits--;
	} else if (lone) {
		sample = irq_sample(gauges, record->words[0], record->cpu, record->time_ns);
		sample.most_ns = TB_UNKNOWN;
		judge_sample(gauges->judge, &sample);
	}
	return TB_CONTINUE;
}

/* An interrupt that is not seen whole. */
static enum tb_next on_irq_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct gauges *gauges = user;
	bool entered = irq->entered_ns != TB_UNKNOWN;
	struct sample sample;

	if (irq->at_least_ns == TB_UNKNOWN)
		return TB_CONTINUE;
	sample = irq_sample(gauges, irq->irq, irq->cpu, entered ? irq->entered_ns : irq->from_ns);
	sample.until_ns = irq->until_ns;
	sample.least_ns = irq->at_least_ns;
	sample.most_ns = entered ? irq->at_least_ns : TB_UNKNOWN;
	sample.open = entered;
	if (gauges->at_end)
		gauges_leave_open(gauges, &sample);
	judge_sample(gauges->judge, &sample);
	gauges->irq_ended |= !entered;
	return TB_CONTINUE;
}

/* Spans */

static struct sample span_sample(struct gauges *gauges, const struct partner *begin)
{
	struct tb_trace *trace = trace_of(gauges);
	uint32_t id = (uint32_t)begin->object;
	/* Across a gap only the part before it is proved, and that may lie before the scope. */
	bool proved = begin->time_ns + begin->least_ns >= gauges->judge->scope->since_ns;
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

static void give_span(struct gauges *gauges, const struct sample *sample)
{
	if (sample->subject.name)
		judge_sample(gauges->judge, sample);
	else if (scope_meets(gauges->judge->scope, sample->from_ns, sample->until_ns))
		judge_nameless(gauges->judge, MEASURE_SPAN);
}

static enum tb_next pair_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct gauges *gauges = user;
	struct partner begin = { .time_ns = record->time_ns,
				 .object = record->words[0],
				 .duration_ns = TB_UNKNOWN };
	const struct partner *ended;
	uint32_t type = record_type(record);
	struct sample sample;

	/* Locks and messages would be paired for nothing. */
	if (type >= TB_EV_BLOCK && type <= TB_EV_IPC_RECEIVE)
		return TB_CONTINUE;
	if (pairing_entry(gauges->spans, record, 0, &begin) < 0) {
		gauges->judge->history->out_of_memory = true;
		return TB_STOP;
	}

	if (type == TB_EV_SPAN_END) {
		sample = span_sample(gauges, &begin);
		give_span(gauges, &sample);
	}
	for (size_t i = 0; (ended = pairing_ended_span(gauges->spans, i)); i++) {
		sample = span_sample(gauges, ended);
		give_span(gauges, &sample);
	}
	return TB_CONTINUE;
}

static void finish_spans(struct gauges *gauges)
{
	uint64_t last_ns = tb_trace_info(trace_of(gauges))->last_ns;
	struct partner begin;

	for (uint32_t cursor = 0; pairing_next_open(gauges->spans, &cursor, last_ns, &begin);) {
		struct sample sample = span_sample(gauges, &begin);

		gauges_leave_open(gauges, &sample);
		give_span(gauges, &sample);
	}
	if (pairing_forgotten(gauges->spans))
		judge_nameless(gauges->judge, MEASURE_SPAN);
}

/* Functions */

static void on_return(void *user, const struct call_end *call)
{
	struct gauges *gauges = user;
	const char **name = array_at(&gauges->function_names, call->function->index);
	const struct tb_thread *thread = call->stack->thread;
	bool known = call->total_ns != TB_UNKNOWN;

	gauges->judge->history->out_of_memory |= !name;
	if (!name)
		return;
	if (!*name)
		*name = function_label(trace_meta(trace_of(gauges)), call->function);

	judge_sample(gauges->judge,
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
	struct gauges *gauges = user;
	uint64_t function = record->words[0];

	if (calls_summary(gauges->calls)->orphans == gauges->orphans)
		return TB_CONTINUE;
	gauges->orphans = calls_summary(gauges->calls)->orphans;
	judge_sample(gauges->judge,
		     &(struct sample){
			     .measure = MEASURE_FUNCTION,
			     .subject = { ~function, function,
					  symbol_of_function(trace_meta(trace_of(gauges)), function)
						  ->function },
			     .most_ns = TB_UNKNOWN,
			     .from_ns = record->time_ns,
			     .until_ns = record->time_ns,
		     });
	return TB_CONTINUE;
}

int code_gauges_attach(struct gauges *gauges, struct tb_error *error)
{
	const struct call_consumer calls = { .user = gauges, .leave = on_return };
	int status = TB_OK;

	if (judge_wants(gauges->judge, MEASURE_IRQ))
		status = gauges_consume(gauges, TB_STREAM_IRQ_DATA, on_irq, error);
	if (!status && judge_wants(gauges->judge, MEASURE_IRQ))
		status = gauges_consume(gauges, TB_STREAM_ENTRIES, notice_lone_exit, error);
	if (!status && judge_wants(gauges->judge, MEASURE_IRQ))
		status = trace_on_slices(
			trace_of(gauges),
			&(struct slice_handlers){ .user = gauges, .irq = on_irq_slice }, error);
	if (!status && judge_wants(gauges->judge, MEASURE_SPAN)) {
		gauges->spans = pairing_new();
		status = gauges->spans
				 ? gauges_consume(gauges, TB_STREAM_ENTRIES, pair_entry, error)
				 : error_memory(error);
	}
	if (status || !judge_wants(gauges->judge, MEASURE_FUNCTION))
		return status;

	status = calls_consume(trace_of(gauges), &calls, &gauges->calls, error);
	return status ? status : gauges_consume(gauges, TB_STREAM_ENTRIES, notice_orphan, error);
}

void code_gauges_finish(struct gauges *gauges)
{
	trace_visit_open(trace_of(gauges),
			 &(struct slice_handlers){ .user = gauges, .irq = on_irq_slice });
	if (gauges->spans)
		finish_spans(gauges);
}
