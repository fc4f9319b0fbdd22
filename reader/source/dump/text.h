/* Dumps that are text. Each form looks at every line, and stores the bytes of those that are its.
 */
#ifndef READER_SOURCE_DUMP_TEXT_H
#define READER_SOURCE_DUMP_TEXT_H

#include "reader/source/dump/ranges.h"
#include "reader/source/lines.h"

struct text_load {
	struct ranges *ranges;
	struct meta *meta;  /* hears of damage; NULL on a second pass */
	bool big_endian;    /* the order in which a word's bytes are stored */
	unsigned int radix; /* of addresses with nothing to mark them; 0: there are none */

	/* Results. */
	const char *form; /* NULL if no line was of any */
	bool has_words;	  /* so the order mattered */
};

struct text_form {
	const char *name;
	size_t state_bytes; /* zeroed at the start */
	/* Returns 1 if the line is of this form, 0 if not, or a status. */
	int (*line)(struct text_load *load, void *state, const struct line *line,
		    struct tb_error *error);
	/* Called if any line was. */
	int (*end)(struct text_load *load, void *state, struct tb_error *error);
};

extern const struct text_form intel_hex_form, s_record_form, listing_form;

/* Whether an input that begins so is worth reading as text. */
bool dump_is_text(const uint8_t *bytes, size_t size);

/* Reads the input from its beginning. The caller has set the first three members. */
int text_load(struct text_load *load, struct input *input, struct tb_error *error);

/* For the forms: reports what is wrong with a line. */
void text_damage(const struct text_load *load, uint64_t line, const char *what);

#endif
