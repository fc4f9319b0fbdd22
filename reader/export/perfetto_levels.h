/* Perfetto's counters for the depths of queues, the use of heaps, and the free bytes of stacks. */
#ifndef READER_EXPORT_PERFETTO_LEVELS_H
#define READER_EXPORT_PERFETTO_LEVELS_H

#include "reader/analysis/intervals/intervals.h"
#include "reader/export/perfetto_tracks.h"

#define LEVEL_KINDS (READING_STACK - READING_QUEUE + 1)

/* Starts zeroed, but for the first. */
struct perfetto_levels {
	struct tracks *tracks;
	bool entry_left_out; /* the export sets it for each entry */

	struct intervals intervals;
	struct map by_subject[LEVEL_KINDS];
};

/* After the export's own consumer of entries, which must see each one first. */
int levels_attach(struct perfetto_levels *levels, struct tb_trace *trace, struct tb_error *error);

/* Writes the readings that were still held back when the trace ended. */
void levels_finish(struct perfetto_levels *levels);

void levels_free(struct perfetto_levels *levels);

#endif
