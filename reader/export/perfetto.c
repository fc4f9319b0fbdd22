/*
 * Perfetto's native protobuf: the schedule as ftrace events, and all else as events on tracks.
 * Its importer sorts by time and keeps the file's order among equals, so a slice may be written
 * late.
 */
#include <math.h>
#include <stdlib.h>

#include "reader/analysis/pairing.h"
#include "reader/base/must.h"
#include "reader/base/units.h"
#include "reader/event/masked.h"
#include "reader/export/exporter.h"
#include "reader/export/perfetto_kernel.h"
#include "reader/export/perfetto_levels.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

struct perfetto {
	const struct export_request *request;
	struct tb_trace *trace;
	struct meta *meta;
	struct linux_view view;
	struct tracks tracks;
	struct perfetto_levels levels;
	struct perfetto_kernel kernel;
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

static enum tb_next next_step(const struct perfetto *export)
{
	bool failed = export->packets.out->failure || export->meta->out_of_memory;

	return failed ? TB_STOP : TB_CONTINUE;
}

static uint64_t on_linux_event(void *user, const struct linux_event *event)
{
	struct perfetto *export = user;

	return packet_linux_event(&export->packets, event);
}

static void withdraw_waking(void *user, uint64_t place, const struct linux_event *event)
{
	struct perfetto *export = user;

	packet_withdraw(&export->packets, place);
	packet_linux_event(&export->packets, event);
}

static void amend_state(void *user, uint32_t cpu, uint64_t place, enum linux_state state)
{
	struct perfetto *export = user;

	(void)cpu;
	writer_amend(export->packets.out, place, (char)state);
}

/* With a full string table every new name has the id 0, so such entries must share no track. */
static bool has_name(const struct tb_record *record)
{
	return record_name_id(record);
}

/* Function calls. A call's data is its track, or NULL if its entry is left out. */

static void *on_enter(void *user, const struct call_start *call)
{
	struct perfetto *export = user;
	bool *named = must(array_at(&export->named, call->function->index));
	uint64_t name_id = (uint64_t)call->function->index + 1;
	struct perfetto_track *track;

	if (export_leaves_out(export->request, call->record))
		return NULL;
	track = track_of_calls(&export->tracks, call->stack);
	if (!*named) {
		packet_name(&export->packets, name_id,
			    function_label(export->meta, call->function));
		*named = true;
	}
	put(export, (struct mark){ MARK_BEGIN, call->time_ns, track->uuid, .name_id = name_id });
	return track;
}

static void on_leave(void *user, const struct call_end *call)
{
	const struct perfetto_track *track = call->data;

	if (track)
		put(user,
		    (struct mark){ MARK_END, call->time_ns, track->uuid,
				   .note = call->record ? NULL : "its exit is not in the trace" });
}

/* Spans. Only one whose length is known is a slice. */

static struct perfetto_track *context_of(struct perfetto *export, const struct tb_record *record)
{
	bool in_irq = record->kind & TB_ENTRY_IN_IRQ;

