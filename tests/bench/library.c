/*
 * The readers of `scripts/bench library`: each adds up the CPU time in a trace, and prints it.
 *
 *   library FORM TRACE    FORM: data, compact, or kept-data or kept-compact, which first keep
 *                         every switch in memory
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tbuf/reader.h>

#include "reader/base/array.h"

#define MAX_THREADS 1024

static uint64_t run_ns[MAX_THREADS];
static ARRAY(struct tb_compact_batch) batches;

static enum tb_next add_data(void *user, const struct tb_switch_data *data)
{
	(void)user;
	if (data->run_ns != TB_UNKNOWN)
		run_ns[data->next->index % MAX_THREADS] += data->run_ns;
	return TB_CONTINUE;
}

static enum tb_next add_batch(void *user, const struct tb_compact_batch *batch)
{
	uint64_t since_ns = batch->since_ns;

	(void)user;
	for (uint32_t i = 0; i < batch->count; i++) {
		const struct tb_compact_switch *compact = &batch->switches[i];
		uint64_t now_ns = batch->time_ns + compact->offset_ns;

		if (since_ns != TB_UNKNOWN)
			run_ns[batch->threads[compact->thread]->index % MAX_THREADS] +=
				now_ns - since_ns;
		since_ns = now_ns;
	}
	return TB_CONTINUE;
}

static void *copy_of(const void *bytes, size_t size)
{
	void *copy = malloc(size);

	if (!copy)
		abort();
	return memcpy(copy, bytes, size);
}

static enum tb_next keep_batch(void *user, const struct tb_compact_batch *batch)
{
	struct tb_compact_batch *kept = array_push(&batches);

	(void)user;
	if (!kept)
		abort();
	*kept = *batch;
	kept->switches = copy_of(batch->switches, batch->count * sizeof(*batch->switches));
	kept->threads = copy_of(batch->threads, batch->thread_count * sizeof(void *));
	return TB_CONTINUE;
}

static int ask(struct tb_trace *trace, const char *form, struct tb_pending **pending,
	       struct tb_error *error)
{
	if (!strcmp(form, "data"))
		return tb_trace_on_switch_data(trace, TB_FIRST_PASS, add_data, NULL, error);
	if (!strcmp(form, "kept-data"))
		return tb_switch_data_request(trace, pending, error);
	return tb_trace_on_compact_switches(trace, TB_FIRST_PASS,
					    strcmp(form, "compact") ? keep_batch : add_batch, NULL,
					    error);
}

int main(int argc, char **argv)
{
	struct tb_error error = { .message = "usage: library FORM TRACE" };
	struct tb_pending *pending = NULL;
	const struct tb_switch_data *data;
	struct tb_trace *trace;
	uint64_t weighted = 0;

	if (argc != 3 || tb_trace_open(argv[2], NULL, &trace, &error) ||
	    ask(trace, argv[1], &pending, &error) || tb_trace_process(trace, &error)) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}

	for (size_t i = 0; pending && (data = tb_pending_switch(pending, i)); i++)
		add_data(NULL, data);
	for (size_t i = 0; i < batches.count; i++)
		add_batch(NULL, &batches.items[i]);
	for (size_t i = 0; i < MAX_THREADS; i++)
		weighted += (i + 1) * run_ns[i];
	printf("%" PRIu64 "\n", weighted);
	tb_trace_close(trace);
	return 0;
}
