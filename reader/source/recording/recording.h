/* A recording as a source. */
#ifndef READER_SOURCE_RECORDING_RECORDING_H
#define READER_SOURCE_RECORDING_RECORDING_H

#include "reader/event/carry.h"
#include "reader/source/recording/scanner.h"
#include "reader/source/source.h"

#define RECORDING_FORM "recording"

extern const struct source_type recording_source;

/* The rest is for the index, and takes a source whose form is RECORDING_FORM. */

/*
 * At the first boundary between blocks that is at or after `offset`, pull() is to return
 * PULL_PAUSED, once. The functions below may be called in that pause.
 */
void recording_pause_at(struct source *source, uint64_t offset);

struct recording_place {
	uint32_t identity;
	uint64_t offset;     /* of the next block */
	uint64_t end_offset; /* blocks from here on are too new to be read */
	bool met_damage;     /* anywhere so far */

	/* Of the last block. */
	const struct block *block;
	bool notes_changed_meta;
	uint64_t digest_after_notes; /* see meta_digest() */
};

struct recording_place recording_place(const struct source *source);

/* Takes just the notes of the block at `offset`. A load of its state must follow. */
bool recording_take_notes(struct source *source, uint64_t offset);

/* Goes on at `offset`, past so many blocks that have nothing to give. */
void recording_pass_blocks(struct source *source, uint64_t count, uint64_t offset);

/* Loading moves it to where it was when it was saved. */
void recording_carry(struct carrier *carrier, struct source *source);

/* Changes whenever anything does that a note could change. */
uint64_t meta_digest(const struct meta *meta);

#endif
