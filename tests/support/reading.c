/* Reads a whole trace through the public library, and keeps all that it delivers. */
#include "reading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/trace/trace.h"

static struct reading kept;

#define KEEP(place, item)                       \
	do {                                    \
		__typeof__(place) to = (place); \
		if (!to)                        \
			abort();                \
		*to = (item);                   \
	} while (0)

static enum tb_next on_entry(void *user, const void *event)
{
	struct reading *reading = user;
	struct tb_record record = *(const struct tb_record *)event;

	record.words = NULL;
	if (!(record.flags & TB_RECORD_IMPLIED))
		KEEP(array_push(&reading->entries), record);
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct reading *reading = user;

	KEEP(array_push(&reading->gaps), *gap);
	return TB_CONTINUE;
}

static enum tb_next on_switch(void *user, const void *event)
{
	const struct tb_switch_data *row = event;
	struct reading *reading = user;

	KEEP(array_at(&reading->switches, row->index), *row);
	return TB_CONTINUE;
}

static enum tb_next on_ready(void *user, const void *event)
{
	const struct tb_ready_data *row = event;
	struct reading *reading = user;

	KEEP(array_at(&reading->readies, row->index), *row);
	return TB_CONTINUE;
}

static enum tb_next on_irq(void *user, const void *event)
{
	struct reading *reading = user;

	KEEP(array_push(&reading->irqs), *(const struct tb_irq_data *)event);
	return TB_CONTINUE;
}

static void forget(void)
{
	tb_trace_close(kept.trace);
	free(kept.entries.items);
	free(kept.gaps.items);
	free(kept.switches.items);
	free(kept.readies.items);
	free(kept.irqs.items);
	memset(&kept, 0, sizeof(kept));
}

const struct reading *read_trace_with(const char *path, const char *key, const char *value)
{
	static const struct {
		enum tb_stream stream;
		enum tb_next (*event)(void *user, const void *event);
	} streams[] = { { TB_STREAM_ENTRIES, on_entry },
			{ TB_STREAM_SWITCH_DATA, on_switch },
			{ TB_STREAM_READY_DATA, on_ready },
			{ TB_STREAM_IRQ_DATA, on_irq } };
	const char *settings[] = { key, value, NULL };
	struct tb_open_options options = { .size = sizeof(options), .settings = settings };
	struct tb_error error;
	int status;

	forget();
	status = tb_trace_open(path, &options, &kept.trace, &error);
	for (size_t i = 0; !status && i < COUNT_OF(streams); i++) {
		struct tb_consumer consumer = { .size = sizeof(consumer),
						.user = &kept,
						.event = streams[i].event,
						.gap = i ? NULL : on_gap };

		status = tb_trace_consume(kept.trace, streams[i].stream, &consumer, &error);
	}
	if (status || tb_trace_process(kept.trace, &error)) {
		fprintf(stderr, "%s\n", error.message);
		abort();
	}
	return &kept;
}

bool reading_says(const struct reading *reading, const char *part)
{
	const struct meta *meta = trace_meta(reading->trace);

	for (size_t i = 0; i < meta->warnings.count; i++)
		if (strstr(meta->warnings.items[i], part))
			return true;
	for (size_t i = 0; i < meta->properties.count; i++)
		if (strstr(meta->properties.items[i], part))
			return true;
	return false;
}
