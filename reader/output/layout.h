/* Spelling a view's rows: as CSV, as JSON Lines, or in aligned columns for people. */
#ifndef READER_OUTPUT_LAYOUT_H
#define READER_OUTPUT_LAYOUT_H

#include "reader/output/column.h"
#include "reader/output/writer.h"

#define KEY_BYTES 48

#define SPELLINGS 16u
#define SPELLING_BYTES 22u

/* How a short text of a COLUMN_LASTING was last written. */
struct spelling {
	const char *text;
	char bytes[SPELLING_BYTES];
	uint8_t length;
	uint8_t width;
};

/* A column that is shown. */
struct field {
	const struct column *column;
	size_t cell; /* its place in a row */
	enum column_type type;
	size_t width;	     /* aligned: so far; it only grows */
	char key[KEY_BYTES]; /* JSON: what goes before the value */
	size_t key_length;
	size_t last_length; /* aligned: of the number in the row before */
	struct spelling spellings[SPELLINGS];
};

struct layout {
	struct writer *out;
	uint64_t first_ns; /* aligned: where times count from */
	struct field fields[MAX_COLUMNS];
	size_t count;
	bool as_given; /* the rows are not copies, so COLUMN_LASTING holds for them */
};

void layout_add_field(struct layout *layout, const struct column *column, size_t cell);

void csv_heading(struct layout *layout);
void csv_row(struct layout *layout, const union cell *row);

/* With no end of line. */
void json_object(struct layout *layout, const union cell *row);
void json_value(struct writer *out, enum column_type type, union cell cell);

/* Widens the columns to fit a row, or with NULL to fit most values that may yet come. */
void aligned_measure(struct layout *layout, const union cell *row);
void aligned_heading(struct layout *layout);
void aligned_row(struct layout *layout, const union cell *row);

/* A cell that is not text, as people see it: "-" if unknown. `at` has CELL_BYTES of room. */
char *put_readable_cell(char *at, enum column_type type, union cell cell, uint64_t first_ns);

#endif
