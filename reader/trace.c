/* The public trace object: it joins a source, the merge, the scheduler's model and the consumers.
 */
#include "reader/model/trace.h"

#include <stdlib.h>
#include <string.h>

#include "reader/model/merge.h"
#include "reader/model/replay.h"

struct tb_trace {
	struct meta meta;
	struct source_request request;
	struct source *source;
	struct scheduler scheduler;
	struct consumers consumers[TB_SECOND_PASS + 1];
	struct tb_trace_info info;
	bool processed;
	volatile sig_atomic_t stop;
};

#define OPEN_FLAGS (TB_OPEN_FOLLOW | TB_OPEN_WRITE | TB_OPEN_DRAIN)
#define SIZED_STRUCT_MAX 4096u /* a larger size was never set */

/* Takes a caller's struct of any age: what it lacks is zero, and what we lack must be. */
static int copy_sized(void *to, size_t size, const void *from, const char *type,
		      struct tb_error *error)
{
	size_t given = 0;

	memset(to, 0, size);
	if (from)
		memcpy(&given, from, sizeof(given));
	if (given < sizeof(given) || given > SIZED_STRUCT_MAX)
		return error_set(error, TB_E_USAGE, "a struct %s must start with its size", type);

	for (size_t at = size; at < given; at++)
		if (((const char *)from)[at])
			return error_set(error, TB_E_USAGE,
					 "this library's struct %s ends after %zu bytes; a member "
					 "beyond that needs a later release",
					 type, size);
	memcpy(to, from, given < size ? given : size);
	return TB_OK;
}

static int take_options(struct tb_open_options *known, const struct tb_open_options *options,
			struct tb_error *error)
{
	int status = copy_sized(known, sizeof(*known), options, "tb_open_options", error);

	if (!status && (known->flags & ~OPEN_FLAGS))
		return error_set(error, TB_E_USAGE, "this library has no open flags %#x",
				 known->flags & ~OPEN_FLAGS);
	return status;
}

int tb_trace_open(const char *source, const struct tb_open_options *options,
		  struct tb_trace **result, struct tb_error *error)
{
	struct tb_open_options known = { 0 };
	struct tb_error unwanted;
	struct tb_trace *trace;
	int status;

	if (result)
		*result = NULL;
	if (!source || !result)
		return error_set(error, TB_E_USAGE, "tb_trace_open() needs a source and a result");
	status = options ? take_options(&known, options, error) : TB_OK;
	if (status)
		return status;

	trace = calloc(1, sizeof(*trace));
	if (!trace)
		return error_memory(error);

	status = meta_init(&trace->meta, source, known.settings) ? TB_OK : error_memory(error);
	trace->meta.warn = known.warn;
	trace->meta.console = known.console;
	trace->meta.warn_user = known.user;
	trace->request = (struct source_request){ .meta = &trace->meta, .flags = known.flags };
	scheduler_init(&trace->scheduler, &trace->meta, &trace->consumers[TB_FIRST_PASS]);
	if (!status)
		status = source_open(&trace->request, &trace->source, error ? error : &unwanted);
	if (status) {
		trace->source = NULL;
		tb_trace_close(trace);
		return status;
	}

	trace->scheduler.one_clock = trace->meta.header.magic[0] != TB_MAGIC_0;
	*result = trace;
	return TB_OK;
}

void tb_trace_close(struct tb_trace *trace)
{
	if (!trace)
		return;
	if (trace->source)
		trace->source->close(trace->source);
	if (trace->request.input)
		input_close(trace->request.input);
	scheduler_free(&trace->scheduler);
	for (size_t pass = 0; pass < COUNT_OF(trace->consumers); pass++)
		free(trace->consumers[pass].list.items);
	meta_free(&trace->meta);
	free(trace);
}

int tb_trace_consume(struct tb_trace *trace, enum tb_stream stream,
		     const struct tb_consumer *consumer, struct tb_error *error)
{
	struct tb_consumer known;
	int status;

	if (trace->processed)
		return error_set(error, TB_E_USAGE, "consumers are registered before processing");
	if ((unsigned int)stream >= STREAM_COUNT)
		return error_set(error, TB_E_USAGE, "this library has no stream %d", (int)stream);
	status = copy_sized(&known, sizeof(known), consumer, "tb_consumer", error);
	if (status)
		return status;
	if ((unsigned int)known.schedule > TB_SECOND_PASS)
		return error_set(error, TB_E_USAGE, "this library has no schedule %d",
				 (int)known.schedule);
	return consumers_add(&trace->consumers[known.schedule], stream, &known)
		       ? TB_OK
		       : error_memory(error);
}

static int run_twice(struct tb_trace *trace, const struct pass_plan *plan, struct tb_error *error)
{
	struct consumers *first = &trace->consumers[TB_FIRST_PASS];
	struct replay *replay;
	int status = replay_new(&trace->request, first, &replay, error);

	if (status)
		return status;

	status = pass_run(plan, error);
	if (!status)
		status = replay_finish(replay, error);
	if (!status && !first->stopped) {
		trace->stop = 0;
		scheduler_restart(&trace->scheduler, &trace->consumers[TB_SECOND_PASS]);
		status = replay_run(replay, *plan, error);
	}
	replay_free(replay);
	return status;
}

int tb_trace_process(struct tb_trace *trace, struct tb_error *error)
{
	const struct pass_plan plan = { .source = trace->source,
					.meta = &trace->meta,
					.scheduler = &trace->scheduler,
					.stop = &trace->stop };
	struct tb_error unwanted;

	if (trace->processed)
		return error_set(error, TB_E_USAGE, "a trace is processed once; open it again");
	trace->processed = true;

	if (!error)
		error = &unwanted;
	return trace->consumers[TB_SECOND_PASS].list.count ? run_twice(trace, &plan, error)
							   : pass_run(&plan, error);
}

