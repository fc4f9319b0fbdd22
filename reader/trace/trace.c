/* A trace's life: it joins a source, the merge, the scheduler's model and the consumers. */
#include <stdlib.h>
#include <string.h>

#include "reader/time/merge.h"
#include "reader/trace/replay.h"
#include "reader/trace/trace_state.h"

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
		/* A probe that ran out of memory may have reported another error in its place. */
		if (trace->meta.out_of_memory)
			status = error_memory(error);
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
	seeker_free(&trace->seeker);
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
	if ((unsigned int)stream > TB_STREAM_BRANCHES)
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

int trace_on_slices(struct tb_trace *trace, const struct slice_handlers *handlers,
		    struct tb_error *error)
{
	const struct {
		enum tb_stream stream;
		enum tb_next (*handler)(void *user, const void *slice);
	} wanted[] = {
		{ STREAM_RUNS, handlers->run },	      { STREAM_WAITS, handlers->wait },
		{ STREAM_IRQ_SLICES, handlers->irq }, { STREAM_HOLDS, handlers->hold },
		{ STREAM_CHARGES, handlers->charge }, { STREAM_UPCOMING, handlers->upcoming }
	};

	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		struct tb_consumer consumer = { .user = handlers->user,
						.event = wanted[i].handler };

		if (!consumers_add(&trace->consumers[TB_FIRST_PASS], wanted[i].stream, &consumer))
			return error_memory(error);
	}
	return TB_OK;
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

static int end_reading(struct tb_trace *trace, int status, struct tb_error *error)
{
	if (trace->request.input)
		input_check_size(trace->request.input);

	/*
	 * tb_trace_info() allocates the counters' names, and cannot report a failure, so call it
	 * now.
	 */
	tb_trace_info(trace);
	return !status && trace->meta.out_of_memory ? error_memory(error) : status;
}

int tb_trace_process(struct tb_trace *trace, struct tb_error *error)
{
	struct pass_plan plan = { .source = trace->source,
				  .meta = &trace->meta,
				  .scheduler = &trace->scheduler,
				  .stop = &trace->stop };
	struct tb_error unwanted;

	if (trace->processed)
		return error_set(error, TB_E_USAGE, "a trace is processed once; open it again");
	trace->processed = true;

	if (!error)
		error = &unwanted;
	seeker_start(trace, &plan);
	return end_reading(trace,
			   trace->consumers[TB_SECOND_PASS].list.count
				   ? run_twice(trace, &plan, error)
				   : pass_run(&plan, error),
			   error);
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
	const struct merge_sink sink = { tap, tap_entries, tap_gap, tap_idle, NULL };

	trace->processed = true;
	return end_reading(
		trace, merge_run(trace->source, &trace->meta, &sink, &trace->stop, error), error);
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
