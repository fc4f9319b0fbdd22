/* Finding the buffer behind a debug probe, by the settings "address", "scan" and "elf". */
#ifndef READER_SOURCE_MEMORY_SEARCH_H
#define READER_SOURCE_MEMORY_SEARCH_H

#include "reader/base/array.h"
#include "reader/source/address_range.h"
#include "reader/source/buffer/region.h"
#include "reader/source/memory/probe.h"

/* Where the program's variables are, by its ELF file. */
struct places {
	ARRAY(struct address_range) variables; /* large enough to be a buffer */
	ARRAY(struct address_range) sections;  /* for a stripped file, or a nested buffer */
	bool physical;			       /* by load address, in place of virtual address */
	const struct image *image;
	uint64_t bias;
	bool out_of_memory;
};

/* Where the settings say to look: at an address, in a span, or else in the places. */
struct search_plan {
	uint64_t address;
	struct address_range span;
	struct places virtual;
	struct places physical;
};

/* Call it before connecting, which may halt the target. Free the plan even if this fails. */
int search_plan_make(struct search_plan *plan, struct meta *meta, struct tb_error *error);
void search_plan_free(struct search_plan *plan);

/* `places` is one of the plan's two. TB_E_INPUT means that no buffer is there. */
int search_target(struct meta *meta, struct probe_memory *probe, const struct search_plan *plan,
		  const struct places *places, struct region *region, struct tb_error *error);

#endif
