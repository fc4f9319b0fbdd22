/* Lanes and tracks as JSON. Times count from the first event, so that a double holds them. */
#include "reader/web/lanes_json.h"

#include <inttypes.h>

#include "reader/base/digits.h"
#include "reader/event/record.h"
#include "reader/table/column.h"
#include "reader/table/escape.h"
#include "reader/trace/trace.h"
#include "reader/view/timeline/captions.h"

#define FULL_CELL 1000

struct lanes_writer {
	struct writer *out;
	const struct timeline *timeline;
	uint64_t first_ns;
	const char *comma; /* what goes before the next item of a list */
};

static void open_list(struct lanes_writer *json, const char *name)
{
	writer_printf(json->out, ",\"%s\":[", name);
	json->comma = "";
}

static void begin_item(struct lanes_writer *json)
{
	writer_text(json->out, json->comma);
	json->comma = ",";
}

static inline void add_integer(struct lanes_writer *json, uint64_t number)
{
	char *at = writer_room(json->out, 1 + DIGITS_BYTES);

	if (*json->comma)
		*at++ = ',';
	json->comma = ",";
	json->out->at = put_signed(at, (int64_t)number);
}

static void add_level(struct lanes_writer *json, double level)
{
	begin_item(json);
	writer_printf(json->out, "%.9g", level);
}

static void write_index(struct writer *out, const char *name, uint64_t index, uint64_t none)
{
	if (index != none)
		writer_printf(out, ",\"%s\":%" PRIu64, name, index);
}

static void write_thread(struct writer *out, struct tb_trace *trace, const struct tb_thread *thread)
{
	struct thread_space space = trace_thread_space(trace, thread);
	struct thread_state state = trace_thread_state(trace, thread);
	char id[DIGITS_BYTES];

	*put_id(id, thread->id) = '\0';
	writer_printf(out, ",\"thread\":%u,\"id\":\"%s\",\"plainName\":", thread->index, id);
	write_json_string(out, thread->name);
	if (thread->priority != TB_UNKNOWN_PRIORITY)
		writer_printf(out, ",\"priority\":%d", thread->priority);
	if (state.status == THREAD_EXITED)
		write_index(out, "exited", state.since_ns - tb_trace_info(trace)->first_ns,
			    TB_UNKNOWN);
	if (space.id == TB_UNKNOWN)
		return;

	*put_id(id, space.id) = '\0';
	writer_text(out, ",\"space\":");
	write_json_string(out, *space.name ? space.name : id);
}

static void write_lane(struct lanes_writer *json, const struct lane *lane)
{
	static const char *const kinds[] = { "cpu", "irq", "thread", "span", "request", "plot" };
	char buffer[2 * LABEL_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));

	begin_item(json);
	caption_lane(&name, json->timeline->trace, lane);
	writer_printf(json->out, "{\"kind\":\"%s\",\"key\":\"%c%u.%" PRIx64 ".%u\",\"name\":",
		      kinds[lane->kind], *kinds[lane->kind], lane->sort, lane->id, lane->cpu);
	write_json_string(json->out, text_string(&name));
	if (lane->kind == LANE_CPU)
		write_index(json->out, "cpu", lane->cpu, EVERY_CPU);
	if (lane->kind == LANE_IRQ)
		write_index(json->out, "irq", lane->id, TB_UNKNOWN);
	if (lane->kind == LANE_PLOT && lane->sort != SERIES_VALUE)
		writer_text(json->out, ",\"fromZero\":true");
	if (lane->kind == LANE_PLOT && (lane->sort == SERIES_DEPTH || lane->sort == SERIES_HEAP))
		writer_printf(json->out, ",\"address\":\"0x%" PRIx64 "\"", lane->id);
	if (lane->thread)
		write_thread(json->out, json->timeline->trace, lane->thread);
	writer_char(json->out, '}');
}

static void write_stretches(struct lanes_writer *json, const struct track *track)
{
	const struct stretch *stretches = track->stretches.items;
	bool is_level = track->key.activity == ACTIVITY_LEVEL;
	uint64_t previous_ns = json->first_ns;

	open_list(json, "steps");
	for (size_t i = 0; i < track->stretches.count; i++) {
		/* A gap may be from before all time. */
		uint64_t from_ns = track->key.activity == ACTIVITY_GAP
					   ? later(stretches[i].from_ns, json->first_ns)
					   : stretches[i].from_ns;

		add_integer(json, from_ns - previous_ns);
		add_integer(json, later(stretches[i].until_ns, from_ns) - from_ns);
		previous_ns = from_ns;
	}
	writer_char(json->out, ']');

	open_list(json, is_level ? "levels" : "cut");
	for (size_t i = 0; i < track->stretches.count; i++) {
		if (is_level)
			add_level(json, stretches[i].level);
		else if (!stretches[i].whole)
			add_integer(json, i);
	}
	writer_char(json->out, ']');
}

