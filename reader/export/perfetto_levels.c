/* Turning each reading of a level into a point on a counter track. */
#include "reader/export/perfetto_levels.h"

#include <stdlib.h>

#include "reader/base/must.h"

#define LEVEL_NAME_BYTES 128

/* A level of which only a lower bound is known has a track of its own, which says so. */
struct level_tracks {
	uint64_t uuid[2]; /* by whether it is an "at least"; 0 until it is described */
};

static uint64_t describe_track(struct perfetto_levels *levels, const struct interval *reading)
{
	static const char *const quantities[LEVEL_KINDS] = { "queue depth", "heap in use",
							     "free stack" };
	uint64_t uuid = ++levels->tracks->last_uuid;
	char buffer[LEVEL_NAME_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));

	if (reading->subject.name && *reading->subject.name)
		text_add(&name, reading->subject.name);
	else
		text_id(&name, reading->subject.id);
	text_printf(&name, ": %s%s", quantities[reading->kind - READING_QUEUE],
		    is_at_least(reading) ? ", at least" : "");
	packet_counter_track(levels->tracks->packets, uuid, text_string(&name));
	return uuid;
}

static void on_reading(void *user, const struct interval *reading)
{
	struct perfetto_levels *levels = user;
	struct value_sample value = decode_value(TB_VALUE_UNSIGNED, reading->least);
	struct level_tracks *known;
	uint64_t *uuid;

	/*
	 * One that no entry made marks a gap. A queue's may come late, after its entry has gone by.
	 */
	if (!reading->is_new || (levels->entry_left_out && reading->kind != READING_QUEUE))
		return;

	known = must(map_obtain(&levels->by_subject[reading->kind - READING_QUEUE],
				reading->subject.key, sizeof(*known)));
	uuid = &known->uuid[is_at_least(reading)];
	if (!*uuid)
		*uuid = describe_track(levels, reading);
	packet_mark(levels->tracks->packets,
		    &(struct mark){ MARK_COUNTER, reading->from_ns, *uuid, .value = &value });
}

int levels_attach(struct perfetto_levels *levels, struct tb_trace *trace, struct tb_error *error)
{
	intervals_listen(&levels->intervals,
			 KIND_BIT(READING_QUEUE) | KIND_BIT(READING_HEAP) | KIND_BIT(READING_STACK),
			 on_reading, levels);
	return intervals_attach(&levels->intervals, trace, error);
}

void levels_finish(struct perfetto_levels *levels)
{
	intervals_visit_open(&levels->intervals);
}

void levels_free(struct perfetto_levels *levels)
{
	intervals_free(&levels->intervals);
	for (size_t i = 0; i < LEVEL_KINDS; i++)
		map_free(&levels->by_subject[i], free);
}
