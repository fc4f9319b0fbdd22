/*
 * Perfetto's native protobuf: the schedule as ftrace events, and all else as events on tracks.
 * Its importer sorts by time and keeps the file's order among equals, so a slice may be written
 * late.
 */
#include <stdlib.h>

#include "reader/base/function.h"
#include "reader/model/describe.h"
#include "reader/model/pairing.h"
#include "reader/model/trace.h"
#include "reader/output/export/perfetto_tracks.h"
#include "reader/output/exporter.h"

/* Of one name in one context. Beyond it, the oldest is taken never to end. */
#define MAX_SPAN_DEPTH 256u

struct perfetto {
	struct tb_trace *trace;
	struct meta *meta;
	struct linux_view view;
	struct tracks tracks;
	struct pairing *pairing;
	ARRAY(bool) named; /* by a function's index */
	bool in_gap[PERFETTO_MAX_CPUS];
	bool too_many_cpus;
	struct packets packets;
	char text[ENTRY_TEXT_BYTES];
};

static void put(struct perfetto *export, struct mark mark)
{
	packet_mark(&export->packets, &mark);
}

static enum tb_next carry_on(const struct perfetto *export)
{
	bool failed = export->packets.out->failure || export->meta->out_of_memory;

	return failed ? TB_STOP : TB_CONTINUE;
}

static void on_linux_event(void *user, const struct linux_event *event)
{
	struct perfetto *export = user;

	packet_linux_event(&export->packets, event);
}

/* Function calls */

static void *on_enter(void *user, const struct call_start *call)
{
	struct perfetto *export = user;
	struct track *track = track_of_calls(&export->tracks, call->stack);
	bool *named = array_at(&export->named, call->function->index);
	uint64_t name_id = (uint64_t)call->function->index + 1;

	export->meta->out_of_memory |= !named;
	if (named && !*named) {
		packet_name(&export->packets, name_id,
			    function_label(export->meta, call->function));
		*named = true;
	}
	put(export, (struct mark){ MARK_BEGIN, call->time_ns, track->uuid, .name_id = name_id });
	return NULL;
}

static void on_leave(void *user, const struct call_end *call)
{
	struct perfetto *export = user;

	put(export, (struct mark){ MARK_END, call->time_ns,
				   track_of_calls(&export->tracks, call->stack)->uuid,
				   .note = call->record ? NULL : "its exit is not in the trace" });
}

/* Spans. Only one whose length is known is a slice. */

static struct track *context_of(struct perfetto *export, const struct tb_record *record)
{
	bool in_irq = record->kind & TB_ENTRY_IN_IRQ;

	return track_of_context(&export->tracks,
				in_irq ? NULL : linux_view_context(&export->view, record),
				record->cpu);
}

static void put_loose_end(struct perfetto *export, const struct track *track, uint32_t type,
			  uint64_t time_ns)
{
	put(export, (struct mark){ MARK_INSTANT, time_ns, track->uuid, entry_type_name(type),
				   track->name, .note = "the span's length is unknown" });
}

static void begin_span(struct perfetto *export, struct track *track, uint64_t time_ns)
{
	uint64_t *begun = track->begun.items;

	if (track->begun.count == MAX_SPAN_DEPTH) {
		put_loose_end(export, track, TB_EV_SPAN_BEGIN, *begun);
		memmove(begun, begun + 1, --track->begun.count * sizeof(*begun));
	}

	begun = array_push(&track->begun);
	export->meta->out_of_memory |= !begun;
	if (begun)
		*begun = time_ns;
}

static void end_span(struct perfetto *export, struct track *track, uint64_t time_ns,
		     const struct partner *partner)
{
	if (track->begun.count) {
		uint64_t begun = track->begun.items[--track->begun.count];

		if (partner->duration_ns != TB_UNKNOWN && partner->time_ns == begun) {
			put(export, (struct mark){ MARK_BEGIN, begun, track->uuid, "span",
						   track->name, .note = NULL });
			put(export, (struct mark){ .type = MARK_END, time_ns, track->uuid });
			return;
		}
		put_loose_end(export, track, TB_EV_SPAN_BEGIN, begun);
	}
	put_loose_end(export, track, TB_EV_SPAN_END, time_ns);
}

static void follow_span(struct perfetto *export, const struct tb_record *record,
			const struct partner *partner)
{
	struct track *track = track_of_span(&export->tracks, context_of(export, record),
					    (uint32_t)record->words[0]);

	if (record_type(record) == TB_EV_SPAN_BEGIN)
		begin_span(export, track, record->time_ns);
	else
		end_span(export, track, record->time_ns, partner);
}

static void end_spans_at_exit(struct perfetto *export, const struct tb_record *record)
{
	const struct partner *begin;

	for (size_t i = 0; (begin = pairing_ended_span(export->pairing, i)); i++) {
		const struct track *context = track_of_context(
			&export->tracks, tb_trace_thread(export->trace, begin->cpu, begin->ctx),
			begin->cpu);

		end_span(export, track_of_span(&export->tracks, context, (uint32_t)begin->object),
			 record->time_ns, begin);
	}
}

static void abandon_spans(struct perfetto *export)
{
	size_t cursor = 0;

	for (struct track *track; (track = map_next(&export->tracks.by_key, &cursor));)
		for (size_t i = 0; i < track->begun.count; i++)
			put_loose_end(export, track, TB_EV_SPAN_BEGIN, track->begun.items[i]);
}

/* Gaps. The importer only counts lost events, and draws nothing for them. */

