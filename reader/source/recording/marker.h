/* Hiding and unhiding the rows of a recording, in place. */
#ifndef READER_SOURCE_RECORDING_MARKER_H
#define READER_SOURCE_RECORDING_MARKER_H

#include "reader/source/recording/scanner.h"

struct marker;

/* `input` is a file that is open for writing. NULL if memory ran out. */
struct marker *marker_new(struct meta *meta, struct input *input);
void marker_free(struct marker *marker);

/* Tells it of each block as that is read. */
void marker_add_block(struct marker *marker, const struct block *block);

/*
 * And of each record, with its row in that block. A record with no number gets its position in the
 * recording, to distinguish it from identical ones.
 */
void marker_add_record(struct marker *marker, struct tb_record *record, uint32_t row);

int marker_hide(struct marker *marker, const struct tb_record *record, bool hidden,
		struct tb_error *error);

#endif
