/* Writing a recording: give it a trace's records and gaps, in the order in which they come. */
#ifndef READER_SOURCE_RECORDING_RECORDER_H
#define READER_SOURCE_RECORDING_RECORDER_H

#include "reader/event/meta.h"
#include "reader/os/sink.h"
#include "reader/source/recording/block.h"

struct recorder;

/* Plain writes, to a file or a pipe. The caller keeps `fd`. NULL if memory ran out. */
struct sink *plain_sink_new(int fd);

struct recorder_totals {
	uint64_t events;
	uint64_t hidden; /* among those */
	uint64_t gaps;
	uint64_t lost;		 /* slots, in the gaps that have a count */
	uint64_t cleared;	 /* slots */
	uint64_t uncounted_gaps; /* those that have none, pauses and clears apart */
	uint64_t bytes;		 /* handed to the sink */
	uint64_t waiting_bytes;	 /* of rows that are not, before compression */
};

/*
 * Writes the first block, with what `meta` knows by now. The caller keeps `sink`. `path` is for
 * messages, and must last.
 */
int recorder_new(struct meta *meta, struct sink *sink, const char *path, bool compress,
		 struct recorder **recorder, struct tb_error *error);

/* These return false once a write has failed; recorder_finish() then says why. */
bool recorder_add(struct recorder *recorder, const struct tb_record *record);
bool recorder_add_gap(struct recorder *recorder, const struct tb_gap *gap);

/* A gap on all CPUs, of unknown size, from the last row on. */
bool recorder_add_unknown_loss(struct recorder *recorder);

/* Ends the block, if there is anything new, so that a reader sees it. */
bool recorder_flush(struct recorder *recorder);

/* The same, and waits until the block is in the file. */
bool recorder_drain(struct recorder *recorder);

/*
 * For the index. Pieces go into blocks of their own, behind the rows so far. No row may be added
 * until the link has followed them, and a link to offset 0 only ends their block.
 */
bool recorder_add_piece(struct recorder *recorder, const void *bytes, size_t size,
			struct piece_place *place);
bool recorder_link_index(struct recorder *recorder, struct piece_place directory);

/* Writes the last block, and waits for the sink. */
int recorder_finish(struct recorder *recorder, struct tb_error *error);

/* The same pointer each time. */
const struct recorder_totals *recorder_totals(const struct recorder *recorder);

/* The slots that the events took in their rings. An imported event counts as one. */
uint64_t recorder_slots_saved(const struct recorder *recorder);

void recorder_free(struct recorder *recorder);

#endif
