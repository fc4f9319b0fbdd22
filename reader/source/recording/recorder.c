/* Gathering records and gaps into blocks. */
#include "reader/source/recording/recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader/event/payload.h"
#include "reader/source/recording/note_writer.h"
#include "reader/source/recording/pack.h"

#define MAX_TALLY_WORDS (1 + TALLY_FIRST_CPU + TB_MAX_CPUS * TALLY_WORDS)
#define NOTE_ROOM (BLOCK_MAX_NOTES - MAX_TALLY_WORDS)
#define MAX_EXTRAS_OF_A_ROW (WIDE_WORDS + RECORD_MAX_WORDS)

TB_STATIC_ASSERT_(NOTE_ROOM > 2 * WORDS_FOR(NOTE_MAX_TEXT));

struct cpu_tally {
	uint64_t number; /* that its next row is expected to have */
	uint64_t before; /* slots, up to the block being filled */
	uint64_t slots;
};

struct recorder {
	struct sink *sink;
	struct packer *packer;
	const char *path;
	int failure; /* an errno */
	struct note_writer writer;
	struct recorder_totals totals;
	uint64_t tallied_loss; /* the part of the CPUs' slots that was lost */
	uint32_t recording;
	uint64_t sequence;
	struct piece_place link; /* to the index; its offset is 0 until there is one */
	uint64_t linked_bytes;	 /* what had been written after the last link */
	uint32_t piece_words;	 /* in `buffer`, with their tally, in place of rows */

	/* The block being filled. Its rows are made in the sink's buffer. */
	uint64_t *buffer;
	uint32_t rows;
	uint32_t extra_words;
	uint64_t first_ns;
	uint64_t time_ns;
	uint64_t gaps_before;
	uint32_t cpu_count;
	uint32_t marks[BLOCK_MAX_ROWS / ROWS_PER_MARK];
	uint64_t extras[BLOCK_MAX_EXTRAS];
	struct cpu_tally cpus[TB_MAX_CPUS];
};

static bool failed(struct recorder *recorder)
{
	if (!recorder->failure)
		recorder->failure = errno ? errno : EIO;
	return false;
}

/* Writing blocks */

/* With `rows` false, for a block that goes out ahead of the rows that are waiting. */
static uint32_t put_tally(const struct recorder *recorder, bool rows, uint64_t *note)
{
	uint64_t *at = note + 1;

	*at++ = recorder->gaps_before;
	*at++ = rows ? recorder->totals.gaps : recorder->gaps_before;
	for (uint32_t cpu = 0; cpu < recorder->cpu_count; cpu++) {
		const struct cpu_tally *tally = &recorder->cpus[cpu];

		if (!tally->slots)
			continue;
		at[TALLY_CPU] = cpu;
		at[TALLY_BEFORE] = tally->before;
		at[TALLY_AFTER] = rows ? tally->slots : tally->before;
		at += TALLY_WORDS;
	}

	note[0] = halves(NOTE_TALLY, (uint32_t)(at - note - 1));
	return (uint32_t)(at - note);
}

static uint32_t put_words(uint64_t *to, const uint64_t *words, size_t count)
{
	if (count)
		memcpy(to, words, count * WORD_BYTES);
	return (uint32_t)count;
}

/* Completes a block whose body is in `buffer`, and gives that back to the sink. */
static bool seal_block(struct recorder *recorder, struct block_head *head, uint64_t *buffer)
{
	uint64_t *body = buffer + HEAD_WORDS;

	head->stored = (uint32_t)body_words(head);
	if (recorder->packer && !recorder->piece_words)
		pack_body(recorder->packer, head, body);
	head->body_sum = words_sum(body, head->stored);
	if (!recorder->sequence)
		recorder->recording = high_half(head->body_sum);

	head->version = BLOCK_VERSION;
	head->recording = recorder->recording;
	head->sequence = recorder->sequence++;
	head->time_ns = recorder->first_ns;
	head_encode(head, buffer);
	for (size_t i = 0; i < mark_words(head); i++)
		body[head->stored + i] = mark_word(recorder->marks[i]);

	words_to_little_endian(buffer, block_words(head));
	recorder->totals.bytes += block_words(head) * WORD_BYTES;
	return recorder->sink->put(recorder->sink, buffer, block_words(head)) || failed(recorder);
}

