/*
 * Dumps that are text. A text does not say how it is laid out, so text_search.c tries a few
 * layouts. For each, text.c passes the lines to the forms, which store the bytes that they find.
 */
#ifndef READER_SOURCE_MEMORY_DUMP_TEXT_H
#define READER_SOURCE_MEMORY_DUMP_TEXT_H

#include "reader/source/lines.h"
#include "reader/source/memory/dump/dump.h"

enum text_encoding {
	ENCODING_GROUPS, /* groups of hex or octal digits, whose length gives their size */
	ENCODING_BASE64,
	ENCODING_QUOTED,  /* string literals with \x escapes */
	ENCODING_NUMBERS, /* numbers of any length, with a given radix and size */
	ENCODINGS,
};

/* How bytes are written as characters. */
struct notation {
	enum text_encoding encoding;
	bool big_endian;  /* a value's most significant byte comes first in memory */
	bool byte_string; /* groups of any length are hex bytes in the order of memory */
	uint8_t radix;	  /* these two are for ENCODING_NUMBERS */
	uint8_t width;
};

/* Where a row's bytes go. Without addresses, the choices differ in a row of an unusual size. */
enum row_placement {
	PLACE_BY_ADDRESS,
	PLACE_ALL_ROWS,	     /* it is data, and follows on */
	PLACE_USUAL_ROWS,    /* it is some other message, and is ignored */
	PLACE_AROUND_DAMAGE, /* it is a damaged row, and leaves a hole of the usual size */
	PLACEMENTS,
};

enum line_wrap {
	WRAP_NONE,
	WRAP_AT_MARGIN, /* by a terminal, even within a value */
	WRAP_AT_BLANKS, /* by a mailer or an editor */
	WRAPS,
};

struct text_layout {
	struct notation notation;
	enum row_placement placement;
	enum line_wrap wrap;
};

#define MAX_DAMAGED_LINES 64u

/* Damage is reported only once a layout has been chosen. */
struct damaged_lines {
	size_t count;
	struct {
		uint64_t number;
		const char *what;
	} lines[MAX_DAMAGED_LINES];
};

/* One reading of a text. The caller sets the first four members, and frees the two arrays. */
struct text_load {
	const struct dump *dump;
	struct ranges *ranges;
	struct text_layout layout;
	uint64_t magic_line; /* where the magic number seems to be, or 0 */

	/* For the forms. Each has room for the bytes of any line so far. */
	ARRAY(uint8_t) decoded, held;

	/* Results. */
	const char *form;  /* NULL if no line was of any form */
	bool has_words;	   /* so the byte order mattered */
	uint64_t odd_rows; /* rows of an unusual size between others, if there are no addresses */
	uint64_t other_bytes; /* in the lines that were of no form */
	struct damaged_lines damage;
};

struct text_form {
	const char *name;
	size_t state_bytes; /* zeroed at the start */
	/* Optional: sees the lines beforehand, for as long as it returns true. */
	bool (*survey)(struct text_load *load, void *state, const struct line *line);
	/* Returns 1 if the line is of this form, 0 if not, or a status. */
	int (*line)(struct text_load *load, void *state, const struct line *line,
		    struct tb_error *error);
	/* Called at the end, if any line was of this form. */
	int (*end)(struct text_load *load, void *state, struct tb_error *error);
};

extern const struct text_form intel_hex_form, s_record_form, listing_form, plain_form;

/* text.c */

/* Reads the whole text into load->ranges. */
int text_load(struct text_load *load, struct tb_error *error);

/* Gives each line to `visit`, which returns 1 for the next line, 0 to stop, or a status. */
typedef int line_visitor(struct text_load *load, void *user, const struct line *line,
			 struct tb_error *error);
int text_walk(struct text_load *load, line_visitor *visit, void *user, struct tb_error *error);

/* Notes what is wrong with a line. `what` is a constant that completes "line N ...". */
static inline void text_damage(struct text_load *load, uint64_t line, const char *what)
{
	struct damaged_lines *damage = &load->damage;

	if (damage->count < MAX_DAMAGED_LINES) {
		damage->lines[damage->count].number = line;
		damage->lines[damage->count++].what = what;
	}
}

/* listing.c: whether a line is a "*" after any prefix, which stands for repeats of the last row. */
bool is_repeat_mark(const struct line *line);

/* row.c: the grammar of one line. */

struct listing_row {
	uint8_t *bytes; /* the caller's: load->decoded */
	uint64_t address;
	uint32_t address_digits;
	uint32_t size;	 /* may be 0: od ends with an address alone */
	uint32_t digits; /* in each value, or 0 if that varies */
	uint32_t width;	 /* bytes in each value; 1 for a string of bytes */
	uint32_t column; /* where the values begin */
	uint32_t carry;	 /* base64's bits that fill no byte yet, below a leading 1; or 0 */
	bool broken;	 /* something that is not a value closely follows the values */
};

#define POLLED_FIELDS 4u
#define POLLED_RADIXES 3u

/*
 * Finds the address in rows that do not mark it with ":" or "=". Of the first numbers in a line,
 * read in hex, octal and decimal, it is the one that grows by each row's size. Starts zeroed.
 */
struct address_poll {
	uint32_t marked_rows;
	struct {
		uint32_t votes;
		uint64_t expected;
	} choices[POLLED_FIELDS][POLLED_RADIXES];

	/* The winner so far. */
	uint32_t votes;
	unsigned int field;
	unsigned int radix; /* 0: there is none */
	uint32_t digits;    /* in each of its values */
};

/* Returns whether more lines could change the winner. `scratch` is load->decoded. */
bool address_poll_add(struct address_poll *poll, const char *text, const struct notation *notation,
		      uint8_t *scratch);

/* Parses a row that has an address. With no `poll`, the address must be marked. */
bool row_parse(const char *text, const struct address_poll *poll, const struct notation *notation,
	       struct listing_row *row);

/* Where a second row with a marked address begins in the line, or 0. */
size_t row_next_on_line(const char *text, const struct notation *notation, uint8_t *scratch);

/* Decodes the longest run of values in a line. row->carry goes in from the row before. */
void row_find(const char *text, const struct notation *notation, struct listing_row *row);

static inline bool is_alphanumeric(char c)
{
	return (unsigned int)c - '0' < 10 || ((unsigned int)c | 0x20) - 'a' < 26;
}

#endif
