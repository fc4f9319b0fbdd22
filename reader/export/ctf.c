/*
 * CTF: the schedule with the names and fields of LTTng's kernel tracer, and the rest as tbuf_TYPE.
 */
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/event/fields.h"
#include "reader/event/masked.h"
#include "reader/export/ctf_streams.h"
#include "reader/export/exporter.h"
#include "reader/export/linux_view.h"
#include "reader/symbols/span_name.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define NO_TID UINT32_MAX /* these read as -1 */
#define NO_TARGET_CPU UINT32_MAX
#define TASK_DEAD 64u /* the only state of a dead thread that Trace Compass knows */

#define OWN_PREFIX "tbuf_"
#define WAKING_FIELDS "string _comm; int32_t _tid; int32_t _prio; int32_t _target_cpu;"

static const struct ctf_class linux_classes[LINUX_EVENT_TYPES] = {
	[LINUX_SWITCH] = { "", "sched_switch",
			   "string _prev_comm; int32_t _prev_tid; int32_t _prev_prio; int64_t _prev_state; "
			   "string _next_comm; int32_t _next_tid; int32_t _next_prio; int64_t _logged_state;" },
	[LINUX_WAKING] = { "", "sched_waking", WAKING_FIELDS },
	[LINUX_VOID_WAKING] = { OWN_PREFIX, "waking", WAKING_FIELDS },
	[LINUX_IRQ_ENTRY] = { "", "irq_handler_entry", "int32_t _irq; string _name;" },
	[LINUX_IRQ_EXIT] = { "", "irq_handler_exit", "int32_t _irq; int32_t _ret;" },
	[LINUX_SOFTIRQ_ENTRY] = { "", "irq_softirq_entry", "uint32_t _vec;" },
	[LINUX_SOFTIRQ_EXIT] = { "", "irq_softirq_exit", "uint32_t _vec;" },
};

static const struct ctf_class lost_class = { OWN_PREFIX, "lost", "string _text;" };

static const char *const tsdl_types[] = {
	[VALUE_UNSIGNED] = "uint64_t", [VALUE_SIGNED] = "int64_t", [VALUE_HEX] = "hex64_t",
	[VALUE_ID] = "uint64_t",       [VALUE_FLOAT] = "double",   [VALUE_DOUBLE] = "double",
	[VALUE_WORD] = "string",       [VALUE_LABEL] = "string",
};

/* The declaration of the fields that the last entry of one type had. */
struct cached_layout {
	uint64_t revision; /* of the trace's names */
	size_t count;
	struct {
		const char *name;
		enum value_type type;
	} fields[EVENT_MAX_FIELDS + TB_MAX_ARGS];
	const char *tsdl;
};

struct ctf_export {
	const struct export_request *request;
	struct tb_trace *trace;
	struct linux_view view;
	struct ctf_streams streams;
	struct map layouts; /* an entry's type -> struct cached_layout */
	struct field_values fields;
	char text[ENTRY_TEXT_BYTES];
};

static enum tb_next next_step(const struct ctf_export *export)
{
	bool failed = export->streams.folder->failure || trace_meta(export->trace)->out_of_memory;

	return failed ? TB_STOP : TB_CONTINUE;
}

static void add_task(struct ctf_stream *stream, const struct linux_task *task)
{
	ctf_text(stream, task->name);
	ctf_number(stream, task->tid, sizeof(int32_t));
	ctf_number(stream, (uint32_t)task->priority, sizeof(int32_t));
}

/* Returns the place of a switch's state, or of any other event's fields. */
static uint64_t add_fields(struct ctf_stream *stream, const struct linux_event *event)
{
	uint64_t state = event->state == LINUX_DEAD ? TASK_DEAD : event->state;
	uint64_t place = ctf_place(stream);

	if (event->type == LINUX_SWITCH) {
		add_task(stream, &event->actor);
		place = ctf_place(stream);
		ctf_number(stream, state, sizeof(int64_t));
		add_task(stream, &event->subject);
		ctf_number(stream, state, sizeof(int64_t));
	} else if (event->type == LINUX_WAKING) {
		add_task(stream, &event->subject);
		ctf_number(stream, NO_TARGET_CPU, sizeof(int32_t));
	} else {
		ctf_number(stream, event->irq, sizeof(int32_t));
		if (event->type == LINUX_IRQ_ENTRY)
			ctf_text(stream, event->irq_name);
		if (event->type == LINUX_IRQ_EXIT)
			ctf_number(stream, !event->inferred, sizeof(int32_t));
	}
	return place;
}

static uint64_t on_linux_event(void *user, const struct linux_event *event)
{
	struct ctf_export *export = user;
	struct ctf_header header = { linux_classes[event->type], event->time_ns, event->cpu,
				     event->actor.tid, event->inferred };
	const char *other_text = event->irq_name ? event->irq_name : event->subject.name;
	struct ctf_stream *stream = ctf_event(&export->streams, &header,
					      strlen(event->actor.name) + strlen(other_text));

	return add_fields(stream, event);
}

static void amend_state(void *user, uint32_t cpu, uint64_t place, enum linux_state state)
{
	struct ctf_export *export = user;

	ctf_amend(&export->streams, cpu, place, (char)state);
}

static void withdraw_waking(void *user, uint64_t place, const struct linux_event *event)
{
	struct ctf_export *export = user;

	ctf_change_class(&export->streams, event->cpu, place, &linux_classes[event->type]);
}

