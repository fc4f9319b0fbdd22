/* Dumps that are text. Each form is offered the lines, and stores the bytes of its own. */
#ifndef READER_SOURCE_MEMORY_DUMP_TEXT_H
#define READER_SOURCE_MEMORY_DUMP_TEXT_H

#include "reader/source/lines.h"
#include "reader/source/memory/dump/ranges.h"

struct text_load {
	struct ranges *ranges;
	struct meta *meta; /* hears of damage; NULL on a second pass */
	bool big_endian;   /* the order in which a word's bytes are stored */
	bool plain;	   /* it is hex with no addresses, and no other form is tried */

	/* Results. */
	const char *form; /* NULL if no line was of any */
	bool has_words;	  /* so the order mattered */
};

struct text_form {
	const char *name;
	size_t state_bytes; /* zeroed at the start */
	/* Optional: sees the lines beforehand, for as long as it returns true. */
	bool (*survey)(void *state, const struct line *line);
	/* Returns 1 if the line is of this form, 0 if not, or a status. */
	int (*line)(struct text_load *load, void *state, const struct line *line,
		    struct tb_error *error);
	/* Called if any line was. */
	int (*end)(struct text_load *load, void *state, struct tb_error *error);
};

extern const struct text_form intel_hex_form, s_record_form, listing_form, plain_hex_form;

/* Whether an input that begins so is worth reading as text. */
bool dump_is_text(const uint8_t *bytes, size_t size);

/* Reads the input from its beginning. The caller has set all but the results. */
int text_load(struct text_load *load, struct input *input, struct tb_error *error);

/* For the forms: reports what is wrong with a line. */
void text_damage(const struct text_load *load, uint64_t line, const char *what);

/* For the forms: a line's last word, which follows any prompt or timestamp. */
const char *text_last_word(const struct line *line, size_t *length);

#endif
