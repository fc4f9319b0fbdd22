/* Finding the buffer in any memory: a dump, a RAM file, a debug probe. */
#ifndef READER_SOURCE_BUFFER_FINDER_H
#define READER_SOURCE_BUFFER_FINDER_H

#include "reader/event/meta.h"
#include "reader/source/buffer/candidate.h"
#include "reader/source/import/fiasco/ring.h"

#define FINDER_MAX_HEADERS 256u

/* Starts zeroed, but for `memory`, which stays the caller's. */
struct finder {
	struct memory *memory;
	ARRAY(struct buffer_candidate) candidates;
	uint64_t searched;  /* bytes */
	uint64_t to_search; /* in all the ranges, for the progress; or 0 */
	uint32_t headers;   /* that were sound, mirrors and stale ones too */
	bool gave_up;
	uint8_t *block;
	struct fiasco_finds fiasco; /* seen on the way; finder_choose() does not count them */

	uint64_t refused;	 /* magic numbers with no buffer behind them */
	uint64_t refused_at;	 /* the likeliest of them, */
	struct tb_error refusal; /* and what is wrong with it */
};

/* Looks for buffers that begin from `start` on and before `end`. Call it for each range. */
int finder_scan(struct finder *finder, uint64_t start, uint64_t end, struct tb_error *error);

/* The best of what has been found, and EVIDENCE_STALE if nothing has. */
enum evidence finder_evidence(const struct finder *finder);

/*
 * Gives the one real buffer, or the one that the setting "buffer" numbers. The error lists them if
 * there are several. If there is none it names meta->form and what was searched, and adds `advice`.
 */
int finder_choose(struct finder *finder, struct meta *meta, const char *advice,
		  struct region *region, struct tb_error *error);

void finder_free(struct finder *finder);

/* All of that for one range: gives the address for buffer_source_open(). */
int find_buffer(struct meta *meta, struct memory *memory, uint64_t start, uint64_t size,
		uint64_t *address, struct tb_error *error);

#endif
