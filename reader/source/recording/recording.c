/* A recording as an ordered source. */
#include "reader/source/recording/recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/os/locks.h"
#include "reader/source/recording/losses.h"
#include "reader/source/recording/marker.h"
#include "reader/source/recording/note_reader.h"
#include "reader/source/recording/rows.h"

struct recording {
	struct source source;
	struct meta *meta;
	struct scanner scanner;
	struct marker *marker; /* if it can be written */
	bool follow;
	bool stopped;
	uint64_t end_offset; /* of a growing file: blocks from here on are too new */

	bool found;  /* a good block */
	bool fresh;  /* the block has been taken, but nothing of it fed */
	bool closed; /* by its recorder */
	uint32_t identity;
	uint64_t last_ns;
	struct block block;
	struct losses losses;
	struct row_reader rows;

	uint64_t pause_offset;
	bool met_damage;
	uint64_t digests[2]; /* of the meta, before the block's notes and after */
};

static bool probe(struct meta *meta, const uint8_t *bytes, size_t size)
{
	uint64_t magic = BLOCK_MAGIC;

	(void)meta;
	words_to_little_endian(&magic, 1);
	if (size >= sizeof(magic) && !memcmp(bytes, &magic, sizeof(magic)))
		return true;

	/* The first block may be the damaged one. */
	return find_head(bytes, size) < size;
}

static void report_damage(struct recording *recording)
{
	const struct block *block = &recording->block;
	uint64_t lost = block->head.sequence - recording->losses.sequence;
	uint64_t skipped = recording->scanner.skipped;

	recording->met_damage |= skipped || lost || block->marks_damaged;
	if (skipped)
		meta_warn(recording->meta,
			  "bytes %" PRIu64 " to %" PRIu64 " of the recording are damaged; "
			  "blocks lost there: %" PRIu64,
			  block->offset - skipped, block->offset - 1, lost);
	else if (lost)
		meta_warn(recording->meta,
			  "blocks are missing from the recording before byte %" PRIu64 ": %" PRIu64,
			  block->offset, lost);
	if (block->marks_damaged)
		meta_warn(recording->meta,
			  "the hidden marks of the block at byte %" PRIu64
			  " are damaged; entries that were hidden there may show",
			  block->offset);
	recording->scanner.skipped = 0;
}

uint64_t meta_digest(const struct meta *meta)
{
	uint64_t words[sizeof(meta->header) / WORD_BYTES];
	const uint64_t rest[] = { meta->revision,   meta->warnings.count,  meta->faults.count,
				  meta->big_endian, meta->timeless,	   meta->cut_short,
				  meta->fastest_hz, meta->overran_silence, meta->doubt_count };
	uint64_t digest;

	memcpy(words, &meta->header, sizeof(words));
	digest = map_mix(words_sum(words, COUNT_OF(words)), words_sum(rest, COUNT_OF(rest)));
	for (const struct time_doubt *doubt = meta->doubts;
	     doubt < meta->doubts + meta->doubt_count; doubt++)
		digest = map_mix(map_mix(map_mix(map_mix(digest, doubt->from_ns), doubt->until_ns),
					 doubt->error_ns),
				 doubt->cpu);
	return digest;
}

/* Takes this recording's next block, and its notes. Returns as the scanner does. */
static int next_block(struct recording *recording, struct tb_error *error)
{
	const struct block_head *head = &recording->block.head;
	int result;

	recording->rows.block = NULL;
	result = scanner_next(&recording->scanner, &recording->block, error);
	if (result != SCAN_BLOCK)
		return result;

	if (recording->found && (recording->closed || head->recording != recording->identity ||
				 head->sequence < recording->losses.sequence)) {
		recording->scanner.skipped += recording->scanner.used;
		return SCAN_AGAIN;
	}

	report_damage(recording);
	recording->digests[0] = meta_digest(recording->meta);
	notes_to_meta(&recording->block, recording->meta);
	recording->digests[1] = meta_digest(recording->meta);
	recording->found = true;
	recording->fresh = true;
	recording->closed = head->flags & BLOCK_LAST;
	recording->identity = head->recording;
	return SCAN_BLOCK;
}

static void lose_the_rest(struct recording *recording, struct feed *feed)
{
	if (recording->last_ns != TB_UNKNOWN)
		feed_unknown_loss(feed, recording->last_ns, recording->last_ns);
}

