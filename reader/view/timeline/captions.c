/* Naming a timeline's lanes and tracks. */
#include "reader/view/timeline/captions.h"

#include "reader/event/record.h"
#include "reader/symbols/span_name.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

static void caption_span(struct text *text, struct tb_trace *trace, uint32_t type, uint64_t id)
{
	text_add(text, span_name(trace_meta(trace), (struct span_key){ type, id }));
}

static void caption_request(struct text *text, struct tb_trace *trace, uint32_t kind, uint64_t id)
{
	text_add(text, kind == TB_NAME_SYSCALL ? "syscall "
		       : kind == TB_NAME_FAULT ? "fault "
					       : "call ");
	describe_id(text, trace, kind, id);
}

static void caption_function(struct text *text, struct tb_trace *trace, uint64_t function)
{
	const struct symbol *symbol = symbol_of_function(trace_meta(trace), function);

	if (symbol->function)
		text_add(text, symbol->function);
	else
		text_symbol(text, symbol);
}

static void caption_plot(struct text *text, struct tb_trace *trace, const struct lane *lane)
{
	static const char *const kinds[] = { "value ", "queue ", "heap ", "counter " };

	text_add(text, kinds[lane->sort]);
	if (lane->sort == SERIES_VALUE) {
		caption_span(text, trace, TB_EV_SPAN_BEGIN, lane->id);
	} else if (lane->sort == SERIES_COUNTER) {
		text_printf(text, "%u, CPU %u", (unsigned int)lane->id + 1, lane->cpu);
	} else {
		describe_id(text, trace, TB_NAME_OBJECT, lane->id);
	}
}

void caption_lane(struct text *text, struct tb_trace *trace, const struct lane *lane)
{
	switch (lane->kind) {
	case LANE_CPU:
		text_printf(text, "CPU %u", lane->cpu);
		break;
	case LANE_IRQ:
		text_add(text, lane->id == TB_UNKNOWN ? "irqs masked" : "irq ");
		if (lane->id != TB_UNKNOWN)
			describe_id(text, trace, TB_NAME_IRQ, lane->id);
		break;
	case LANE_THREAD:
		describe_thread(text, lane->thread->id, lane->thread->name);
		break;
	case LANE_SPAN:
		text_add(text, "span ");
		caption_span(text, trace, lane->sort, lane->id);
		break;
	case LANE_REQUEST:
		caption_request(text, trace, lane->sort, lane->id);
		break;
	default:
		caption_plot(text, trace, lane);
	}
}

static void caption_wait(struct text *text, struct tb_trace *trace, const struct track_key *key)
{
	bool for_lock = key->reason == TB_WAIT_LOCK && key->detail != TB_UNKNOWN;

	text_add(text, for_lock ? "waits for" : state_name(key->reason));
	if (key->detail != TB_UNKNOWN) {
		text_char(text, ' ');
		describe_id(text, trace, TB_NAME_OBJECT, key->detail);
	}
}

void caption_track(struct text *text, struct tb_trace *trace, const struct track_key *key)
{
	const struct tb_thread *thread = trace_thread_at(trace, key->thread);

	if (key->activity == ACTIVITY_RUNNING && thread)
		describe_thread(text, thread->name ? TB_UNKNOWN : thread->id, thread->name);
	else if (key->activity == ACTIVITY_WAITING)
		caption_wait(text, trace, key);
	else if (key->detail == TB_UNKNOWN)
		return;
	else if (key->activity == ACTIVITY_HOLDING)
		describe_id(text, trace, TB_NAME_OBJECT, key->detail);
	else if (key->activity == ACTIVITY_IRQ)
		describe_id(text, trace, TB_NAME_IRQ, key->detail);
	else if (key->activity == ACTIVITY_SPAN)
		caption_span(text, trace, key->reason, key->detail);
	else if (key->activity == ACTIVITY_CALL)
		caption_function(text, trace, key->detail);
	else if (key->activity == ACTIVITY_REQUEST)
		caption_request(text, trace, key->reason, key->detail);
}
