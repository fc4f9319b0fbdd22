/*
 * The notes that a recorder has yet to write: all that a block says apart from its rows.
 *
 * A change of the meta goes into the block that first needs it, and again into the next. So does a
 * thread's name, whose first copy is its row. Now and then everything is repeated.
 */
#ifndef READER_SOURCE_RECORDING_NOTE_WRITER_H
#define READER_SOURCE_RECORDING_NOTE_WRITER_H

#include "reader/event/meta.h"
#include "reader/source/recording/block.h"

struct notes {
	uint64_t *items;
	size_t count;
	size_t capacity;
};

/* Starts zeroed but for `meta`, where running out of memory is noted. */
struct note_writer {
	struct meta *meta;
	struct notes repeats; /* for the block being filled */
	struct notes changes; /* likewise, as of note_writer_update() */
	struct notes lives;   /* of threads, for the block after it */

	/* What has been noted. */
	struct tb_header header;
	uint64_t traits;
	bool has_header;
	uint64_t revision;
	uint64_t doubt_revision;
	struct map names[NAME_KINDS]; /* id -> pooled text */
	struct map strings;	      /* id -> struct meta_string */
	struct map threads;	      /* id -> struct named_thread */
	size_t properties;
	size_t warnings;
	size_t faults;

	uint64_t rows_to_go; /* until everything is repeated */
};

/* Notes what has changed in the meta. */
void note_writer_update(struct note_writer *writer);

/* Notes a record that creates, names or ends a thread, and is a row of block `sequence`. */
void note_writer_thread(struct note_writer *writer, const struct tb_record *record,
			uint64_t sequence);

/* The block has been written, with `rows` rows: works out what the next one repeats. */
void note_writer_next_block(struct note_writer *writer, uint32_t rows, bool everything);

void note_writer_free(struct note_writer *writer);

#endif
