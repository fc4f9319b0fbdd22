/* Turning Fiasco's entries into tbuf's records. */
#ifndef READER_SOURCE_IMPORT_FIASCO_EVENTS_H
#define READER_SOURCE_IMPORT_FIASCO_EVENTS_H

#include "reader/source/feed.h"
#include "reader/source/import/fiasco/survey.h"

/* What the entries since the last loss have shown of a CPU. Zeros are unknown. */
struct fiasco_cpu {
	uint64_t ctx;
	uint64_t priority;
	uint32_t pmc[2];
};

/* Starts zeroed, but for the first two members. */
struct fiasco_translator {
	const struct fiasco_ring *ring;
	struct fiasco_survey *survey;
	struct fiasco_cpu cpus[FIASCO_CPUS];

	/* Of the entry that is being translated. */
	struct feed *feed;
	const struct fiasco_entry *entry;
	uint64_t time_ns;
	uint32_t flags; /* TB_RECORD_* */
};

/* Names the events and the labels that are the same in every build. */
void fiasco_name_constants(struct meta *meta);

void fiasco_translate(struct fiasco_translator *translator);

#endif
