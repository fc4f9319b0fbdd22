/* Turning a trace's meta and its threads' names into notes. */
#include "reader/source/recording/note_writer.h"
#include "reader/event/payload.h"

#include <stdlib.h>
#include <string.h>

/* Repeating everything then takes under 1% of a plain recording. */
#define ROWS_PER_REPEATED_WORD 16

struct named_thread {
	uint32_t word_count;
	uint64_t sequence;
	uint32_t kind;
	uint64_t words[];
};

/* Adds a note, and gives its zeroed words, or NULL. */
static uint64_t *add_note(struct note_writer *writer, struct notes *notes, enum note_kind kind,
			  size_t words)
{
	uint64_t *note;

	if (!array_reserve(notes, notes->count + 1 + words)) {
		writer->meta->out_of_memory = true;
		return NULL;
	}

	note = notes->items + notes->count;
	notes->count += 1 + words;
	note[0] = halves(kind, (uint32_t)words);
	memset(note + 1, 0, words * WORD_BYTES);
	return note + 1;
}

static void add_text(struct note_writer *writer, enum note_kind kind, const uint64_t *first,
		     size_t first_words, const char *text)
{
	size_t length = strnlen(text, NOTE_MAX_TEXT);
	uint64_t *note = add_note(writer, &writer->changes, kind, first_words + WORDS_FOR(length));

	if (!note)
		return;
	for (size_t i = 0; i < first_words; i++)
		note[i] = first[i];
	pack_bytes(note + first_words, 0, text, length);
}

static void update_header(struct note_writer *writer)
{
	const struct meta *meta = writer->meta;
	uint64_t traits =
		(meta->big_endian ? TRAIT_BIG_ENDIAN : 0) | (meta->timeless ? TRAIT_TIMELESS : 0);
	uint64_t *note;

	if (writer->has_header && writer->traits == traits &&
	    !memcmp(&writer->header, &meta->header, sizeof(writer->header)))
		return;

	writer->header = meta->header;
	writer->traits = traits;
	writer->has_header = true;
	note = add_note(writer, &writer->changes, NOTE_HEADER, HEADER_NOTE_WORDS);
	if (note) {
		header_to_words(&meta->header, note);
		note[HEADER_NOTE_WORDS - 1] = traits;
	}
}

static void update_clock(struct note_writer *writer)
{
	const struct meta *meta = writer->meta;
	uint64_t *note;

	if (writer->doubt_revision == meta->doubt_revision)
		return;
	writer->doubt_revision = meta->doubt_revision;
	note = add_note(writer, &writer->changes, NOTE_CLOCK,
			CLOCK_NOTE_WORDS + meta->doubt_count * DOUBT_WORDS);
	if (!note)
		return;

	*note++ = meta->fastest_hz;
	*note++ = meta->overran_silence;
	for (uint32_t i = 0; i < meta->doubt_count; i++) {
		*note++ = meta->doubts[i].from_ns;
		*note++ = meta->doubts[i].until_ns;
		*note++ = meta->doubts[i].error_ns;
		*note++ = meta->doubts[i].cpu;
	}
}

static void update_names(struct note_writer *writer, uint32_t kind, bool everything)
{
	const struct meta_name *name;

	for (size_t cursor = 0; (name = map_next(&writer->meta->names[kind], &cursor));) {
		if (!everything && map_get(&writer->names[kind], name->id) == name->text)
			continue;
		writer->meta->out_of_memory |=
			!map_put(&writer->names[kind], name->id, (void *)name->text);
		add_text(writer, NOTE_NAME, (uint64_t[]){ kind, name->id }, 2, name->text);
	}
}

static void update_strings(struct note_writer *writer, bool everything)
{
	const struct meta_string *string;

	for (size_t cursor = 0; (string = map_next(&writer->meta->strings, &cursor));) {
		struct meta_string *noted =
			map_obtain(&writer->strings, string->id, sizeof(*noted));
		uint64_t first = halves(string->id, string->signature);

		writer->meta->out_of_memory |= !noted;
		if (!noted || (!everything && noted->text == string->text &&
			       noted->signature == string->signature))
			continue;
		*noted = *string;
		add_text(writer, NOTE_STRING, &first, 1, string->text);
	}
}