/* Each is its share of FULL_CELL. A negative number stands for so many empty ones. */
static void write_cells(struct lanes_writer *json, const struct track *track)
{
	const struct timeline *timeline = json->timeline;
	const struct track_cell *cells = track->cells.items;
	uint64_t next = timeline->window.from_ns >> timeline->shift;

	open_list(json, "cells");
	for (size_t i = 0; i < track->cells.count; i++) {
		struct time_range times = timeline_cell_times(timeline, cells[i].index);
		double share =
			(double)cells[i].filled_ns / (double)(times.until_ns - times.from_ns);

		if (cells[i].index != next)
			add_integer(json, next - cells[i].index);
		next = cells[i].index + 1;
		add_integer(json,
			    share < 1 ? later(1, (uint64_t)(share * FULL_CELL + 0.5)) : FULL_CELL);
	}
	writer_char(json->out, ']');
	if (track->key.activity != ACTIVITY_LEVEL)
		return;

	open_list(json, "ranges");
	for (size_t i = 0; i < track->cells.count; i++) {
		add_level(json, cells[i].least);
		add_level(json, cells[i].most);
	}
	writer_char(json->out, ']');
}

static void write_track(struct lanes_writer *json, const struct track *track)
{
	static const char *const activities[ACTIVITIES] = {
		"running", "ready", "waiting", "idle", "irq",  "gap",	"holding",
		"masked",  "span",  "request", "call", "mark", "level",
	};
	const struct track_key *key = &track->key;
	char buffer[2 * LABEL_BYTES];
	struct text label = text_in(buffer, sizeof(buffer));

	begin_item(json);
	caption_track(&label, json->timeline->trace, key);
	writer_printf(json->out, "{\"activity\":\"%s\",\"label\":", activities[key->activity]);
	write_json_string(json->out, text_string(&label));
	write_index(json->out, "thread", key->thread, NO_THREAD);
	write_index(json->out, "cpu", key->cpu, EVERY_CPU);
	write_index(json->out, "lane", timeline_own_lane(json->timeline, key), NO_LANE);
	if (key->activity == ACTIVITY_WAITING && key->reason == TB_WAIT_LOCK)
		writer_text(json->out, ",\"forLock\":true");

	write_stretches(json, track);
	write_cells(json, track);
	writer_char(json->out, '}');
}

void lanes_write_json(struct writer *out, const struct timeline *timeline)
{
	const struct tb_trace_info *info = tb_trace_info(timeline->trace);
	uint64_t origin_ns = timeline->window.from_ns >> timeline->shift << timeline->shift;
	struct lanes_writer json = { out, timeline, info->first_ns, "" };
	size_t left_out = 0;

	for (enum lane_kind kind = 0; kind < LANE_KINDS; kind++)
		left_out +=
			kind == LANE_SPAN || kind == LANE_REQUEST ? 0 : timeline->left_out[kind];
	writer_printf(out,
		      "{\"first\":\"%" PRIu64 "\",\"last\":%" PRIu64 ",\"from\":%" PRIu64
		      ",\"until\":%" PRIu64 ",\"origin\":%" PRId64 ",\"cell\":%llu,\"inTicks\":%s,"
		      "\"leftOut\":%zu",
		      info->first_ns, info->last_ns - info->first_ns,
		      timeline->window.from_ns - info->first_ns,
		      timeline->window.until_ns - info->first_ns,
		      (int64_t)(origin_ns - info->first_ns),
		      timeline->shift == EXACT ? 0 : 1ull << timeline->shift,
		      trace_meta(timeline->trace)->timeless ? "true" : "false", left_out);

	open_list(&json, "lanes");
	for (size_t i = 0; i < timeline->lanes.count; i++)
		write_lane(&json, timeline->lanes.items[i]);
	writer_char(out, ']');

	open_list(&json, "tracks");
	for (size_t i = 0; i < timeline->tracks.list.count; i++) {
		const struct track *track = timeline->tracks.list.items[i];

		/* The page draws only the wake-ups that explain its selection. */
		if (track->key.activity == ACTIVITY_WAKE)
			continue;
		write_track(&json, track);
		json.comma = ",";
	}
	writer_text(out, "]}\n");
}