static void end_gap(struct perfetto *export, uint32_t cpu, uint64_t time_ns)
{
	if (!export->in_gap[cpu])
		return;
	export->in_gap[cpu] = false;
	put(export,
	    (struct mark){ .type = MARK_END, time_ns, track_of_gaps(&export->tracks, cpu)->uuid });
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct perfetto *export = user;
	struct text text = text_in(export->text, sizeof(export->text));
	struct mark mark = { .type = MARK_BEGIN, .time_ns = gap->time_ns, .category = "lost" };

	if (gap->cpu != TB_ALL_CPUS && gap->cpu >= PERFETTO_MAX_CPUS) {
		export->too_many_cpus = true;
		return TB_STOP;
	}
	linux_view_gap(&export->view, gap);
	pairing_gap(export->pairing, gap);

	describe_gap(&text, gap);
	mark.name = text_string(&text);
	mark.track = track_of_gaps(&export->tracks, gap->cpu)->uuid;
	if (mark.time_ns == TB_UNKNOWN) /* the trace has no entry at all */
		mark.time_ns = 0;

	if (gap->cpu != TB_ALL_CPUS) {
		end_gap(export, gap->cpu, mark.time_ns);
		packet_lost_events(&export->packets, gap->cpu);
		export->in_gap[gap->cpu] = true;
		put(export, mark);
	} else if (gap->until_ns != TB_UNKNOWN && gap->until_ns > mark.time_ns) {
		put(export, mark);
		put(export, (struct mark){ .type = MARK_END, gap->until_ns, mark.track });
	} else {
		mark.type = MARK_INSTANT;
		put(export, mark);
	}
	return carry_on(export);
}

/* Entries */

static void put_instant(struct perfetto *export, const struct tb_record *record)
{
	struct text text = text_in(export->text, sizeof(export->text));
	const char *type = entry_type_name(record->kind);
	bool speaks_for_itself =
		record_type(record) >= TB_EV_USER || record_type(record) == TB_EV_TEXT;

	if (!speaks_for_itself) {
		text_add(&text, type);
		text_char(&text, ' ');
	}
	describe_entry(&text, export->trace, record);
	put(export, (struct mark){ MARK_INSTANT, record->time_ns, context_of(export, record)->uuid,
				   type, .name = text_string(&text) });
}

static void put_entry(struct perfetto *export, const struct tb_record *record,
		      const struct partner *partner)
{
	uint32_t type = record_type(record);

	if (type == TB_EV_SPAN_BEGIN || type == TB_EV_SPAN_END)
		follow_span(export, record, partner);
	else if (type == TB_EV_VALUE)
		put(export,
		    (struct mark){
			    MARK_COUNTER, record->time_ns,
			    track_of_value(&export->tracks, (uint32_t)record->words[0])->uuid,
			    .value = (int64_t)record->words[1] });
	else if (!is_function_event(record) && !(record->flags & TB_RECORD_HIDDEN))
		put_instant(export, record);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct partner partner = { .duration_ns = TB_UNKNOWN };
	struct perfetto *export = user;

	if (record->flags & TB_RECORD_IMPLIED)
		return TB_CONTINUE;
	if (record->cpu >= PERFETTO_MAX_CPUS) {
		export->too_many_cpus = true;
		return TB_STOP;
	}

	end_gap(export, record->cpu, record->time_ns);
	export->meta->out_of_memory |= pairing_entry(export->pairing, record, 0, &partner) < 0;
	end_spans_at_exit(export, record);
	if (!linux_view_entry(&export->view, record))
		put_entry(export, record, &partner);
	return carry_on(export);
}

/* The whole */

static int write_trace(struct perfetto *export, struct tb_error *error)
{
	struct tb_consumer entries = { sizeof(entries), export, .event = on_entry, .gap = on_gap };
	struct call_consumer calls = { .user = export, .enter = on_enter, .leave = on_leave };
	int status = linux_view_start(&export->view, &entries, error);
	uint64_t last_ns;

	if (!status)
		status = calls_consume(export->trace, &calls, NULL, error);
	if (status)
		return status;

	packet_start(&export->packets);
	status = linux_view_process(&export->view, error);
	if (status)
		return status;
	if (export->too_many_cpus)
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s has more than the %u CPUs that Perfetto reads; try --to ctf",
				 export->meta->path, PERFETTO_MAX_CPUS);

	last_ns = tb_trace_info(export->trace)->last_ns;
	for (uint32_t cpu = 0; cpu < PERFETTO_MAX_CPUS; cpu++)
		end_gap(export, cpu, last_ns == TB_UNKNOWN ? 0 : last_ns);
	abandon_spans(export);
	tracks_rename(&export->tracks);
	return TB_OK;
}

static int run(const struct export_request *request, struct tb_error *error)
{
	struct perfetto *export = calloc(1, sizeof(*export));
	int status;

	if (!export)
		return error_memory(error);
	export->trace = request->trace;
	export->meta = trace_meta(request->trace);
	export->view =
		(struct linux_view){ request->trace, on_linux_event, export, .marks_start = true };
	export->tracks = (struct tracks){ .packets = &export->packets, .view = &export->view };
	export->packets.out = request->out;
	export->pairing = pairing_new();

	status = export->pairing ? write_trace(export, error) : error_memory(error);

	pairing_free(export->pairing);
	tracks_free(&export->tracks);
	linux_view_free(&export->view);
	free(export->named.items);
	free(export);
	return status;
}

const struct exporter perfetto_exporter = {
	.name = "perfetto",
	.summary = "the schedule, calls, spans and logs, for Perfetto",
	.binary = true,
	.run = run,
};
