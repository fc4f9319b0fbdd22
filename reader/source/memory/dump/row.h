/* One row of a memory listing, from a debugger, a boot loader or a hex dumper. */
#ifndef READER_SOURCE_MEMORY_DUMP_ROW_H
#define READER_SOURCE_MEMORY_DUMP_ROW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* `radix` is that of unmarked addresses; with 0, such lines are not rows. */
bool row_parse(const char *text, unsigned int radix, bool big_endian, struct row *row);

#define POLLED_RADIXES 3u

/* od's addresses may be octal, decimal or hex: in which do its rows follow on? Starts zeroed. */
struct radix_poll {
	uint32_t rows;
	uint32_t votes[POLLED_RADIXES];
	uint64_t expected[POLLED_RADIXES];
};

/* Returns whether more lines could change the result. */
bool radix_poll_add(struct radix_poll *poll, const char *text);

/* For row_parse(). */
unsigned int radix_poll_winner(const struct radix_poll *poll);

#endif
