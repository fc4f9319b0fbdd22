/*
 * LLVM XRay's YAML. llvm-xray keeps one stack for each thread id, so every stack of ours gets an id
 * of its own, and it divides the TSC by one rate, so a clock that needed repair is given in ns.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "reader/analysis/call_selection.h"
#include "reader/base/digits.h"
#include "reader/base/must.h"
#include "reader/event/xray.h"
#include "reader/export/exporter.h"
#include "reader/export/xray_spool.h"
#include "reader/os/monotonic.h"
#include "reader/table/escape.h"
#include "reader/trace/trace.h"

/* Odd, so that it equals no pointer, and above any thread id of a process. */
#define MADE_UP_THREAD(index) (0xf0000001u + 2 * (index))

/* How far the TSC at its last rate may stray from the trace's time before it is given up. */
#define TOLERANCE_NS 1000.0

#define MAX_DATA_BYTES (RECORD_MAX_WORDS * 8)

struct instant {
	uint64_t time_ns;
	uint64_t tsc;
};

struct xray_export {
	const struct export_request *request;
	struct meta *meta;
	struct writer *out;
	struct xray_spool spool;
	ARRAY(uint64_t)
	stack_ends; /* by a stack's index: the spool's count after its last record */
	bool imported;
	bool uneven; /* the TSC is not the time at one rate */
	struct instant first;
	uint64_t first_hz;
	uint64_t last_tsc; /* that was written */
};

/* Collecting */

static void check_clock(struct xray_export *export, const struct xray_record *record)
{
	uint64_t hz = export->meta->header.tsc_hz;
	double stray;

	if (!export->spool.count) {
		export->first = (struct instant){ record->time_ns, record->tsc };
		export->first_hz = hz;
	}
	if (!hz || hz != export->first_hz) {
		export->uneven = true;
		return;
	}
	stray = (double)(int64_t)(record->tsc - export->first.tsc) * (double)NS_PER_S / (double)hz -
		(double)(int64_t)(record->time_ns - export->first.time_ns);
	export->uneven |= stray > TOLERANCE_NS || stray < -TOLERANCE_NS;
}

static uint32_t thread_of(const struct call_stack *stack, bool imported)
{
	if (imported || (stack->ctx && stack->ctx < MADE_UP_THREAD(0)))
		return (uint32_t)stack->ctx;
	return MADE_UP_THREAD(stack->index);
}

static struct xray_record exit_of(const struct xray_export *export, const struct function *function,
				  const struct call_stack *stack, struct instant when)
{
	return (struct xray_record){
		.time_ns = when.time_ns,
		.tsc = when.tsc,
		.function = function,
		.id = (int32_t)function->id,
		.thread = thread_of(stack, function->from_xray),
		.process = export->meta->header.pid,
		.type = TB_EV_FUNCTION_EXIT,
		.cpu = (uint16_t)stack->cpu,
	};
}

/* Completes `record` from the event behind it, and spools it. */
static void add(struct xray_export *export, struct xray_record *record,
		const struct tb_record *from)
{
	struct function_event event = function_event(from);

	record->type = (uint16_t)record_type(from);
	record->arg_count = (uint16_t)event.arg_count;
	record->data_bytes = event.data_bytes;
	record->word_count = event.arg_count + (event.data_bytes + 7) / 8;
	if (is_from_xray(from)) {
		export->imported = true;
		record->function = NULL;
		record->tsc = from->tsc;
		record->id = (int32_t)event.function;
		record->name = event.name;
		record->thread = (uint32_t)from->ctx;
		record->process = event.process;
		record->record_type = (uint16_t)event.record_type;
		record->cpu = (uint16_t)from->cpu;
	}
	check_clock(export, record);
	xray_spool_add(&export->spool, record, from->words + event.first_arg);
}

static uint64_t *end_of(struct xray_export *export, const struct call_stack *stack)
{
	return must(array_at(&export->stack_ends, stack->index));
}

/* The data of a call whose entry is hidden. Other calls keep their process id there. */
#define HIDDEN_CALL ((void *)UINTPTR_MAX)

static void *on_enter(void *user, const struct call_start *call)
{
	struct xray_export *export = user;
	struct xray_record record = exit_of(export, call->function, call->stack,
					    (struct instant){ call->time_ns, call->tsc });
	uint64_t *end = end_of(export, call->stack);

	if (export_leaves_out(export->request, call->record))
		return HIDDEN_CALL;
	add(export, &record, call->record);
	*end = export->spool.count;
	return (void *)(uintptr_t)record.process;
}

static void on_leave(void *user, const struct call_end *call)
{
	struct xray_export *export = user;
	struct xray_record record = exit_of(export, call->function, call->stack,
					    (struct instant){ call->time_ns, call->tsc });
	uint64_t *end = end_of(export, call->stack);

	if (call->data == HIDDEN_CALL)
		return;
	record.process = (uint32_t)(uintptr_t)call->data;
	record.after = *end;
	if (call->ending == CALL_CUT) {
		xray_spool_add_late(&export->spool, &record);
		return;
	}

	if (call->record && !export_leaves_out(export->request, call->record))
		add(export, &record, call->record);
	else
		xray_spool_add(&export->spool, &record, NULL);
	*end = export->spool.count;
}

