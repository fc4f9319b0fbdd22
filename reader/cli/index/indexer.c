/*
 * The indexer follows a recording until its standard input is closed, cuts it into segments, and
 * writes a parcel for each: see index_writer_add(). A segment ends once it has enough rows, and the
 * file has grown enough to pay for the checkpoint.
 */
#include "reader/cli/index/indexer.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/cli/index/indexing.h"
#include "reader/cli/index/witness.h"
#include "reader/os/file.h"
#include "reader/trace/trace.h"

/* Every reader begins with the first segment, so that one is short. */
#define FIRST_SEGMENT_ROWS 1024u

#define MOST_CHECKPOINT_BYTES (64u << 20)
#define MOST_SUMMARY_BYTES (320u << 10)

struct indexer {
	struct cli *cli;
	uint64_t chosen_rows; /* by the user, who has then chosen the index's size too; or 0 */
	struct index_witness witness;
	struct byte_sink checkpoint;
	struct byte_sink parcel;
	uint64_t spent_bytes;
	uint64_t wanted_bytes; /* before a checkpoint is worth another try */
	bool is_last_look;
	bool finished;
};

static uint64_t spare_bytes(const struct indexer *indexer)
{
	uint64_t earned = indexer->witness.segment.end_offset / INDEX_SHARE;

	return indexer->chosen_rows ? UINT32_MAX : earned - earlier(earned, indexer->spent_bytes);
}

/* With the directory, and the heads and tallies of the blocks that hold it. */
static uint64_t bytes_in_file(const struct indexer *indexer, uint64_t bytes)
{
	uint64_t cpus = trace_meta(indexer->cli->trace)->header.cpus;

	return bytes + (1 + 2 * bytes / PIECE_MAX_BYTES) *
			       (DIRECTORY_BYTES_EACH + cpus * TALLY_WORDS * WORD_BYTES);
}

static void put_string(struct indexer *indexer, uint32_t kind, const struct byte_sink *string)
{
	must(!string->failed);
	if (!string->bytes.count)
		return;
	bytes_put_number(&indexer->parcel, kind);
	bytes_put_number(&indexer->parcel, string->bytes.count);
	bytes_put(&indexer->parcel, string->bytes.items, string->bytes.count);
}

static void put_summary_string(void *indexer, uint32_t string, const struct byte_sink *bytes)
{
	_Static_assert(PIECE_SUMMARY + SUMMARY_STRINGS <= PIECE_KINDS, "each string has a kind");

	put_string(indexer, PIECE_SUMMARY + string, bytes);
}

static void send_parcel(struct indexer *indexer)
{
	uint64_t size = indexer->parcel.bytes.count;

	must(!indexer->parcel.failed);
	if (!write_all(STANDARD_OUTPUT, &size, sizeof(size)) ||
	    !write_all(STANDARD_OUTPUT, indexer->parcel.bytes.items, indexer->parcel.bytes.count))
		indexer->finished = true;
	indexer->parcel.bytes.count = 0;
}

/* Unless it is the last, a checkpoint leaves as much again for the summary. */
static void try_to_cut(struct indexer *indexer, bool is_last)
{
	struct index_witness *witness = &indexer->witness;
	struct carrier figures = { 0 };
	uint64_t cost;
	uint64_t room;

	indexer->checkpoint.bytes.count = 0;
	trace_save_checkpoint(indexer->cli->trace, &indexer->checkpoint);
	cost = bytes_in_file(indexer,
			     indexer->checkpoint.bytes.count + witness->log.out.bytes.count);
	indexer->finished |= cost > MOST_CHECKPOINT_BYTES;
	indexer->wanted_bytes = 3 * cost;
	if (indexer->finished || spare_bytes(indexer) < (is_last ? cost : 3 * cost))
		return;

	figures.out = indexer->parcel;
	carry_segment(&figures, &witness->segment);
	indexer->parcel = figures.out;
	put_string(indexer, PIECE_CHECKPOINT, &indexer->checkpoint);
	put_string(indexer, PIECE_LOG, &witness->log.out);

	/* The last checkpoint may come at any time, and must be paid for too. */
	room = spare_bytes(indexer) - (is_last ? cost : 2 * cost);
	summary_cut(&witness->summary,
		    (struct time_range){ witness->segment.from_ns, witness->segment.until_ns },
		    (size_t)earlier(room, MOST_SUMMARY_BYTES),
		    (struct summary_sink){ indexer, put_summary_string });

	indexer->spent_bytes += bytes_in_file(indexer, indexer->parcel.bytes.count);
	send_parcel(indexer);
	witness_start_segment(witness);
}

static void after_block(void *user, const struct recording_place *place)
{
	struct indexer *indexer = user;
	struct index_witness *witness = &indexer->witness;
	struct index_segment *segment = &witness->segment;
	const struct block *block = place->block;
	uint64_t rows = indexer->spent_bytes ? SEGMENT_ROWS : FIRST_SEGMENT_ROWS;

	indexer->finished |= place->met_damage;
	segment->end_offset = place->offset;
	segment->last_block = block->offset;
	segment->last_sum = block->head.body_sum;
	for (size_t i = 0; i < mark_words(&block->head); i++)
		segment->marks_sum =
			add_to_marks_sum(segment->marks_sum, mark_word(block->hidden[i]));

	segment->must_be_read |=
		meta_digest(trace_meta(indexer->cli->trace)) != place->digest_after_notes;
	if (place->notes_changed_meta) {
		carry_number(&witness->log, LOGGED_NOTES);
		carry_number(&witness->log, block->offset);
	}

	if (!indexer->finished &&
	    witness->rows >= (indexer->chosen_rows ? indexer->chosen_rows : rows) &&
	    spare_bytes(indexer) >= indexer->wanted_bytes)
		try_to_cut(indexer, false);
	if (indexer->finished)
		tb_trace_stop(indexer->cli->trace);
}

/* The last rows may have come between our last read and the closing, so it reads once more. */
static enum tb_next look_for_end(void *user)
{
	struct indexer *indexer = user;

	if (!indexer->is_last_look) {
		indexer->is_last_look = file_has_hung_up(STANDARD_INPUT);
		return TB_CONTINUE;
	}

	if (indexer->witness.rows && !indexer->finished)
		try_to_cut(indexer, true);
	if (!indexer->finished)
		send_parcel(indexer);
	return TB_STOP;
}

static int run(struct cli *cli)
{
	struct indexer indexer = { .cli = cli };
	const struct tb_consumer ender = { .user = &indexer, .idle = look_for_end };
	int status = cli_number(cli, "every", 0, UINT32_MAX, &indexer.chosen_rows);

	if (!status)
		status = cli_open(cli, TB_OPEN_FOLLOW);
	if (!status && strcmp(trace_meta(cli->trace)->form, RECORDING_FORM) != 0)
		status = cli_usage(cli, "only a recording has an index");
	if (!status)
		status = witness_attach(&indexer.witness, cli->trace, &cli->error);
	if (!status)
		status = cli_consume(cli, TB_STREAM_ENTRIES, &ender);
	if (!status) {
		trace_on_blocks(cli->trace, after_block, &indexer);
		status = cli_process(cli);
	}

	witness_free(&indexer.witness);
	free(indexer.checkpoint.bytes.items);
	free(indexer.parcel.bytes.items);
	return status;
}

const struct command index_command = {
	.name = "index",
	.options = (const struct cli_option[]){ { .name = "every", .value = "N" }, { 0 } },
	.run = run,
};
