/* Pairs the beginnings of frames with their ends, and numbers them. */
#include "reader/analysis/calls/frames.h"
#include "reader/event/payload.h"

#include <stdlib.h>
#include <string.h>

static void free_frame(struct frames *frames, struct profile_frame *frame)
{
	map_free(&frame->tallies, frames->release_tally);
	free(frame);
}

static void close_frame(struct frames *frames, uint32_t at)
{
	if (!frames->keep)
		free_frame(frames, frames->open[at]);
	for (frames->open_count--; at < frames->open_count; at++)
		frames->open[at] = frames->open[at + 1];
}

struct profile_frame *frames_begin(struct frames *frames, const struct tb_record *record,
				   bool in_gap)
{
	uint32_t name_id = (uint32_t)record_name_id(record);
	const struct meta_string *name = meta_string(frames->meta, name_id);
	uint64_t *count = map_obtain(&frames->counts, name_id, sizeof(*count));
	struct profile_frame *frame = calloc(1, sizeof(*frame));

	if (!count || !frame ||
	    (frames->keep && !array_reserve(&frames->kept, frames->kept.count + 1))) {
		frames->meta->out_of_memory = true;
		free(frame);
		return NULL;
	}
	if (frames->open_count == MAX_OPEN_FRAMES) {
		meta_warn(frames->meta,
			  "more than %u frames are open at once; is a tb_frame_end() missing?",
			  MAX_OPEN_FRAMES);
		close_frame(frames, 0);
	}

	frame->shown = (struct tb_frame){ name ? name->text : NULL, ++*count, record->time_ns,
					  TB_UNKNOWN, 0 };
	frame->name_id = name_id;
	frame->ctx = record->ctx;
	frame->in_gap = in_gap;
	frames->open[frames->open_count++] = frame;
	if (frames->keep)
		frames->kept.items[frames->kept.count++] = frame;
	return frame;
}

/* Of several with that name, a thread ends the last that it began itself, or else the oldest. */
void frames_end(struct frames *frames, const struct tb_record *record)
{
	uint32_t found = frames->open_count;
	struct profile_frame *frame;

	for (uint32_t at = 0; at < frames->open_count; at++) {
		frame = frames->open[at];
		if (frame->name_id == record_name_id(record) &&
		    (found == frames->open_count || frame->ctx == record->ctx))
			found = at;
	}
	if (found == frames->open_count)
		return;

	frame = frames->open[found];
	if (!frame->in_gap && record->time_ns >= frame->shown.time_ns)
		frame->shown.duration_ns =
			elapsed_ns(frames->meta, frame->shown.time_ns, record->time_ns);
	close_frame(frames, found);
}

void frames_abandon(struct frames *frames)
{
	while (frames->open_count)
		close_frame(frames, frames->open_count - 1);
}

void frames_free(struct frames *frames)
{
	frames_abandon(frames);
	for (size_t i = 0; i < frames->kept.count; i++)
		free_frame(frames, frames->kept.items[i]);
	free(frames->kept.items);
	map_free(&frames->counts, free);
}