static int reach_end(struct recording *recording, struct feed *feed)
{
	const struct scanner *scanner = &recording->scanner;
	uint64_t left = scanner->skipped + scanner->filled;
	uint64_t from = scanner->offset - scanner->skipped;

	if (recording->closed) {
		if (left)
			meta_warn(recording->meta,
				  "the recording ends at byte %" PRIu64 "; the %" PRIu64
				  " bytes after it are ignored",
				  from, left);
		return PULL_END;
	}

	meta_warn(recording->meta,
		  "the recording was not closed: its last whole block ends at byte %" PRIu64
		  ", and %" PRIu64 " bytes after that are unusable; it was cut short, "
		  "or its recorder was killed or ran out of room",
		  from, left);
	lose_the_rest(recording, feed);
	return PULL_END;
}

static void feed_any_row(struct recording *recording, struct feed *feed)
{
	struct row_reader *rows = &recording->rows;
	struct tb_record record;
	struct tb_gap gap;
	enum row_result result = rows_next(rows, &record, &gap);

	if (result == ROW_RECORD) {
		if (recording->marker)
			marker_add_record(recording->marker, &record, rows->index - 1);
		feed_record(feed, &record);
	} else if (result == ROW_GAP) {
		feed_gap(feed, &gap);
	} else {
		meta_warn(recording->meta,
			  "the block at byte %" PRIu64 " makes no sense from its row %u on",
			  recording->block.offset, rows->index - 1);
		feed_unknown_loss(feed, rows->time_ns, rows->time_ns);
		rows->block = NULL;
		recording->met_damage = true;
	}
}

/* A run of ordinary rows, and the row that ended it. */
static void feed_rows(struct recording *recording, struct feed *feed)
{
	struct row_reader *rows = &recording->rows;
	struct tb_record *records = feed_run_begin(feed);
	uint32_t first = rows->index;
	uint32_t count;

	if (!records)
		return;
	count = rows_next_ordinary(rows, records, FEED_RUN);
	for (uint32_t i = 0; recording->marker && i < count; i++)
		marker_add_record(recording->marker, &records[i], first + i);
	feed_run_end(feed, count);

	if (count < FEED_RUN && rows_left(rows))
		feed_any_row(recording, feed);
	recording->last_ns = rows->time_ns;
}

/* The recorder is still at work, or the pipe is quiet. */
static int caught_up(struct recording *recording)
{
	if (input_fd(recording->scanner.input) < 0)
		return recording->stopped ? PULL_END : PULL_IDLE;
	return recording->follow && !recording->closed ? PULL_IDLE : PULL_END;
}

static int pull(struct source *source, struct feed *feed, uint32_t queue, struct tb_error *error)
{
	struct recording *recording = (struct recording *)source;
	struct scanner *scanner = &recording->scanner;

	(void)queue;
	if (!recording->fresh && !rows_left(&recording->rows)) {
		int result;

		if (scanner->offset + scanner->used >= recording->pause_offset) {
			recording->pause_offset = UINT64_MAX;
			return PULL_PAUSED;
		}
		if (scanner->offset + scanner->used >= recording->end_offset)
			return PULL_END;

		result = next_block(recording, error);
		if (result == SCAN_END)
			return reach_end(recording, feed);
		if (result == SCAN_WAITING)
			return caught_up(recording);
		if (result != SCAN_BLOCK)
			return result < 0 ? result : PULL_MORE;
	}

	if (recording->fresh) {
		recording->fresh = false;
		losses_before(&recording->losses, &recording->block, recording->last_ns, feed);
		rows_start(&recording->rows, &recording->block);
		if (recording->marker)
			marker_add_block(recording->marker, &recording->block);
	}
	if (rows_left(&recording->rows))
		feed_rows(recording, feed);
	return PULL_MORE;
}

static void finish(struct source *source)
{
	struct recording *recording = (struct recording *)source;
	struct input *input = recording->scanner.input;
	bool growing = recording->follow && input_fd(input) >= 0;

	if (!recording->stopped)
		recording->end_offset = growing ? input_size(input) : 0;
	recording->stopped = true;
	recording->follow = false;
}

static int hide(struct source *source, const struct tb_record *record, bool hidden,
		struct tb_error *error)
{
	return marker_hide(((struct recording *)source)->marker, record, hidden, error);
}

static void close_recording(struct source *source)
{
	struct recording *recording = (struct recording *)source;

	scanner_free(&recording->scanner);
	marker_free(recording->marker);
	free(recording);
}

