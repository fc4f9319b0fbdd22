/* Formatting a view's rows: as CSV, as JSON Lines, or in aligned columns for people. */
#ifndef READER_TABLE_FORMATTER_H
#define READER_TABLE_FORMATTER_H

#include "reader/os/writer.h"
#include "reader/table/column.h"

#define KEY_BYTES 48

#define CACHED_CELL_BITS 10
#define CACHED_CELL_BYTES 48

/* All that a field wrote for a cell: the separator or the key, the value and the padding. */
struct cached_cell {
	uint64_t cell;
	uint32_t stamp; /* the field's stamp when this was cached; 0: empty */
	uint32_t length;
	char bytes[CACHED_CELL_BYTES];
};

/* A column that is shown. */
struct output_field {
	const struct column *column;
	size_t cell; /* its place in a row */
	enum column_type type;
	bool last;
	bool padded;	    /* COLUMN_PADDED holds */
	uint32_t stamp;	    /* unique to the field, and new when it widens */
	uint64_t repeats;   /* cache the cells below this value, and unknown ones */
	size_t width;	    /* aligned: so far; it only grows */
	size_t last_length; /* aligned: of the number in the row before */
	size_t key_length;
	char key[KEY_BYTES]; /* JSON: what goes before the value */
};

/* Starts zeroed, but for `out`. It serves one format. */
struct formatter {
	struct writer *out;
	uint64_t first_ns; /* aligned: where times count from */
	size_t count;
	uint32_t stamps;
	struct output_field fields[MAX_COLUMNS];
	struct cached_cell cached_cells[1u << CACHED_CELL_BITS];
};

void formatter_add_field(struct formatter *formatter, const struct column *column, size_t cell);

/*
 * COLUMN_LASTING and COLUMN_PADDED are true only of rows straight from their view, and not of a
 * sorter's copies. They are ignored until `trusted` is set.
 */
void formatter_trust_texts(struct formatter *formatter, bool trusted);

void csv_heading(struct formatter *formatter);
void csv_row(struct formatter *formatter, const union cell *row);

/*
 * Each column's name and type. Those after the first `main_count`, unless that is 0, are details.
 */
void json_heading(struct formatter *formatter, size_t main_count);
void json_row(struct formatter *formatter, const union cell *row);

/* With no end of line. */
void json_object(struct formatter *formatter, const union cell *row);

/* Widens the columns to fit a row, or with NULL to fit most values that may yet come. */
void aligned_measure(struct formatter *formatter, const union cell *row);
void aligned_heading(struct formatter *formatter);
void aligned_row(struct formatter *formatter, const union cell *row);

#endif
