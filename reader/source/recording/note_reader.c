/* Putting a block's notes back into the meta. */
#include "reader/source/recording/note_reader.h"

#include <string.h>

#include "reader/source/buffer/region.h"

bool note_next(const struct block *block, size_t *cursor, struct note *note)
{
	const struct block_head *head = &block->head;
	const uint64_t *at = block->body + (body_words(head) - head->notes) + *cursor;

	if (*cursor >= head->notes || high_half(*at) >= head->notes - *cursor)
		return false;

	*note = (struct note){ low_half(*at), high_half(*at), at + 1 };
	*cursor += 1 + note->count;
	return true;
}

/* The text from word `first` on, in the meta's pool. */
static const char *note_text(struct meta *meta, const struct note *note, uint32_t first)
{
	struct tb_record words = { .words = note->words + first,
				   .word_count = note->count - first };
	size_t length = words.word_count * WORD_BYTES;
	char text[NOTE_MAX_TEXT];

	if (length > sizeof(text))
		length = sizeof(text);
	record_bytes(&words, 0, text, length);
	return meta_text(meta, text, length);
}

static void take_header(struct meta *meta, const struct note *note)
{
	struct tb_header header;

	header_from_words(&header, note->words);
	if (header.cpus > TB_MAX_CPUS || header.build_id_bytes > TB_BUILD_ID_MAX ||
	    (header.magic[0] && header_fault(&header))) {
		meta_warn(meta, "the recording holds an impossible header, which is ignored");
		return;
	}

	if (header.cpus < meta->header.cpus)
		header.cpus = meta->header.cpus;
	meta->header = header;
	meta->big_endian = note->words[HEADER_NOTE_WORDS - 1] & TRAIT_BIG_ENDIAN;
	if (!meta_sets_clock(meta))
		meta->timeless = note->words[HEADER_NOTE_WORDS - 1] & TRAIT_TIMELESS;
}

static void take_clock(struct meta *meta, const struct note *note)
{
	meta->fastest_hz = note->words[0];
	meta->overran_silence = note->words[1] & 1;
	meta->doubt_count = 0;
	meta->doubt_revision++;
	for (const uint64_t *at = note->words + CLOCK_NOTE_WORDS;
	     note->words + note->count - at >= DOUBT_WORDS; at += DOUBT_WORDS)
		meta_doubt_time(meta, (struct time_doubt){ at[0], at[1], at[2], low_half(at[3]) });
}

/*
 * What the recorder found of the clocks does not hold when the times are worked out afresh.
 * Each message about them names the TSC or the option that corrects it.
 */
static bool is_outdated(struct meta *meta, const struct note *note)
{
	const char *text;

	if (!meta_sets_clock(meta))
		return false;
	if (note->kind == NOTE_FAULT)
		return note->count && low_half(note->words[0]) == FAULT_CLOCK;
	if (note->kind != NOTE_WARNING && note->kind != NOTE_PROPERTY)
		return note->kind == NOTE_CLOCK;

	text = note_text(meta, note, 0);
	if (note->kind == NOTE_PROPERTY)
		return !strncmp(text, "clock ", strlen("clock "));
	return strstr(text, "TSC") || strstr(text, "--clock-offset");
}

static void take_note(struct meta *meta, const struct note *note)
{
	const uint64_t *words = note->words;

	if (is_outdated(meta, note))
		return;
	if (note->kind == NOTE_CLOCK && note->count >= CLOCK_NOTE_WORDS)
		take_clock(meta, note);
	else if (note->kind == NOTE_HEADER && note->count >= HEADER_NOTE_WORDS)
		take_header(meta, note);
	else if (note->kind == NOTE_NAME && note->count >= 2)
		meta_set_name(meta, low_half(words[0]), words[1], note_text(meta, note, 2),
			      SIZE_MAX);
	else if (note->kind == NOTE_STRING && note->count >= 1)
		meta_set_string(meta, low_half(words[0]), high_half(words[0]),
				note_text(meta, note, 1), SIZE_MAX);
	else if (note->kind == NOTE_PROPERTY)
		meta_add_property(meta, "%s", note_text(meta, note, 0));
	else if (note->kind == NOTE_WARNING)
		meta_repeat_warning(meta, note_text(meta, note, 0));
	else if (note->kind == NOTE_FAULT && note->count >= 2)
		meta_keep_fault(meta, low_half(words[0]), words[1], note_text(meta, note, 2));
}

void notes_to_meta(const struct block *block, struct meta *meta)
{
	struct note note;

	for (size_t cursor = 0; note_next(block, &cursor, &note);)
		take_note(meta, &note);
}