/* Writes notes in blocks of their own. */
static bool write_notes(struct recorder *recorder, const struct notes *notes)
{
	for (size_t from = 0, to = 0; from < notes->count; from = to) {
		uint64_t *buffer = recorder->sink->take(recorder->sink);
		struct block_head head = { 0 };

		if (!buffer)
			return failed(recorder);
		while (to < notes->count && to - from + high_half(notes->items[to]) < NOTE_ROOM)
			to += 1 + high_half(notes->items[to]);

		head.notes = put_tally(recorder, false, buffer + HEAD_WORDS);
		head.notes +=
			put_words(buffer + HEAD_WORDS + head.notes, notes->items + from, to - from);
		if (!seal_block(recorder, &head, buffer))
			return false;
	}
	return true;
}

/* Notes that do not fit beside the rows go ahead of them, and the changes twice. */
static bool make_room_for_notes(struct recorder *recorder)
{
	struct note_writer *writer = &recorder->writer;
	bool written;

	if (writer->repeats.count + writer->changes.count <= NOTE_ROOM)
		return true;

	written = write_notes(recorder, &writer->changes) &&
		  write_notes(recorder, &writer->repeats) &&
		  write_notes(recorder, &writer->changes);
	writer->repeats.count = 0;
	writer->changes.count = 0;
	return written;
}

static bool start_block(struct recorder *recorder)
{
	for (uint32_t cpu = 0; cpu < recorder->cpu_count; cpu++) {
		recorder->cpus[cpu].number = 0;
		recorder->cpus[cpu].before = recorder->cpus[cpu].slots;
	}
	memset(recorder->marks, 0, sizeof(recorder->marks));
	recorder->gaps_before = recorder->totals.gaps;
	recorder->first_ns = recorder->time_ns;
	recorder->rows = 0;
	recorder->extra_words = 0;
	recorder->totals.waiting_bytes = 0;

	recorder->buffer = recorder->sink->take(recorder->sink);
	return recorder->buffer || failed(recorder);
}

/* Ends a block of the index's pieces, and perhaps with a link. */
static bool write_pieces(struct recorder *recorder, bool with_link)
{
	uint64_t *body = recorder->buffer + HEAD_WORDS;
	struct block_head head = { .flags = BLOCK_OF_INDEX | (with_link ? BLOCK_HAS_LINK : 0) };
	const uint64_t link[] = { halves(NOTE_LINK, LINK_NOTE_WORDS), recorder->link.offset,
				  recorder->link.bytes, recorder->link.sum };
	bool sealed;

	if (!recorder->piece_words)
		recorder->piece_words = put_tally(recorder, false, body);
	head.notes = recorder->piece_words;
	if (with_link)
		head.notes += put_words(body + head.notes, link, COUNT_OF(link));

	sealed = seal_block(recorder, &head, recorder->buffer);
	recorder->piece_words = 0;
	if (with_link)
		recorder->linked_bytes = recorder->totals.bytes;
	return sealed && start_block(recorder);
}

/* A reader looks for the index only near the end of the file. */
static bool repeat_link(struct recorder *recorder, uint32_t flags)
{
	return !recorder->link.offset || (flags & BLOCK_LAST) ||
	       recorder->totals.bytes - recorder->linked_bytes < LINK_SPACING_BYTES ||
	       write_pieces(recorder, true);
}

