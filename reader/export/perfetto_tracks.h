/*
 * The tracks of a Perfetto trace, each described when it is first asked for. A track lasts until
 * tracks_free().
 */
#ifndef READER_EXPORT_PERFETTO_TRACKS_H
#define READER_EXPORT_PERFETTO_TRACKS_H

#include "reader/analysis/calls/calls.h"
#include "reader/export/perfetto_packets.h"
#include "reader/symbols/span_name.h"

struct perfetto_track {
	uint64_t uuid;
	const char *name;   /* of a thread or a span, as last described */
	uint64_t pid_place; /* in a thread's first description */

	/* The space that a thread was last given, and since when. The name is NULL if none. */
	const char *space_name;
	uint64_t space_id;
	uint64_t space_ns;
};

/* Starts zeroed, but for the first two. */
struct tracks {
	struct packets *packets;
	struct linux_view *view;

	struct map by_key;
	struct map span_numbers[2]; /* of objects and of functions: id -> struct span_number */
	uint32_t last_span_number;
	uint64_t last_uuid;
};

/* The thread's own track; for idle or NULL, that of the CPU. */
struct perfetto_track *track_of_context(struct tracks *tracks, const struct tb_thread *thread,
					uint32_t cpu);

struct perfetto_track *track_of_calls(struct tracks *tracks, const struct call_stack *stack);

/* Spans of different names need not nest, so each name has a track under its context's. */
struct perfetto_track *track_of_span(struct tracks *tracks, const struct perfetto_track *context,
				     struct span_key span);

/* For sections with interrupts masked. */
struct perfetto_track *track_of_masks(struct tracks *tracks, const struct perfetto_track *context);

/* For system calls, faults or IPC calls. Slices that may nest need different `number`s. */
struct perfetto_track *track_of_kernel(struct tracks *tracks, const struct perfetto_track *context,
				       uint32_t number, const char *name);

struct perfetto_track *track_of_value(struct tracks *tracks, uint32_t name_id);

/* `cpu` may be TB_ALL_CPUS. */
struct perfetto_track *track_of_gaps(struct tracks *tracks, uint32_t cpu);

/* For one of the meta's doubts about the clocks, which may overlap each other. Ask once. */
struct perfetto_track *track_of_doubt(struct tracks *tracks, uint32_t index);

/* After a TB_EV_THREAD_SPACE. A thread that runs in several spaces has a slice for each. */
void tracks_follow_space(struct tracks *tracks, const struct tb_thread *thread, uint64_t time_ns);

/* At the end: gives each thread its last name and its process. */
void tracks_finish(struct tracks *tracks);

void tracks_free(struct tracks *tracks);

#endif
