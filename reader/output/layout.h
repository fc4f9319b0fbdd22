/* Spelling a view's rows: as CSV, as JSON Lines, or in aligned columns for people. */
#ifndef READER_OUTPUT_LAYOUT_H
#define READER_OUTPUT_LAYOUT_H

#include "reader/output/column.h"
#include "reader/output/writer.h"

#define KEY_BYTES 48

#define SPELLING_BITS 10
#define SPELLING_BYTES 48

/* All that a field wrote for a cell: the separator or the key, the value and the padding. */
struct spelling {
	uint64_t cell;
	uint32_t stamp; /* the field's at the time; 0: none */
	uint32_t length;
	char bytes[SPELLING_BYTES];
};

/* A column that is shown. */
struct field {
	const struct column *column;
	size_t cell; /* its place in a row */
	enum column_type type;
	bool last;
	bool roomy;	    /* COLUMN_ROOMY holds */
	uint32_t stamp;	    /* unique to the field, and new when it widens */
	uint64_t repeats;   /* cells below this, and those of all ones, are worth remembering */
	size_t width;	    /* aligned: so far; it only grows */
	size_t last_length; /* aligned: of the number in the row before */
	size_t key_length;
	char key[KEY_BYTES]; /* JSON: what goes before the value */
};

/* Starts zeroed, but for `out`. It serves one format. */
struct layout {
	struct writer *out;
	uint64_t first_ns; /* aligned: where times count from */
	size_t count;
	uint32_t stamps;
	struct field fields[MAX_COLUMNS];
	struct spelling spellings[1u << SPELLING_BITS];
};

void layout_add_field(struct layout *layout, const struct column *column, size_t cell);

/*
 * Says whether rows come as their view made them, so that COLUMN_LASTING and COLUMN_ROOMY hold, or
 * may be copies, as at first.
 */
void layout_trust_texts(struct layout *layout, bool trusted);

void csv_heading(struct layout *layout);
void csv_row(struct layout *layout, const union cell *row);

void json_row(struct layout *layout, const union cell *row);

/* With no end of line. */
void json_object(struct layout *layout, const union cell *row);

/* Widens the columns to fit a row, or with NULL to fit most values that may yet come. */
void aligned_measure(struct layout *layout, const union cell *row);
void aligned_heading(struct layout *layout);
void aligned_row(struct layout *layout, const union cell *row);

#endif
