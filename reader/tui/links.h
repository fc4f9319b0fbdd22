/*
 * The partners that pairing.h does not give. A switch leads to what made its thread ready, and a
 * ready event to where its readier began to run, so that following them walks back along the
 * causes. The entry and the exit of an interrupt or a function lead to each other. No link crosses
 * a gap.
 */
#ifndef READER_TUI_LINKS_H
#define READER_TUI_LINKS_H

#include "reader/tui/stored_entry.h"

struct links;

/*
 * Call it after the consumer that fills `entries` is registered. That consumer sets `failure` when
 * it cannot store an entry.
 */
int links_new(struct tb_trace *trace, const struct spool *entries, const struct tb_error *failure,
	      struct links **links, struct tb_error *error);
void links_free(struct links *links);

/* For the row just stored. */
void links_entry(struct links *links, const struct tb_record *record, uint32_t row);
void links_gap(struct links *links, const struct tb_gap *gap, uint32_t row);

#endif