static void update(struct note_writer *writer, bool everything)
{
	const struct meta *meta = writer->meta;

	if (everything) {
		writer->has_header = false;
		writer->doubt_revision = 0;
		writer->properties = 0;
		writer->warnings = 0;
		writer->faults = 0;
	}

	update_header(writer);
	update_clock(writer);
	if (everything || writer->revision != meta->revision) {
		for (uint32_t kind = 0; kind < NAME_KINDS; kind++)
			update_names(writer, kind, everything);
		update_strings(writer, everything);
		writer->revision = meta->revision;
	}
	while (writer->properties < meta->properties.count)
		add_text(writer, NOTE_PROPERTY, NULL, 0,
			 meta->properties.items[writer->properties++]);
	while (writer->warnings < meta->warnings.count)
		add_text(writer, NOTE_WARNING, NULL, 0, meta->warnings.items[writer->warnings++]);
	while (writer->faults < meta->faults.count) {
		const struct meta_fault *fault = &meta->faults.items[writer->faults++];

		add_text(writer, NOTE_FAULT, (uint64_t[]){ fault->kind, fault->time_ns }, 2,
			 fault->text);
	}
}

void note_writer_update(struct note_writer *writer)
{
	update(writer, false);
}

static void add_life(struct note_writer *writer, uint64_t sequence, uint32_t kind,
		     const uint64_t *words, size_t count)
{
	uint64_t *note = add_note(writer, &writer->lives, NOTE_THREAD, THREAD_NOTE_WORDS + count);

	if (!note)
		return;
	note[0] = sequence;
	note[1] = kind;
	memcpy(note + THREAD_NOTE_WORDS, words, count * WORD_BYTES);
}

static void keep_name(struct note_writer *writer, const struct tb_record *record, uint64_t sequence)
{
	size_t bytes = record->word_count * WORD_BYTES;
	struct named_thread *thread = malloc(sizeof(*thread) + bytes);
	uint32_t detail =
		record_type(record) == TB_EV_THREAD_NAME ? TB_KIND_DETAIL(record->kind) : 0;

	if (thread) {
		thread->word_count = record->word_count;
		thread->sequence = sequence;
		thread->kind = TB_KIND(TB_EV_THREAD_NAME, detail);
		memcpy(thread->words, record->words, bytes);
	}
	if (!thread || !map_put(&writer->threads, record_thread(record), thread)) {
		writer->meta->out_of_memory = true;
		free(thread);
	}
}

void note_writer_thread(struct note_writer *writer, const struct tb_record *record,
			uint64_t sequence)
{
	bool fallback = record_type(record) == TB_EV_THREAD_NAME &&
			TB_KIND_DETAIL(record->kind) == RECORD_FALLBACK_NAME;

	if (fallback && map_get(&writer->threads, record_thread(record)))
		return;

	add_life(writer, sequence, record->kind, record->words, record->word_count);
	free(map_remove(&writer->threads, record_thread(record)));
	if (record_type(record) != TB_EV_THREAD_EXIT)
		keep_name(writer, record, sequence);
}

static void note_everything(struct note_writer *writer)
{
	const struct named_thread *thread;

	writer->changes.count = 0;
	update(writer, true);
	for (size_t cursor = 0; (thread = map_next(&writer->threads, &cursor));)
		add_life(writer, thread->sequence, thread->kind, thread->words, thread->word_count);
	writer->rows_to_go = (writer->changes.count + writer->lives.count) * ROWS_PER_REPEATED_WORD;
}

static void repeat(struct note_writer *writer, struct notes *notes)
{
	struct notes *repeats = &writer->repeats;

	if (!array_reserve(repeats, repeats->count + notes->count)) {
		writer->meta->out_of_memory = true;
	} else if (notes->count) {
		memcpy(repeats->items + repeats->count, notes->items, notes->count * WORD_BYTES);
		repeats->count += notes->count;
	}
	notes->count = 0;
}

void note_writer_next_block(struct note_writer *writer, uint32_t rows, bool everything)
{
	if (everything || writer->rows_to_go < rows)
		note_everything(writer);
	else
		writer->rows_to_go -= rows;

	writer->repeats.count = 0;
	repeat(writer, &writer->changes);
	repeat(writer, &writer->lives);
}

void note_writer_free(struct note_writer *writer)
{
	free(writer->repeats.items);
	free(writer->changes.items);
	free(writer->lives.items);
	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		map_free(&writer->names[kind], NULL);
	map_free(&writer->strings, free);
	map_free(&writer->threads, free);
}
