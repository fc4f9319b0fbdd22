/* A ring's counts, checked against its slots, since a dump's head may be stale or damaged. */
#ifndef READER_SOURCE_BUFFER_HEAD_H
#define READER_SOURCE_BUFFER_HEAD_H

#include "reader/event/meta.h"
#include "reader/source/buffer/region.h"

/* Returns 1, 0 if the counts had to be guessed so that more may have been written, or a status. */
int head_find(const struct region *region, uint32_t cpu, struct meta *meta,
	      struct ring_counts *counts, struct tb_error *error);

#endif