static bool write_block(struct recorder *recorder, uint32_t flags, bool repeat_everything)
{
	struct note_writer *writer = &recorder->writer;
	struct block_head head = { .flags = flags, .rows = recorder->rows };
	uint64_t *extras = recorder->buffer + HEAD_WORDS + (size_t)head.rows * ROW_WORDS;
	uint64_t *notes = extras + recorder->extra_words;

	note_writer_update(writer);
	if (!make_room_for_notes(recorder))
		return false;

	head.extras = put_words(extras, recorder->extras, recorder->extra_words);
	head.notes = put_tally(recorder, true, notes);
	head.notes += put_words(notes + head.notes, writer->repeats.items, writer->repeats.count);
	head.notes += put_words(notes + head.notes, writer->changes.items, writer->changes.count);
	note_writer_next_block(writer, head.rows, repeat_everything);
	return seal_block(recorder, &head, recorder->buffer) && start_block(recorder) &&
	       repeat_link(recorder, flags);
}

/* Making rows */

/* The next row, with its step in time. */
static uint64_t *start_row(struct recorder *recorder, uint64_t time_ns, uint32_t kclock)
{
	uint64_t *row = recorder->buffer + HEAD_WORDS + (size_t)recorder->rows * ROW_WORDS;

	if (!recorder->rows)
		recorder->first_ns = recorder->time_ns = time_ns;
	row[ROW_STEP] = halves(low_half(time_ns - recorder->time_ns), kclock);
	return row;
}

static bool end_row(struct recorder *recorder, uint64_t time_ns)
{
	recorder->time_ns = time_ns;
	recorder->totals.waiting_bytes += ROW_WORDS * WORD_BYTES;
	if (++recorder->rows < BLOCK_MAX_ROWS &&
	    recorder->extra_words <= BLOCK_MAX_EXTRAS - MAX_EXTRAS_OF_A_ROW)
		return true;
	return write_block(recorder, 0, false);
}

static struct cpu_tally *tally_of(struct recorder *recorder, uint32_t cpu)
{
	if (cpu >= recorder->cpu_count)
		recorder->cpu_count = cpu + 1;
	return &recorder->cpus[cpu];
}

static void add_wide(struct recorder *recorder, const struct tb_record *record)
{
	uint64_t *wide = recorder->extras + recorder->extra_words;

	wide[WIDE_TIME] = record->time_ns;
	wide[WIDE_NUMBER] = record->number;
	wide[WIDE_COUNTS] = halves(record->word_count, record->slots);
	recorder->extra_words +=
		WIDE_WORDS + put_words(wide + WIDE_WORDS, record->words + TB_FIRST_WORDS,
				       record->word_count - TB_FIRST_WORDS);
}

/* The next row, but for its step in time. */
static inline void fill_row(uint64_t *row, const struct tb_record *record, uint32_t flags)
{
	row[ROW_TSC] = record->tsc;
	row[ROW_PMC] = halves(record->pmc[0], record->pmc[1]);
	row[ROW_KIND] = row_kind_word(record->kind, record->cpu, flags);
	row[ROW_IP] = record->ip;
	row[ROW_CTX] = record->ctx;
	for (size_t i = 0; i < TB_FIRST_WORDS; i++)
		row[ROW_PAYLOAD + i] = record->words[i];
}

static inline bool is_wide(const struct recorder *recorder, const struct tb_record *record)
{
	return high_half(record->time_ns - recorder->time_ns) ||
	       record->number != recorder->cpus[record->cpu].number ||
	       record->word_count != TB_FIRST_WORDS || record->slots > 1;
}

