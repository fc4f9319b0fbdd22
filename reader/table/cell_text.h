/*
 * Formats a numeric cell for each output format. Each function needs CELL_BYTES of room, writes no
 * terminator, and returns the end.
 */
#ifndef READER_TABLE_CELL_TEXT_H
#define READER_TABLE_CELL_TEXT_H

#include "reader/base/digits.h"
#include "reader/base/units.h"
#include "reader/table/column.h"

#define CELL_BYTES 48

#define PUT_WORD(at, word) ((char *)memcpy(at, word, sizeof(word)) + sizeof(word) - 1)

/* Two decimals, or an exponent if it is huge. */
char *put_real(char *at, double value);

/* A known cell, as CSV has it. */
static ALWAYS_INLINE char *put_cell(char *at, enum column_type type, union cell cell)
{
	if (type == COLUMN_HEX || (type == COLUMN_ID && cell.number >= LEAST_HEX_ID))
		return put_hex(at, cell.number);
	if (type < COLUMN_SIGNED)
		return put_decimal(at, cell.number);
	return type == COLUMN_SIGNED ? put_signed(at, cell.integer) : put_real(at, cell.floating);
}

/* Hex is a string: JSON has no such number, and an address would not fit a double. */
static ALWAYS_INLINE char *put_json_cell(char *at, enum column_type type, union cell cell)
{
	if (!cell_known(type, cell))
		return PUT_WORD(at, "null");
	if (type == COLUMN_FLAG)
		return cell.number ? PUT_WORD(at, "true") : PUT_WORD(at, "false");
	if (type != COLUMN_HEX && (type != COLUMN_ID || cell.number < LEAST_HEX_ID))
		return put_cell(at, type, cell);

	*at = '"';
	at = put_hex(at + 1, cell.number);
	*at = '"';
	return at + 1;
}

/* As people see it: "-" if unknown, and a time from `first_ns`. */
static ALWAYS_INLINE char *put_readable_cell(char *at, enum column_type type, union cell cell,
					     uint64_t first_ns)
{
	if (!cell_known(type, cell))
		return PUT_WORD(at, "-");
	/* Only a gap can lie before the first event. */
	if (type == COLUMN_TIME)
		return put_seconds(at, cell.number > first_ns ? cell.number - first_ns : 0);
	if (type == COLUMN_DURATION)
		return put_duration(at, cell.number);
	if (type == COLUMN_FLAG)
		return cell.number ? PUT_WORD(at, "yes") : PUT_WORD(at, "no");
	return put_cell(at, type, cell);
}

#endif
