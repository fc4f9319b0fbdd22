/* Standing in for lost blocks. */
#include "reader/source/recording/losses.h"

#include "reader/source/recording/note_reader.h"

static void feed_missing(struct feed *feed, uint32_t cpu, uint64_t count, uint64_t time_ns,
			 uint64_t last_ns)
{
	struct tb_gap gap = {
		.time_ns = time_ns,
		.from_ns = last_ns,
		.until_ns = TB_UNKNOWN,
		.count = count,
		.cpu = cpu,
		.cause = TB_GAP_MISSING,
		.classes = TB_CLASS_ALL,
	};

	feed_gap(feed, &gap);
}

void feed_unknown_loss(struct feed *feed, uint64_t time_ns, uint64_t last_ns)
{
	feed_missing(feed, TB_ALL_CPUS, TB_UNKNOWN, time_ns, last_ns);
}

static void take_tally(struct losses *losses, const struct note *note, uint64_t time_ns,
		       uint64_t last_ns, struct feed *feed)
{
	if (note->count < TALLY_FIRST_CPU)
		return;

	/* A lost gap may have had no count, or have been a pause of all CPUs. */
	if (note->words[0] != losses->gaps)
		feed_unknown_loss(feed, time_ns, last_ns);
	losses->gaps = note->words[1];

	for (size_t at = TALLY_FIRST_CPU; at + TALLY_WORDS <= note->count; at += TALLY_WORDS) {
		const uint64_t *tally = note->words + at;
		uint32_t cpu = (uint32_t)(tally[TALLY_CPU] % TB_MAX_CPUS);

		if (tally[TALLY_BEFORE] > losses->slots[cpu])
			feed_missing(feed, cpu, tally[TALLY_BEFORE] - losses->slots[cpu], time_ns,
				     last_ns);
		losses->slots[cpu] = tally[TALLY_AFTER];
	}
}

static void take_thread(const struct losses *losses, const struct note *note, uint64_t time_ns,
			struct feed *feed)
{
	struct tb_record record = {
		.time_ns = time_ns,
		.words = note->words + THREAD_NOTE_WORDS,
		.word_count = note->count - THREAD_NOTE_WORDS,
		.flags = TB_RECORD_IMPLIED | TB_RECORD_NO_CTX | RECORD_IMPORTED,
	};

	if (note->count < THREAD_NOTE_WORDS + TB_FIRST_WORDS ||
	    record.word_count > RECORD_MAX_WORDS || note->words[0] >= losses->lost_to)
		return;

	/* A repeated name is harmless, but a repeated creation would count as a second thread. */
	record.kind = low_half(note->words[1]);
	if (record_type(&record) == TB_EV_THREAD_NAME ||
	    (changes_thread(&record) && note->words[0] >= losses->lost_from))
		feed_record(feed, &record);
}

void losses_before(struct losses *losses, const struct block *block, uint64_t last_ns,
		   struct feed *feed)
{
	uint64_t time_ns = last_ns == TB_UNKNOWN ? block->head.time_ns : last_ns;
	struct note note;

	if (block->head.sequence != losses->sequence) {
		losses->lost_from = losses->sequence;
		losses->lost_to = block->head.sequence;
	}
	losses->sequence = block->head.sequence + 1;

	for (size_t cursor = 0; note_next(block, &cursor, &note);) {
		if (note.kind == NOTE_TALLY)
			take_tally(losses, &note, time_ns, last_ns, feed);
		else if (note.kind == NOTE_THREAD)
			take_thread(losses, &note, time_ns, feed);
	}
}