static NEVER_INLINE bool add_any(struct recorder *recorder, const struct tb_record *record)
{
	struct cpu_tally *cpu = tally_of(recorder, record->cpu);
	uint32_t flags = record->flags & ROW_RECORD_FLAGS;
	uint32_t mark = 1u << recorder->rows % ROWS_PER_MARK;
	uint64_t *row;

	if (recorder->failure)
		return false;

	row = start_row(recorder, record->time_ns, record->kclock);
	flags |= record->slots ? 0 : ROW_TOOK_NO_SLOT;
	if (is_wide(recorder, record)) {
		flags |= ROW_IS_WIDE;
		add_wide(recorder, record);
	}
	fill_row(row, record, flags);

	if (record->flags & TB_RECORD_HIDDEN)
		recorder->marks[recorder->rows / ROWS_PER_MARK] |= mark;
	if (changes_thread(record))
		note_writer_thread(&recorder->writer, record, recorder->sequence);
	if (!(flags & TB_RECORD_IMPLIED)) {
		cpu->slots += record->slots ? record->slots : 1;
		recorder->totals.events++;
		recorder->totals.hidden += !!(record->flags & TB_RECORD_HIDDEN);
	}
	cpu->number = number_after(record);
	return end_row(recorder, record->time_ns);
}

/*
 * The fast path, for nearly every entry of a fast writer: it has one slot and no flag, follows
 * another of its CPU in this block, and does not fill the block.
 */
bool recorder_add(struct recorder *recorder, const struct tb_record *record)
{
	struct cpu_tally *cpu = &recorder->cpus[record->cpu];
	uint64_t *row;

	if (record->flags || record->slots != 1 || !cpu->number || is_wide(recorder, record) ||
	    changes_thread(record) || recorder->rows == BLOCK_MAX_ROWS - 1 || recorder->failure)
		return add_any(recorder, record);

	row = recorder->buffer + HEAD_WORDS + (size_t)recorder->rows++ * ROW_WORDS;
	row[ROW_STEP] = halves(low_half(record->time_ns - recorder->time_ns), record->kclock);
	fill_row(row, record, 0);
	cpu->slots++;
	cpu->number++;
	recorder->time_ns = record->time_ns;
	recorder->totals.events++;
	recorder->totals.waiting_bytes += ROW_WORDS * WORD_BYTES;
	return true;
}

static void count_gap(struct recorder *recorder, const struct tb_gap *gap)
{
	recorder->totals.gaps++;
	if (gap->cause == TB_GAP_CLEARED && gap->count != TB_UNKNOWN)
		recorder->totals.cleared += gap->count;
	if (gap->cause == TB_GAP_CLEARED || gap->cause == TB_GAP_PAUSED)
		return;

	if (gap->count == TB_UNKNOWN) {
		recorder->totals.uncounted_gaps++;
		return;
	}
	recorder->totals.lost += gap->count;
	if (gap->cpu < TB_MAX_CPUS) {
		tally_of(recorder, gap->cpu)->slots += gap->count;
		recorder->tallied_loss += gap->count;
	}
}

bool recorder_add_gap(struct recorder *recorder, const struct tb_gap *gap)
{
	uint64_t *words = recorder->extras + recorder->extra_words;
	uint64_t *row;

	if (recorder->failure)
		return false;

	row = start_row(recorder, gap->time_ns, 0);
	memset(row + 1, 0, (ROW_WORDS - 1) * WORD_BYTES);
	row[ROW_KIND] = row_kind_word(0, 0, ROW_IS_GAP);

	words[GAP_TIME] = gap->time_ns;
	words[GAP_FROM] = gap->from_ns;
	words[GAP_UNTIL] = gap->until_ns;
	words[GAP_COUNT] = gap->count;
	words[GAP_PLACE] = halves(gap->cpu, gap->cause);
	words[GAP_CLASSES] = gap->classes;
	recorder->extra_words += GAP_WORDS;

	count_gap(recorder, gap);
	return end_row(recorder, gap->time_ns);
}

bool recorder_add_unknown_loss(struct recorder *recorder)
{
	uint64_t last_ns = recorder->totals.events ? recorder->time_ns : TB_UNKNOWN;
	struct tb_gap gap = { .time_ns = last_ns,
			      .from_ns = last_ns,
			      .until_ns = TB_UNKNOWN,
			      .count = TB_UNKNOWN,
			      .cpu = TB_ALL_CPUS,
			      .cause = TB_GAP_MISSING,
			      .classes = TB_CLASS_ALL };

	return recorder_add_gap(recorder, &gap);
}

