/* One row of a memory listing, from a debugger, a boot loader or a hex dumper. */
#ifndef READER_SOURCE_DUMP_ROW_H
#define READER_SOURCE_DUMP_ROW_H

#include "reader/source/lines.h"

#define ROW_MAX_BYTES 256u

struct row {
	uint64_t address;
	uint32_t size;	 /* may be 0: od ends with an address alone */
	uint32_t digits; /* in each value */
	uint32_t width;	 /* bytes in each value */
	bool marked;	 /* a colon or an equals sign follows the address, which is then in hex */
	bool broken;	 /* something that is not a value follows those that are */
	const char *address_text;
	size_t address_digits;
	uint8_t bytes[ROW_MAX_BYTES];
};

/* lines_next(), with plain spaces for the no-break ones of text that came by mail or a web page. */
int rows_next_line(struct lines *lines, struct line *line, struct tb_error *error);

/* `radix` is that of unmarked addresses; with 0, such lines are not rows. */
bool row_parse(const char *text, unsigned int radix, bool big_endian, struct row *row);

/* od's addresses may be octal, decimal or hex: finds the radix in which its rows follow on. */
int rows_find_radix(struct lines *lines, unsigned int *radix, struct tb_error *error);

#endif