static bool tap_entries(void *user, const struct tb_record *const *records, size_t count)
{
	const struct tb_consumer *tap = user;

	for (size_t i = 0; i < count; i++)
		if (tap->event(tap->user, records[i]) != TB_CONTINUE)
			return false;
	return true;
}

static bool tap_gap(void *user, const struct tb_gap *gap)
{
	const struct tb_consumer *tap = user;

	return tap->gap(tap->user, gap) == TB_CONTINUE;
}

static bool tap_idle(void *user)
{
	const struct tb_consumer *tap = user;

	return tap->idle(tap->user) == TB_CONTINUE;
}

int trace_tap(struct tb_trace *trace, struct tb_consumer *tap, struct tb_error *error)
{
	const struct merge_sink sink = { tap, tap_entries, tap_gap, tap_idle };

	trace->processed = true;
	return merge_run(trace->source, &trace->meta, &sink, &trace->stop, error);
}

void tb_trace_stop(struct tb_trace *trace)
{
	trace->stop = 1;
}

int tb_trace_hide(struct tb_trace *trace, const struct tb_record *record, bool hidden,
		  struct tb_error *error)
{
	if (!trace->source->hide)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s: %s has no place for a mark; `tbuf record` makes a copy that has",
			trace->meta.path, trace->meta.form);
	if (!(trace->request.flags & TB_OPEN_WRITE) || (record->flags & TB_RECORD_IMPLIED) ||
	    record->cpu >= trace->meta.header.cpus)
		return error_set(error, TB_E_USAGE,
				 "hiding needs TB_OPEN_WRITE, and an entry of this trace");
	return trace->source->hide(trace->source, record, hidden, error);
}

const struct tb_trace_info *tb_trace_info(struct tb_trace *trace)
{
	const struct scheduler *scheduler = &trace->scheduler;
	const struct tb_header *header = &trace->meta.header;

	trace->info = (struct tb_trace_info){
		.form = trace->meta.form,
		.cpus = header->cpus,
		.low_is_urgent = header->flags & TB_HEADER_LOW_IS_URGENT,
		.first_ns = scheduler->first_ns,
		.last_ns = scheduler->last_ns,
		.common_ns = scheduler->common_ns > scheduler->first_ns ? scheduler->common_ns
									: scheduler->first_ns,
	};
	for (size_t i = 0; i < 2; i++)
		if (header->counter_name[i][0])
			trace->info.counter[i] =
				meta_text(&trace->meta, header->counter_name[i], TB_NAME_BYTES);
	return &trace->info;
}

const struct tb_cpu_info *tb_trace_cpu(struct tb_trace *trace, uint32_t index)
{
	struct cpu *cpu =
		index < trace->meta.header.cpus ? scheduler_cpu(&trace->scheduler, index) : NULL;
	uint32_t depth;

	if (!cpu)
		return NULL;
	depth = cpu->interrupts.depth;
	cpu->info.running = cpu->running ? &cpu->running->public : NULL;
	cpu->info.irq_depth = depth;
	cpu->info.irq = depth ? cpu->interrupts.open[depth - 1].irq : TB_UNKNOWN;
	return &cpu->info;
}

const struct tb_thread *tb_trace_thread(struct tb_trace *trace, uint32_t cpu, uint64_t id)
{
	const struct thread *thread = scheduler_find(&trace->scheduler, cpu, id);

	return thread ? &thread->public : NULL;
}

const char *tb_trace_name(struct tb_trace *trace, uint32_t kind, uint64_t id)
{
	const struct tb_thread *thread;

	if (kind != TB_NAME_THREAD)
		return meta_name(&trace->meta, kind, id);
	thread = tb_trace_thread(trace, 0, id);
	return thread ? thread->name : NULL;
}

const char *tb_trace_string(struct tb_trace *trace, uint32_t id)
{
	const struct meta_string *string = meta_string(&trace->meta, id);

	return string ? string->text : NULL;
}

const char *tb_trace_warning(struct tb_trace *trace, size_t index)
{
	return index < trace->meta.warnings.count ? trace->meta.warnings.items[index] : NULL;
}

struct meta *trace_meta(struct tb_trace *trace)
{
	return &trace->meta;
}

struct source *trace_source(struct tb_trace *trace)
{
	return trace->source;
}

struct thread_state trace_thread_state(struct tb_trace *trace, const struct tb_thread *thread)
{
	return scheduler_state(&trace->scheduler, trace->scheduler.threads.items[thread->index]);
}

const struct tb_switch_data *trace_run(struct tb_trace *trace, uint32_t index)
{
	const struct cpu *cpu = scheduler_cpu(&trace->scheduler, index);

	return cpu && cpu->running ? &cpu->row : NULL;
}

const struct tb_ready_data *trace_wake(struct tb_trace *trace, const struct tb_thread *public)
{
	const struct thread *thread = trace->scheduler.threads.items[public->index];

	return thread->has_wake ? &thread->wake : NULL;
}

const struct tb_thread *trace_thread_at(struct tb_trace *trace, uint32_t index)
{
	const struct scheduler *scheduler = &trace->scheduler;

	return index < scheduler->threads.count ? &scheduler->threads.items[index]->public : NULL;
}

uint64_t trace_irq_ns(struct tb_trace *trace, uint32_t index)
{
	const struct cpu *cpu = scheduler_cpu(&trace->scheduler, index);

	if (!cpu)
		return 0;
	return cpu->interrupts.total_ns +
	       (cpu->interrupts.depth ? cpu->info.last_ns - cpu->interrupts.open[0].since_ns : 0);
}