/* Starting and ending */

static int write_failure(const struct recorder *recorder, struct tb_error *error)
{
	errno = recorder->failure;
	return error_errno(error, "%s: cannot write", recorder->path);
}

int recorder_new(struct meta *meta, struct sink *sink, const char *path, bool compress,
		 struct recorder **made, struct tb_error *error)
{
	struct recorder *recorder = calloc(1, sizeof(*recorder));
	int status;

	if (!recorder)
		return error_memory(error);
	recorder->sink = sink;
	recorder->path = path;
	recorder->writer.meta = meta;

	status = compress ? packer_new(path, &recorder->packer, error) : TB_OK;
	if (!status && !(start_block(recorder) && write_block(recorder, 0, true) &&
			 (sink->drain(sink) || failed(recorder))))
		status = write_failure(recorder, error);
	if (status) {
		recorder_free(recorder);
		return status;
	}

	*made = recorder;
	return TB_OK;
}

bool recorder_flush(struct recorder *recorder)
{
	if (recorder->failure)
		return false;

	note_writer_update(&recorder->writer);
	return (!recorder->rows && !recorder->writer.changes.count) ||
	       write_block(recorder, 0, false);
}

bool recorder_drain(struct recorder *recorder)
{
	return recorder_flush(recorder) &&
	       (recorder->sink->drain(recorder->sink) || failed(recorder));
}

bool recorder_add_piece(struct recorder *recorder, const void *bytes, size_t size,
			struct piece_place *place)
{
	uint32_t count = (uint32_t)WORDS_FOR(size);
	bool is_full = recorder->piece_words + count + LINK_NOTE_WORDS + 2 > BLOCK_MAX_NOTES;
	uint64_t *note;

	if (recorder->failure || (recorder->rows && !write_block(recorder, 0, false)) ||
	    (is_full && !write_pieces(recorder, false)))
		return false;
	if (!recorder->piece_words)
		recorder->piece_words = put_tally(recorder, false, recorder->buffer + HEAD_WORDS);

	note = recorder->buffer + HEAD_WORDS + recorder->piece_words;
	note[count] = 0;
	note[0] = halves(NOTE_PIECE, count);
	memcpy(note + 1, bytes, size);
	words_to_little_endian(note + 1, count);
	recorder->piece_words += 1 + count;

	place->offset = recorder->totals.bytes + (size_t)(note + 1 - recorder->buffer) * WORD_BYTES;
	place->bytes = (uint32_t)size;
	place->sum = words_sum(note + 1, count);
	return true;
}

bool recorder_link_index(struct recorder *recorder, struct piece_place directory)
{
	recorder->link = directory;
	if (recorder->rows)
		return false;
	return !recorder->failure && write_pieces(recorder, directory.offset);
}

int recorder_finish(struct recorder *recorder, struct tb_error *error)
{
	if (!recorder->failure && write_block(recorder, 0, true) && make_room_for_notes(recorder) &&
	    repeat_link(recorder, 0))
		write_block(recorder, BLOCK_LAST, false);
	if (!recorder->sink->drain(recorder->sink))
		failed(recorder);

	if (recorder->failure)
		return write_failure(recorder, error);
	return recorder->writer.meta->out_of_memory ? error_memory(error) : TB_OK;
}

const struct recorder_totals *recorder_totals(const struct recorder *recorder)
{
	return &recorder->totals;
}

uint64_t recorder_slots_saved(const struct recorder *recorder)
{
	uint64_t slots = 0;

	for (uint32_t cpu = 0; cpu < recorder->cpu_count; cpu++)
		slots += recorder->cpus[cpu].slots;
	return slots - recorder->tallied_loss;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	packer_free(recorder->packer);
	note_writer_free(&recorder->writer);
	free(recorder);
}