	return track_of_context(&export->tracks,
				in_irq ? NULL : linux_view_context(&export->view, record),
				record->cpu);
}

static void put_unpaired_end(struct perfetto *export, const struct perfetto_track *track,
			     uint32_t type, uint64_t time_ns)
{
	put(export, (struct mark){ MARK_INSTANT, time_ns, track->uuid, event_type(type)->name,
				   track->name, .note = "the span's length is unknown" });
}

/* A begin's tag is its track, or NULL if it is left out. `time_ns` is that of its end. */
static void put_span(struct perfetto *export, const struct partner *begin, uint64_t time_ns)
{
	const struct perfetto_track *track = (const struct perfetto_track *)(uintptr_t)begin->tag;

	if (!track)
		return;
	if (begin->duration_ns == TB_UNKNOWN) {
		put_unpaired_end(export, track, begin->type, begin->time_ns);
		return;
	}
	put(export, (struct mark){ MARK_BEGIN, begin->time_ns, track->uuid, "span", track->name,
				   .note = NULL });
	put(export, (struct mark){ .type = MARK_END, time_ns, track->uuid });
}

/* Returns whether the entry is a span's, and has been dealt with. */
static bool follow_spans(struct perfetto *export, const struct tb_record *record)
{
	const struct event_type *type = event_type(record->kind);
	bool is_span = type->role == EXPORT_SPAN;
	struct partner begin = { .duration_ns = TB_UNKNOWN };
	const struct partner *ended;
	struct perfetto_track *track = NULL;

	if (is_span && span_is_told_apart(span_key(record)) &&
	    !export_leaves_out(export->request, record))
		track = track_of_span(&export->tracks, context_of(export, record),
				      span_key(record));
	pairing_entry(export->pairing, record, (uintptr_t)track, &begin);

	if (is_span && type->edge == EDGE_CLOSES) {
		if (!track || !begin.tag)
			begin.duration_ns = TB_UNKNOWN;
		put_span(export, &begin, record->time_ns);
		if (track && begin.duration_ns == TB_UNKNOWN)
			put_unpaired_end(export, track, record->kind, record->time_ns);
	}
	for (size_t i = 0; (ended = pairing_ended_span(export->pairing, i)); i++)
		put_span(export, ended, record->time_ns);
	return track;
}

static void abandon_spans(struct perfetto *export, uint64_t last_ns)
{
	struct partner begin;

	for (uint32_t cursor = 0; pairing_next_open(export->pairing, &cursor, last_ns, &begin);) {
		begin.duration_ns = TB_UNKNOWN;
		put_span(export, &begin, last_ns);
	}
	if (pairing_forgotten(export->pairing))
		meta_warn(
			export->meta,
			"more than %u spans, messages and blocks were open at once; the oldest spans are left out",
			PAIRING_MAX_OPEN);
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
	return next_step(export);
}

/* The times are the best that the reader has, and a viewer draws them all alike. */
static void put_time_doubts(struct perfetto *export, uint64_t last_ns)
{
	for (uint32_t i = 0; i < export->meta->doubt_count; i++) {
		const struct time_doubt *doubt = &export->meta->doubts[i];
		uint64_t from_ns = later(doubt->from_ns, tb_trace_info(export->trace)->first_ns);
		struct text text = text_in(export->text, sizeof(export->text));
		uint64_t track;

		if (from_ns > last_ns)
			continue;
		if (doubt->cpu == TB_ALL_CPUS)
			text_add(&text, "durations may be off by ");
		else
			text_printf(&text, "CPU %u's times may be off by ", doubt->cpu);
		text_add(&text, doubt->error_ns == TB_UNKNOWN
					? "any amount"
					: duration_text(doubt->error_ns).text);

		track = track_of_doubt(&export->tracks, i)->uuid;
		put(export, (struct mark){ MARK_BEGIN, from_ns, track, "clock",
					   .name = text_string(&text) });
		put(export, (struct mark){ .type = MARK_END,
					   later(from_ns, earlier(doubt->until_ns, last_ns)),
					   track });
	}
}

/* Entries */

static void put_instant(struct perfetto *export, const struct tb_record *record)
{
	struct text text = text_in(export->text, sizeof(export->text));
	const struct event_type *type = event_type(record->kind);
	struct field_values fields;

	record_fields(export->meta, record, &fields);
	if (type->role != EXPORT_MESSAGE) {
		text_add(&text, type->name);
		text_char(&text, ' ');
	}
	describe_entry(&text, export->trace, record);
	put(export, (struct mark){ MARK_INSTANT, record->time_ns, context_of(export, record)->uuid,
				   type->name, .name = text_string(&text), .fields = &fields });
}

/* A counter needs a name of its own, and a number that can be drawn. */
static bool put_counter(struct perfetto *export, const struct tb_record *record)
{
	struct value_sample value = record_value(record);

	if (!has_name(record) || value.type == SAMPLE_UNKNOWN || !isfinite(value.as_double))
		return false;
	put(export,
	    (struct mark){ MARK_COUNTER, record->time_ns,
			   track_of_value(&export->tracks, (uint32_t)record_name_id(record))->uuid,
			   .value = &value });
	return true;
}

static bool put_masked(struct perfetto *export, const struct tb_record *record)
{
	struct masked_section section = masked_section(export->meta, record);
	struct text text = text_in(export->text, sizeof(export->text));
	uint64_t track;

	if (section.length_ns == TB_UNKNOWN)
		return false;

	text_add(&text, "masked");
	if (section.ip != TB_UNKNOWN) {
		text_add(&text, " at ");
		text_symbol(&text, symbol_of_ip(export->meta, section.ip));
	}
	track = track_of_masks(&export->tracks, context_of(export, record))->uuid;
	put(export,
	    (struct mark){ MARK_BEGIN, section.begin_ns, track, "masked",
			   .name = text_string(&text),
			   .note = section.at_least ? "it lasted at least this long" : NULL });
	put(export, (struct mark){ .type = MARK_END, record->time_ns, track });
	return true;
}

static void put_entry(struct perfetto *export, const struct tb_record *record)
{
	enum export_role role = event_type(record->kind)->role;

	if (role == EXPORT_CALL || export_leaves_out(export->request, record))
		return;
	if (role == EXPORT_SECTION && put_masked(export, record))
		return;
	if (role != EXPORT_COUNTER || !put_counter(export, record))
		put_instant(export, record);
}

static void follow_space(struct perfetto *export, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(export->trace, record->cpu, record_thread(record));

	if (thread && thread->id)
		tracks_follow_space(&export->tracks, thread, record->time_ns);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct perfetto *export = user;
	bool is_span;

	if (record_type(record) == TB_EV_THREAD_SPACE)
		follow_space(export, record);
	if (record->flags & TB_RECORD_IMPLIED)
		return TB_CONTINUE;
	if (record->cpu >= PERFETTO_MAX_CPUS) {
		export->too_many_cpus = true;
		return TB_STOP;
	}

	export->levels.entry_left_out = export_leaves_out(export->request, record);
	end_gap(export, record->cpu, record->time_ns);
	is_span = follow_spans(export, record);
	if (!linux_view_entry(&export->view, record) && !is_span)
		put_entry(export, record);
	return next_step(export);
}

/* The whole */

/* A thread gets its name from its switches, and one that runs at the end may have had a new one. */
static void name_running_threads(struct perfetto *export)
{
	const struct tb_cpu_info *cpu;

	for (uint32_t index = 0; (cpu = tb_trace_cpu(export->trace, index)); index++)
		if (cpu->running && cpu->running->id)
			track_of_context(&export->tracks, cpu->running, index);
}

static int write_trace(struct perfetto *export, struct tb_error *error)
{
	struct tb_consumer entries = { sizeof(entries), export, .event = on_entry, .gap = on_gap };
	struct call_consumer calls = { .user = export, .enter = on_enter, .leave = on_leave };
	int status = linux_view_start(&export->view, &entries, error);
	uint64_t last_ns;

	if (!status)
		status = writer_allow_amends(export->packets.out, error);
	if (!status)
		status = calls_consume(export->trace, &calls, NULL, error);
	if (!status)
		status = levels_attach(&export->levels, export->trace, error);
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
	abandon_spans(export, last_ns);
	levels_finish(&export->levels);
	if (last_ns != TB_UNKNOWN)
		put_time_doubts(export, last_ns);
	name_running_threads(export);
	tracks_finish(&export->tracks);
	return TB_OK;
}

static int run(const struct export_request *request, struct tb_error *error)
{
	struct perfetto *export = must(calloc(1, sizeof(*export)));
	int status;

	export->request = request;
	export->trace = request->trace;
	export->meta = trace_meta(request->trace);
	export->view = (struct linux_view){ request->trace,  on_linux_event, amend_state,
					    withdraw_waking, export,	     .marks_start = true };
	export->tracks = (struct tracks){ .packets = &export->packets, .view = &export->view };
	export->levels.tracks = &export->tracks;
	export->kernel = (struct perfetto_kernel){ &export->tracks, request->all };
	perfetto_kernel_listen(&export->kernel, &export->levels.intervals);
	export->packets.out = request->out;
	export->pairing = pairing_new();

	status = write_trace(export, error);

	pairing_free(export->pairing);
	levels_free(&export->levels);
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
