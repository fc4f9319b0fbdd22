/*
 * The partners that pairing.h does not give. A switch leads to what made its thread ready, and a
 * ready event to where its readier began to run, so that following them walks back along the
 * causes. The entry and the exit of an interrupt or a function lead to each other. No link crosses
 * a gap.
 */
#ifndef READER_TUI_LINKS_H
#define READER_TUI_LINKS_H

#include "reader/tui/store.h"

/* Call it after the store has registered its own consumer of entries. */
int links_new(struct store *store, struct links **links, struct tb_error *error);
void links_free(struct links *links);

/* For the row just stored. False if memory ran out. */
bool links_entry(struct links *links, const struct tb_record *record, uint32_t row);
void links_gap(struct links *links, const struct tb_gap *gap, uint32_t row);

#endif