static void on_other(void *user, const struct tb_record *from)
{
	struct xray_record record = { .time_ns = from->time_ns };
	struct xray_export *export = user;

	if (is_xray_record(from) && !export_leaves_out(export->request, from))
		add(export, &record, from);
}

/* Writing */

static bool in_ns(const struct xray_export *export)
{
	return export->uneven && !export->imported;
}

static const char *property_or(const struct xray_export *export, const char *key, const char *usual,
			       const char *other)
{
	const char *value = meta_property(export->meta, key);

	return value && !strcmp(value, other) ? other : usual;
}

static void write_header(const struct xray_export *export)
{
	const char *type = meta_property(export->meta, XRAY_TYPE_PROPERTY);
	uint64_t number = 0;

	if (type)
		parse_number(type, &number);
	writer_printf(export->out,
		      "---\nheader:\n  version: 1\n  type: %" PRIu16
		      "\n  constant-tsc: %s\n  nonstop-tsc: %s\n"
		      "  cycle-frequency: %" PRIu64 "\nrecords:%s\n",
		      (uint16_t)number,
		      property_or(export, XRAY_CONSTANT_TSC_PROPERTY, "true", "false"),
		      property_or(export, XRAY_NONSTOP_TSC_PROPERTY, "true", "false"),
		      in_ns(export) ? (uint64_t)NS_PER_S : export->meta->header.tsc_hz,
		      export->spool.count ? "" : " []");
}

static void write_number(struct writer *out, const char *before, uint64_t value)
{
	writer_text(out, before);
	out->at = put_decimal(writer_room(out, DIGITS_BYTES), value);
}

static void write_data(struct writer *out, const struct xray_record *record, const uint64_t *words)
{
	struct tb_record packed = { .words = words, .word_count = record->word_count };
	char data[MAX_DATA_BYTES];

	TB_STATIC_ASSERT_(MAX_DATA_BYTES * ESCAPE_GROWTH <= WRITER_BYTES);
	record_bytes(&packed, record->arg_count * sizeof(*words), data, record->data_bytes);
	out->at = put_escaped(writer_room(out, (size_t)record->data_bytes * ESCAPE_GROWTH), data,
			      record->data_bytes, ESCAPE_JSON);
}

static const char *name_of(const struct xray_export *export, const struct xray_record *record)
{
	const struct meta_string *name =
		record->name ? meta_string(export->meta, record->name) : NULL;

	if (record->function)
		return function_label(export->meta, record->function);
	return name ? name->text : "";
}

/* The reader has clamped small steps back in the time, but not in the TSC. */
static uint64_t tsc_of(struct xray_export *export, const struct xray_record *record)
{
	if (export->imported || in_ns(export))
		return export->imported ? record->tsc : record->time_ns;
	if (record->tsc > export->last_tsc)
		export->last_tsc = record->tsc;
	return export->last_tsc;
}

static void write_record(void *user, const struct xray_record *record, const uint64_t *words)
{
	struct xray_export *export = user;
	struct writer *out = export->out;

	write_number(out, "  - { type: ", record->record_type);
	writer_text(out, ", func-id: ");
	out->at = put_signed(writer_room(out, DIGITS_BYTES), record->id);
	writer_text(out, ", function: ");
	write_json_string(out, name_of(export, record));
	writer_text(out, ", args: [");
	for (uint32_t i = 0; i < record->arg_count; i++)
		write_number(out, i ? ", " : " ", words[i]);
	write_number(out, " ], cpu: ", record->cpu);
	write_number(out, ", thread: ", record->thread);
	write_number(out, ", process: ", record->process);
	writer_text(out, ", kind: ");
	writer_text(out, xray_kind_name(record->type));
	write_number(out, ", tsc: ", tsc_of(export, record));
	writer_text(out, ", data: \"");
	write_data(out, record, words);
	writer_text(out, "\" }\n");
}

static int run(const struct export_request *request, struct tb_error *error)
{
	struct xray_export export = { request, trace_meta(request->trace), .out = request->out };
	struct call_consumer consumer = {
		.user = &export, .enter = on_enter, .leave = on_leave, .other = on_other
	};
	struct calls *calls = NULL;
	int status = calls_consume(request->trace, &consumer, &calls, error);

	xray_spool_open(&export.spool);
	if (!status)
		status = tb_trace_process(request->trace, error);
	if (!status && !export.spool.count && !meta_property(export.meta, XRAY_TYPE_PROPERTY))
		status = calls_found(calls, error);
	if (!status)
		status = calls_need_times(request->trace, error);
	if (!status) {
		write_header(&export);
		status = xray_spool_replay(&export.spool, write_record, &export, error);
		writer_text(export.out, "...\n");
	}

	xray_spool_close(&export.spool);
	free(export.stack_ends.items);
	return status;
}

const struct exporter xray_yaml_exporter = {
	.name = "xray-yaml",
	.summary = "function calls, for llvm-xray",
	.of_calls = true,
	.run = run,
};
