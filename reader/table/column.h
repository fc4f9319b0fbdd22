/* The columns of a view, and the cells of its rows. */
#ifndef READER_TABLE_COLUMN_H
#define READER_TABLE_COLUMN_H

#include <math.h>

#include "reader/base/error.h"

#define MAX_COLUMNS 64

/* Each comment names the member of the cell that is used, and its value for unknown. */
enum column_type {
	COLUMN_NUMBER,	 /* number, TB_UNKNOWN */
	COLUMN_ID,	 /* number: decimal below 2^24, else hex */
	COLUMN_HEX,	 /* number */
	COLUMN_TIME,	 /* number: ns on the trace's clock; a table counts from the first event */
	COLUMN_DURATION, /* number: ns; a table gives it a unit */
	COLUMN_FLAG,	 /* number: 0 or 1 */
	COLUMN_SIGNED,	 /* integer, UNKNOWN_INTEGER */
	COLUMN_FLOAT,	 /* floating, NAN: two decimals */
	COLUMN_TEXT,	 /* text, NULL: raw bytes, which each format escapes */
};

#define UNKNOWN_INTEGER INT64_MIN

#define COLUMN_IS_CPU 0x1u    /* for --cpu, which a row with an unknown CPU always passes */
#define COLUMN_IS_THREAD 0x2u /* for --thread: an id or a name; any one of them may match */
#define COLUMN_IS_WHEN 0x4u   /* for --since and --until */
#define COLUMN_DETAIL 0x8u    /* left out of the table for people, unless --columns asks */
#define COLUMN_UNLISTED 0x10u /* left out of every format, unless --columns names it */
/* Its texts last as long as the table and never change, so each is escaped only once. */
#define COLUMN_LASTING 0x20u
/* Its texts lie in buffers with PADDED_BYTES to spare, so they can be read in blocks. */
#define COLUMN_PADDED 0x40u
#define PADDED_BYTES 32u
/* A COLUMN_TEXT whose cells are numbers of any type, or plain words: mixed.h. */
#define COLUMN_MIXED 0x80u

struct column {
	const char *name; /* a table's heading drops a final "_ns", and options may too */
	enum column_type type;
	uint32_t flags; /* COLUMN_IS_* and the like */
};

union cell {
	uint64_t number;
	int64_t integer;
	double floating;
	const char *text;
};

static inline bool cell_known(enum column_type type, union cell cell)
{
	if (type < COLUMN_SIGNED)
		return cell.number != TB_UNKNOWN;
	if (type == COLUMN_SIGNED)
		return cell.integer != UNKNOWN_INTEGER;
	return type == COLUMN_FLOAT ? isfinite(cell.floating) : cell.text != NULL;
}

static inline union cell unknown_cell(enum column_type type)
{
	if (type < COLUMN_SIGNED)
		return (union cell){ .number = TB_UNKNOWN };
	if (type == COLUMN_SIGNED)
		return (union cell){ .integer = UNKNOWN_INTEGER };
	return type == COLUMN_FLOAT ? (union cell){ .floating = NAN }
				    : (union cell){ .text = NULL };
}

static inline uint64_t thread_id_cell(const struct tb_thread *thread)
{
	return thread ? thread->id : TB_UNKNOWN;
}

static inline int64_t priority_cell(int32_t priority)
{
	return priority == TB_UNKNOWN_PRIORITY ? UNKNOWN_INTEGER : priority;
}

/* The length of a column's name without a final "_ns". */
size_t column_stem(const struct column *column);

/* The index of the column so named, or TB_E_USAGE with a message that lists them all. */
int column_find(const struct column *columns, size_t count, const char *name, size_t length,
		struct tb_error *error);

/* A view's fixed columns, and after them those that it has added because an option named them. */
struct column_set {
	struct column columns[MAX_COLUMNS];
	const char *options[MAX_COLUMNS]; /* such as "--where": the one that added each */
	size_t count;
	size_t fixed_count;
	/* Fills in the next column. False if no column can have that name. */
	bool (*name_column)(struct column_set *set, struct column *column, const char *name,
			    size_t length);
	/* Whether a cell of a COLUMN_MIXED can be this word, which then names no column. */
	bool (*is_word)(const char *word);
};

/* As column_find(), but it adds a column if none has the name. */
int column_set_obtain(struct column_set *set, const char *option, const char *name, size_t length,
		      struct tb_error *error);

/* Orders two known cells, as strcmp() does. */
int cell_compare(enum column_type type, union cell a, union cell b);

/* Room for a thread's name and id together. */
#define LABEL_BYTES 96

#endif
