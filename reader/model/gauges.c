/* What the gauges of threads and of code share. */
#include "reader/model/gauges.h"

#include <stdlib.h>
#include <string.h>

#include "reader/model/pairing.h"

void gauges_leave_open(struct gauges *gauges, struct sample *sample)
{
	const struct tb_cpu_info *cpu = tb_trace_cpu(trace_of(gauges), sample->cpu);
	uint64_t sure_ns = cpu && cpu->events ? cpu->last_ns : 0;

	sample->open = true;
	if (trace_meta(trace_of(gauges))->cut_short && sure_ns < sample->until_ns)
		sample->least_ns -= earlier(sample->least_ns, sample->until_ns - sure_ns);
}

int gauges_consume(struct gauges *gauges, enum tb_stream stream,
		   enum tb_next (*event)(void *user, const void *event), struct tb_error *error)
{
	const struct tb_consumer consumer = { .size = sizeof(consumer),
					      .user = gauges,
					      .event = event };

	return tb_trace_consume(trace_of(gauges), stream, &consumer, error);
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct gauges *gauges = user;

	if (gauges->spans)
		pairing_gap(gauges->spans, gap);
	judge_gap(gauges->judge, gap);
	return TB_CONTINUE;
}

int gauges_attach(struct gauges *gauges, struct tb_error *error)
{
	int status = tb_trace_on_gaps(trace_of(gauges), TB_FIRST_PASS, on_gap, gauges, error);

	if (!status)
		status = thread_gauges_attach(gauges, error);
	return status ? status : code_gauges_attach(gauges, error);
}

void gauges_finish(struct gauges *gauges)
{
	gauges->at_end = true;
	thread_gauges_finish(gauges);
	code_gauges_finish(gauges);
}

void gauges_preview(struct gauges *gauges)
{
	struct gauges copy = *gauges;

	memset(&copy.threads, 0, sizeof(copy.threads));
	if (!array_reserve(&copy.threads, gauges->threads.count + 1)) {
		gauges->judge->history->out_of_memory = true;
		return;
	}
	copy.threads.count = gauges->threads.count;
	for (size_t i = 0; i < copy.threads.count; i++)
		copy.threads.items[i] = gauges->threads.items[i];

	gauges->judge->previewing = true;
	gauges_finish(&copy);
	gauges->judge->previewing = false;
	free(copy.threads.items);
}

void gauges_free(struct gauges *gauges)
{
	free(gauges->threads.items);
	free(gauges->function_names.items);
	pairing_free(gauges->spans);
}
