/* Turning a trace's meta and its threads' names into notes. */
#include "reader/source/recording/notebook.h"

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
static uint64_t *add_note(struct notebook *book, struct notes *notes, enum note_kind kind,
			  size_t words)
{
	uint64_t *note;

	if (!array_reserve(notes, notes->count + 1 + words)) {
		book->meta->out_of_memory = true;
		return NULL;
	}

	note = notes->items + notes->count;
	notes->count += 1 + words;
	note[0] = halves(kind, (uint32_t)words);
	memset(note + 1, 0, words * WORD_BYTES);
	return note + 1;
}

static void add_text(struct notebook *book, enum note_kind kind, const uint64_t *first,
		     size_t first_words, const char *text)
{
	size_t length = strnlen(text, NOTE_MAX_TEXT);
	uint64_t *note = add_note(book, &book->changes, kind, first_words + WORDS_FOR(length));

	if (!note)
		return;
	for (size_t i = 0; i < first_words; i++)
		note[i] = first[i];
	pack_bytes(note + first_words, 0, text, length);
}

static void update_header(struct notebook *book)
{
	const struct meta *meta = book->meta;
	uint64_t traits =
		(meta->big_endian ? TRAIT_BIG_ENDIAN : 0) | (meta->timeless ? TRAIT_TIMELESS : 0);
	uint64_t *note;

	if (book->has_header && book->traits == traits &&
	    !memcmp(&book->header, &meta->header, sizeof(book->header)))
		return;

	book->header = meta->header;
	book->traits = traits;
	book->has_header = true;
	note = add_note(book, &book->changes, NOTE_HEADER, HEADER_NOTE_WORDS);
	if (note) {
		header_to_words(&meta->header, note);
		note[HEADER_NOTE_WORDS - 1] = traits;
	}
}

static void update_clock(struct notebook *book)
{
	const struct meta *meta = book->meta;
	uint64_t *note;

	if (book->doubt_revision == meta->doubt_revision)
		return;
	book->doubt_revision = meta->doubt_revision;
	note = add_note(book, &book->changes, NOTE_CLOCK,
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

static void update_names(struct notebook *book, uint32_t kind, bool everything)
{
	const struct meta_name *name;

	for (size_t cursor = 0; (name = map_next(&book->meta->names[kind], &cursor));) {
		if (!everything && map_get(&book->names[kind], name->id) == name->text)
			continue;
		book->meta->out_of_memory |=
			!map_put(&book->names[kind], name->id, (void *)name->text);
		add_text(book, NOTE_NAME, (uint64_t[]){ kind, name->id }, 2, name->text);
	}
}

static void update_strings(struct notebook *book, bool everything)
{
	const struct meta_string *string;

	for (size_t cursor = 0; (string = map_next(&book->meta->strings, &cursor));) {
		struct meta_string *noted = map_obtain(&book->strings, string->id, sizeof(*noted));
		uint64_t first = halves(string->id, string->signature);

		book->meta->out_of_memory |= !noted;
		if (!noted || (!everything && noted->text == string->text &&
			       noted->signature == string->signature))
			continue;
		*noted = *string;
		add_text(book, NOTE_STRING, &first, 1, string->text);
	}
}

static void update(struct notebook *book, bool everything)
{
	const struct meta *meta = book->meta;

	if (everything) {
		book->has_header = false;
		book->doubt_revision = 0;
		book->properties = 0;
		book->warnings = 0;
		book->faults = 0;
	}

	update_header(book);
	update_clock(book);
	if (everything || book->revision != meta->revision) {
		for (uint32_t kind = 0; kind < NAME_KINDS; kind++)
			update_names(book, kind, everything);
		update_strings(book, everything);
		book->revision = meta->revision;
	}
	while (book->properties < meta->properties.count)
		add_text(book, NOTE_PROPERTY, NULL, 0, meta->properties.items[book->properties++]);
	while (book->warnings < meta->warnings.count)
		add_text(book, NOTE_WARNING, NULL, 0, meta->warnings.items[book->warnings++]);
	while (book->faults < meta->faults.count) {
		const struct meta_fault *fault = &meta->faults.items[book->faults++];

		add_text(book, NOTE_FAULT, (uint64_t[]){ fault->kind, fault->time_ns }, 2,
			 fault->text);
	}
}

void notebook_update(struct notebook *book)
{
	update(book, false);
}

static void add_life(struct notebook *book, uint64_t sequence, uint32_t kind, const uint64_t *words,
		     size_t count)
{
	uint64_t *note = add_note(book, &book->lives, NOTE_THREAD, THREAD_NOTE_WORDS + count);

	if (!note)
		return;
	note[0] = sequence;
	note[1] = kind;
	memcpy(note + THREAD_NOTE_WORDS, words, count * WORD_BYTES);
}

static void keep_name(struct notebook *book, const struct tb_record *record, uint64_t sequence)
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
	if (!thread || !map_put(&book->threads, record->words[0], thread)) {
		book->meta->out_of_memory = true;
		free(thread);
	}
}

void notebook_thread(struct notebook *book, const struct tb_record *record, uint64_t sequence)
{
	bool fallback = record_type(record) == TB_EV_THREAD_NAME &&
			TB_KIND_DETAIL(record->kind) == RECORD_FALLBACK_NAME;

	if (fallback && map_get(&book->threads, record->words[0]))
		return;

	add_life(book, sequence, record->kind, record->words, record->word_count);
	free(map_remove(&book->threads, record->words[0]));
	if (record_type(record) != TB_EV_THREAD_EXIT)
		keep_name(book, record, sequence);
}

static void note_everything(struct notebook *book)
{
	const struct named_thread *thread;

	book->changes.count = 0;
	update(book, true);
	for (size_t cursor = 0; (thread = map_next(&book->threads, &cursor));)
		add_life(book, thread->sequence, thread->kind, thread->words, thread->word_count);
	book->rows_to_go = (book->changes.count + book->lives.count) * ROWS_PER_REPEATED_WORD;
}

static void repeat(struct notebook *book, struct notes *notes)
{
	struct notes *repeats = &book->repeats;

	if (!array_reserve(repeats, repeats->count + notes->count)) {
		book->meta->out_of_memory = true;
	} else if (notes->count) {
		memcpy(repeats->items + repeats->count, notes->items, notes->count * WORD_BYTES);
		repeats->count += notes->count;
	}
	notes->count = 0;
}

void notebook_turn(struct notebook *book, uint32_t rows, bool everything)
{
	if (everything || book->rows_to_go < rows)
		note_everything(book);
	else
		book->rows_to_go -= rows;

	book->repeats.count = 0;
	repeat(book, &book->changes);
	repeat(book, &book->lives);
}

void notebook_free(struct notebook *book)
{
	free(book->repeats.items);
	free(book->changes.items);
	free(book->lives.items);
	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		map_free(&book->names[kind], NULL);
	map_free(&book->strings, free);
	map_free(&book->threads, free);
}
