/* Feeds each of a buffer's names and strings once, over any number of reads. Starts zeroed. */
#ifndef READER_SOURCE_BUFFER_TABLES_H
#define READER_SOURCE_BUFFER_TABLES_H

#include "reader/source/buffer/region.h"
#include "reader/source/feed.h"

struct tables {
	uint32_t *name_seals;	/* of the records fed, with the top bit set */
	uint32_t string_offset; /* all strings before it are fed */
};

/* It also notes in `meta` what is muted. */
int tables_read_names(struct tables *tables, const struct region *region, struct meta *meta,
		      struct feed *feed, struct tb_error *error);
int tables_read_strings(struct tables *tables, const struct region *region, struct meta *meta,
			struct feed *feed, struct tb_error *error);

/* For a command that reads no entry: gives `meta` the names of interrupts and objects. */
int tables_read_names_alone(const struct region *region, struct meta *meta, struct tb_error *error);

void tables_free(struct tables *tables);

#endif