static int open_marker(struct recording *recording, struct input *input, struct tb_error *error)
{
	if (input_fd(input) < 0 || input_is_copy(input))
		return TB_OK;

	recording->marker = marker_new(recording->meta, input);
	recording->source.hide = hide;
	return recording->marker ? TB_OK : error_memory(error);
}

static int first_block(struct recording *recording, struct tb_error *error)
{
	int result;

	do
		result = next_block(recording, error);
	while (result == SCAN_AGAIN ||
	       (result == SCAN_WAITING && input_fd(recording->scanner.input) < 0));

	if (result == SCAN_BLOCK || result < 0)
		return result;
	return error_set(error, TB_E_INPUT,
			 "%s: is a recording, but holds no whole block; copy or record it again",
			 recording->meta->path);
}

static int open_recording(const struct source_request *request, struct source **source,
			  struct tb_error *error)
{
	struct recording *recording = calloc(1, sizeof(*recording));
	int fd = input_fd(request->input);
	int status;

	if (!recording)
		return error_memory(error);
	recording->source = (struct source){
		.pull = pull, .finish = finish, .close = close_recording, .ordered = true
	};
	recording->meta = request->meta;
	recording->scanner.meta = request->meta;
	recording->scanner.input = request->input;
	recording->follow = request->flags & TB_OPEN_FOLLOW;
	recording->end_offset = UINT64_MAX;
	recording->pause_offset = UINT64_MAX;
	recording->last_ns = TB_UNKNOWN;
	request->meta->form = RECORDING_FORM;
	if (!recording->follow && fd >= 0 && file_has_recorder(fd))
		recording->end_offset = input_size(request->input);

	status = first_block(recording, error);
	if (!status && (request->flags & (TB_OPEN_WRITE | TB_OPEN_DRAIN)) == TB_OPEN_WRITE)
		status = open_marker(recording, request->input, error);
	if (status) {
		close_recording(&recording->source);
		return status;
	}

	*source = &recording->source;
	return TB_OK;
}

const struct source_type recording_source = { .probe = probe, .open = open_recording };

void recording_pause_at(struct source *source, uint64_t offset)
{
	((struct recording *)source)->pause_offset = offset;
}

struct recording_place recording_place(const struct source *source)
{
	const struct recording *recording = (const struct recording *)source;

	return (struct recording_place){
		.identity = recording->identity,
		.offset = recording->scanner.offset + recording->scanner.used,
		.end_offset = recording->end_offset,
		.met_damage = recording->met_damage || recording->scanner.skipped,
		.block = &recording->block,
		.notes_changed_meta = recording->digests[0] != recording->digests[1],
		.digest_after_notes = recording->digests[1],
	};
}

bool recording_take_notes(struct source *source, uint64_t offset)
{
	struct recording *recording = (struct recording *)source;
	struct tb_error ignored;
	bool found;

	recording->rows.block = NULL;
	scanner_seek(&recording->scanner, offset);
	found = scanner_next(&recording->scanner, &recording->block, &ignored) == SCAN_BLOCK &&
		recording->block.head.recording == recording->identity;
	recording->scanner.skipped = 0;
	if (found)
		notes_to_meta(&recording->block, recording->meta);
	return found;
}

void recording_pass_blocks(struct source *source, uint64_t count, uint64_t offset)
{
	struct recording *recording = (struct recording *)source;

	recording->losses.sequence += count;
	recording->rows.block = NULL;
	scanner_seek(&recording->scanner, offset);
}

static void carry_losses(struct carrier *carrier, struct losses *losses)
{
	uint32_t cpus = TB_MAX_CPUS;

	CARRIES(struct losses);
	CARRY(carrier, losses->sequence, losses->lost_from, losses->lost_to, losses->gaps);
	while (cpus && !losses->slots[cpus - 1])
		cpus--;
	CARRY_BELOW(carrier, cpus, TB_MAX_CPUS + 1);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		CARRY(carrier, losses->slots[cpu]);
	memset(losses->slots + cpus, 0, (TB_MAX_CPUS - cpus) * sizeof(losses->slots[0]));
}

void recording_carry(struct carrier *carrier, struct source *source)
{
	struct recording *recording = (struct recording *)source;
	uint64_t offset = carry_below(carrier, recording_place(source).offset, INT64_MAX);

	CARRY(carrier, recording->last_ns);
	carry_losses(carrier, &recording->losses);
	if (carrier->loading) {
		recording->rows.block = NULL;
		scanner_seek(&recording->scanner, offset);
	}
}
