/*
 * All the tools print an address, then values of one width, then perhaps the same as text:
 *
 *   0x20000000 <trace+16>:  0x46554254  0x8e1a0a0d       gdb; QEMU has no label
 *   0x20000000: 46554254 8e1a0a0d                        OpenOCD
 *   20000000 = 46554254 8E1A0A0D                         J-Link
 *   20000000: 46554254 8e1a0a0d    TBUF....              U-Boot; xxd has pairs of bytes
 *   00000000  54 42 55 46 0d 0a 1a 8e  01 00  |TBUF...|  hexdump -C
 *   0000000 041124 043125 005015                         od
 *
 * So one parser reads them all, and the number of digits gives a value's size and radix.
 */
#include "reader/source/memory/dump/row.h"

#include <string.h>

#include "reader/base/array.h"
#include "reader/source/pattern.h"

#define MAX_PREFIX 160u /* of prompts and timestamps */
#define LEAST_MARKED_DIGITS 4u
#define LEAST_BARE_DIGITS 6u
#define EPOCH_DIGITS 10u
#define HALF_ROW 8u

#define VOTING_ROWS 1000u
#define LEAST_VOTES 3u

static const struct notation {
	uint8_t width;
	uint8_t radix;
} notations[] = {
	[2] = { 1, 16 }, [4] = { 2, 16 }, [8] = { 4, 16 }, [16] = { 8, 16 },
	[3] = { 1, 8 },	 [6] = { 2, 8 },  [11] = { 4, 8 }, [22] = { 8, 8 },
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool convert(const char *digits, size_t count, unsigned int radix, uint64_t *value)
{
	const char *end = digits + count;

	return scan_digits(&digits, radix, value) && digits == end;
}

static bool take_value(const char **text, bool big_endian, struct row *row)
{
	const char *at = *text + hex_prefix(*text);
	size_t digits = hex_span(at);
	struct notation notation;
	uint64_t value;

	if (digits >= COUNT_OF(notations) || (at[digits] && !is_blank(at[digits])))
		return false;
	notation = notations[digits];
	if (!notation.width || (at > *text && notation.radix != 16) ||
	    row->size + notation.width > ROW_MAX_BYTES ||
	    !convert(at, digits, notation.radix, &value))
		return false;

	/* Only xxd has a shorter value, for an odd last byte, and its column of text follows. */
	if (row->size && digits != row->digits && (digits != 2 || strncmp(at + digits, "   ", 3)))
		return false;
	if (!row->size) {
		row->digits = (uint32_t)digits;
		row->width = notation.width;
	}

	for (uint32_t i = 0; i < notation.width; i++)
		row->bytes[row->size++] =
			(uint8_t)(value >> 8 * (big_endian ? notation.width - 1 - i : i));
	*text = at + digits;
	return true;
}

/* A wider gap sets the column of text off, which may look like anything. Or it halves the row. */
static bool starts_text_column(const struct row *row, const char *next, size_t gap,
			       size_t usual_gap)
{
	if (gap <= usual_gap || (hex_prefix(next) && hex_span(next + 2) == row->digits))
		return false;
	return row->width != 1 || row->size != HALF_ROW || gap != 2 || strlen(next) <= HALF_ROW;
}

static void take_values(const char *at, bool big_endian, struct row *row)
{
	size_t usual_gap = SIZE_MAX;

	row->size = row->digits = row->width = 0;
	row->broken = false;
	for (;;) {
		const char *next = skip_blanks(at);
		size_t gap = (size_t)(next - at);

		if (!*next || starts_text_column(row, next, gap, usual_gap))
			return;
		if (row->size && usual_gap == SIZE_MAX)
			usual_gap = gap;

		at = next;
		if (!take_value(&at, big_endian, row)) {
			row->broken = gap < 2 || !row->size;
			return;
		}
	}
}

/* What follows the mark, if there is one after the address that ends at `at`. */
static const char *after_mark(const char *at)
{
	if (at[0] == ' ' && at[1] == '<') {
		const char *label_end = strstr(at, ">:");

		/* A C++ name may hold "<int>::". */
		while (label_end && label_end[2] == ':')
			label_end = strstr(label_end + 2, ">:");
		return label_end ? label_end + 2 : NULL;
	}
	if (at[0] == ' ' && at[1] == '=')
		return at + 2;
	return at[0] == ':' ? at + 1 : NULL;
}

static bool parse_at(const char *at, unsigned int radix, bool big_endian, struct row *row)
{
	size_t prefix = hex_prefix(at);
	size_t digits = hex_span(at + prefix);
	const char *end = at + prefix + digits;
	const char *values = after_mark(end);

	row->marked = values;
	row->address_text = at + prefix;
	row->address_digits = digits;
	if (values && digits < (prefix ? 1 : LEAST_MARKED_DIGITS))
		return false;
	if (!values && (!radix || prefix || digits < LEAST_BARE_DIGITS))
		return false;

	values = values ? values : end;
	if ((*values && !is_blank(*values)) ||
	    !convert(row->address_text, digits, row->marked ? 16 : radix, &row->address))
		return false;

	take_values(values, big_endian, row);
	return true;
}

static bool may_start_row(const char *text, const char *at)
{
	return hex_value(*at) != NOT_HEX && (at == text || strchr(" \t>])", at[-1]));
}

/* Of a row with one value or none. Seconds since 1970 and then an address look like the former. */
static unsigned int likelihood(const struct row *row)
{
	if (!row->size)
		return row->broken ? 1 : 3;
	return !row->marked && row->address_digits >= EPOCH_DIGITS ? 2 : 4;
}

/* A timestamp can pass for an address, but not for one with several values. */
bool row_parse(const char *text, unsigned int radix, bool big_endian, struct row *row)
{
	const char *best = NULL;
	unsigned int best_rank = 0;

	for (const char *at = text; *at && at < text + MAX_PREFIX; at++) {
		unsigned int rank;

		if (!may_start_row(text, at) || !parse_at(at, radix, big_endian, row))
			continue;
		if (row->size > row->width)
			return true;

		rank = likelihood(row);
		if (rank > best_rank) {
			best = at;
			best_rank = rank;
		}
	}
	return best && parse_at(best, radix, big_endian, row);
}

static const unsigned int radixes[POLLED_RADIXES] = { 16, 8, 10 };

bool radix_poll_add(struct radix_poll *poll, const char *text)
{
	struct row row;

	if (poll->rows == VOTING_ROWS || !row_parse(text, 16, false, &row) || !row.size)
		return poll->rows < VOTING_ROWS;

	poll->rows++;
	for (size_t i = 0; !row.marked && i < POLLED_RADIXES; i++) {
		uint64_t address;

		if (!convert(row.address_text, row.address_digits, radixes[i], &address))
			continue;
		poll->votes[i] += address && address == poll->expected[i];
		poll->expected[i] = address + row.size;
	}
	return true;
}

unsigned int radix_poll_winner(const struct radix_poll *poll)
{
	size_t best = 0;

	for (size_t i = 1; i < POLLED_RADIXES; i++)
		if (poll->votes[i] > poll->votes[best])
			best = i;
	return poll->votes[best] >= LEAST_VOTES ? radixes[best] : 0;
}
