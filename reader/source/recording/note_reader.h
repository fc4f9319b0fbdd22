/* Reading a block's notes. */
#ifndef READER_SOURCE_RECORDING_NOTE_READER_H
#define READER_SOURCE_RECORDING_NOTE_READER_H

#include "reader/source/recording/scanner.h"

struct note {
	uint32_t kind;
	uint32_t count;
	const uint64_t *words;
};

/* Steps through the notes: start with `*cursor` 0. False at the end. */
bool note_next(const struct block *block, size_t *cursor, struct note *note);

/* Puts the block's header, names, strings, properties and warnings into the meta. */
void notes_to_meta(const struct block *block, struct meta *meta);

#endif
