/* Attaches and finishes the metrics of threads and of code. */
#include "reader/analysis/check/metrics.h"

#include <stdlib.h>
#include <string.h>

#include "reader/analysis/pairing.h"
#include "reader/base/must.h"

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct metrics *metrics = user;

	if (metrics->spans)
		pairing_gap(metrics->spans, gap);
	metrics->gaps += !!(gap->classes & TB_CLASS_SCHED);
	checker_gap(metrics->checker, gap);
	return TB_CONTINUE;
}

int metrics_attach(struct metrics *metrics, struct tb_error *error)
{
	int status = tb_trace_on_gaps(trace_of(metrics), TB_FIRST_PASS, on_gap, metrics, error);

	if (!status)
		status = thread_metrics_attach(metrics, error);
	return status ? status : code_metrics_attach(metrics, error);
}

void metrics_finish(struct metrics *metrics)
{
	metrics->at_end = true;
	thread_metrics_finish(metrics);
	code_metrics_finish(metrics);
}

void metrics_preview(struct metrics *metrics)
{
	struct metrics copy = *metrics;

	memset(&copy.threads, 0, sizeof(copy.threads));
	must(array_reserve(&copy.threads, metrics->threads.count + 1));
	copy.threads.count = metrics->threads.count;
	for (size_t i = 0; i < copy.threads.count; i++)
		copy.threads.items[i] = metrics->threads.items[i];

	metrics->checker->previewing = true;
	metrics_finish(&copy);
	metrics->checker->previewing = false;
	free(copy.threads.items);
}

void metrics_free(struct metrics *metrics)
{
	free(metrics->threads.items);
	free(metrics->function_names.items);
	pairing_free(metrics->spans);
}