static bool layout_fits(const struct cached_layout *layout, const struct field_values *values)
{
	for (size_t i = 0; i < values->count; i++)
		if (layout->fields[i].name != values->items[i].name ||
		    layout->fields[i].type != values->items[i].type)
			return false;
	return layout->tsdl && layout->count == values->count;
}

/* The TSDL for export->fields. It lasts as long as the trace. */
static const char *declare_fields(struct ctf_export *export, const struct tb_record *record)
{
	const struct field_values *values = &export->fields;
	struct meta *meta = trace_meta(export->trace);
	/* Every log line has the same fields, whatever its format. */
	uint32_t key = values->count ? record_type(record) : 0;
	struct cached_layout *layout = must(map_obtain(&export->layouts, key, sizeof(*layout)));
	char buffer[CTF_FIELDS_BYTES];
	struct text tsdl = text_in(buffer, sizeof(buffer));

	if (layout->revision == meta->revision && layout_fits(layout, values))
		return layout->tsdl;

	text_add(&tsdl, "string _text;");
	for (size_t i = 0; i < values->count; i++) {
		const struct field_value *value = &values->items[i];

		text_printf(&tsdl, " %s _%s;", tsdl_types[value->type], field_export_name(value));
		layout->fields[i].name = value->name;
		layout->fields[i].type = value->type;
	}
	layout->count = values->count;
	layout->revision = meta->revision;
	layout->tsdl = meta_text(meta, text_string(&tsdl), SIZE_MAX);
	return layout->tsdl;
}

static bool is_text(const struct field_value *value)
{
	return value->type == VALUE_WORD || value->type == VALUE_LABEL;
}

/* CTF has no slices, so the event at a section's end gives its length. */
static void add_length(struct ctf_export *export, const struct tb_record *record)
{
	uint64_t length_ns = masked_section(trace_meta(export->trace), record).length_ns;

	if (length_ns != TB_UNKNOWN)
		export->fields.items[export->fields.count++] =
			(struct field_value){ "length_ns", VALUE_UNSIGNED, .number = length_ns };
}

static void put_own_event(struct ctf_export *export, const struct tb_record *record)
{
	const struct tb_thread *context = linux_view_context(&export->view, record);
	struct text text = text_in(export->text, sizeof(export->text));
	struct field_values *values = &export->fields;
	struct ctf_header header = {
		.class = { .prefix = OWN_PREFIX, .name = event_type(record->kind)->name },
		.time_ns = record->time_ns,
		.cpu = record->cpu,
		.tid = context ? linux_view_task(&export->view, context, record->cpu).tid : NO_TID,
	};
	struct ctf_stream *stream;
	size_t bytes;

	describe_entry(&text, export->trace, record);
	record_labelled_fields(trace_meta(export->trace), record, values);
	if (event_type(record->kind)->role == EXPORT_SECTION)
		add_length(export, record);
	header.class.fields = declare_fields(export, record);
	bytes = strlen(text_string(&text));
	for (size_t i = 0; i < values->count; i++)
		bytes += is_text(&values->items[i])
				 ? strnlen(values->items[i].text, ENTRY_TEXT_BYTES) + 1
				 : sizeof(uint64_t);

	stream = ctf_event(&export->streams, &header, bytes);
	ctf_text(stream, export->text);
	for (size_t i = 0; i < values->count; i++)
		if (is_text(&values->items[i]))
			ctf_text(stream, values->items[i].text);
		else
			ctf_number(stream, values->items[i].number, sizeof(uint64_t));
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct ctf_export *export = user;

	if (!(record->flags & TB_RECORD_IMPLIED) && !linux_view_entry(&export->view, record) &&
	    !export_leaves_out(export->request, record))
		put_own_event(export, record);
	return next_step(export);
}

/* Only a trace with no entry at all has no time to give. */
static uint64_t time_or_origin(uint64_t time_ns)
{
	return time_ns == TB_UNKNOWN ? 0 : time_ns;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct ctf_export *export = user;
	struct text text = text_in(export->text, sizeof(export->text));
	struct ctf_header header = { lost_class, time_or_origin(gap->time_ns), gap->cpu,
				     .tid = NO_TID };
	struct ctf_stream *stream;

	linux_view_gap(&export->view, gap);
	describe_gap(&text, gap);
	stream = ctf_loss(&export->streams, &header, strlen(text_string(&text)), gap->count);
	ctf_text(stream, export->text);
	return next_step(export);
}

static int run(const struct export_request *request, struct tb_error *error)
{
	struct ctf_export export = {
		.request = request,
		.trace = request->trace,
		.view = { request->trace, on_linux_event, amend_state, withdraw_waking,
			  .user = &export },
		.streams = { .folder = request->folder },
	};
	struct tb_consumer entries = { sizeof(entries), &export, .event = on_entry, .gap = on_gap };
	int status = linux_view_start(&export.view, &entries, error);

	if (!status)
		status = linux_view_process(&export.view, error);
	if (!status)
		ctf_finish(&export.streams, time_or_origin(tb_trace_info(export.trace)->last_ns));

	linux_view_free(&export.view);
	ctf_free(&export.streams);
	map_free(&export.layouts, free);
	return status;
}

const struct exporter ctf_exporter = {
	.name = "ctf",
	.summary = "a folder of CTF 1.8, for Trace Compass and babeltrace2",
	.folder = &ctf_folder,
	.run = run,
};
