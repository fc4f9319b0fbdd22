/*
 * The grammar of a listing's line: any prefix, perhaps an address, values of one size, and perhaps
 * the same bytes as text.
 *
 *   0x20000000 <trace+16>:  0x46554254  0x8e1a0a0d            gdb
 *   I (310) app: 0x3ffb0000   54 42 55 46  0d 0a  |TBUF..|    ESP-IDF
 *   SD:20000000|>46554254 8E1A0A0D TBUF....                   Lauterbach
 *   0000000 041124 043125 005015                              od
 *   0x54, 0x42, 0x55, 0x46,                                   a C array
 *   E: #CD:544255460d0a1a8e                                   Zephyr
 */
#include <string.h>
#include <strings.h>

#include "reader/source/memory/dump/text.h"
#include "reader/source/pattern.h"

#define MAX_PREFIX 160u /* of prompts and timestamps */
#define LEAST_ADDRESS_DIGITS 4u
#define LEAST_STRING_DIGITS 12u
#define MAX_TEXT_COLUMN 256u
#define TEXT_COLUMN_FRAME 4u /* the bars and blanks that tools add to it */

#define ENOUGH_MARKED_ROWS 1000u
#define ENOUGH_VOTES 200u
#define LEAST_VOTES 3u

/* The size and radix of a value, by its number of digits. */
static const struct group_kind {
	uint8_t width;
	uint8_t radix;
} group_kinds[] = {
	[2] = { 1, 16 }, [4] = { 2, 16 }, [8] = { 4, 16 }, [16] = { 8, 16 },
	[3] = { 1, 8 },	 [6] = { 2, 8 },  [11] = { 4, 8 }, [22] = { 8, 8 },
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* Bytes above ASCII are the lines of a box that is drawn around the values. */
static bool is_separator(char c)
{
	return is_blank(c) || c == ',' || c == ';' || c == '-' || c == '\'' || c == '"' ||
	       c == '$' || (c & 0x80);
}

static const char *skip_separators(const char *at, const struct notation *notation)
{
	bool has_signs = notation->encoding == ENCODING_NUMBERS;

	while ((is_separator(*at) && !(has_signs && *at == '-' && is_digit(at[1]))) ||
	       (*at == '|' && is_blank(at[1])))
		at++;
	return at;
}

static bool convert(const char *digits, size_t count, unsigned int radix, uint64_t *value)
{
	const char *end = digits + count;

	return scan_digits(&digits, radix, value) && digits == end;
}

static void put_value(struct listing_row *row, uint64_t value, uint32_t width, bool big_endian)
{
	uint8_t *to = row->bytes + row->size;

	for (uint32_t i = 0; i < width; i++, value >>= 8)
		to[big_endian ? width - 1 - i : i] = (uint8_t)value;
	row->size += width;
	row->width = width;
}

static bool put_number(struct listing_row *row, const char *at, size_t digits, bool negative,
		       const struct notation *notation)
{
	uint64_t value;

	if (!convert(at, digits, notation->radix, &value) || value >> (8 * notation->width - 1) > 1)
		return false;
	put_value(row, negative ? 0 - value : value, notation->width, notation->big_endian);
	return true;
}

/* The digits are known to be hex. Bit 6 is set in letters, whose low bits count from 1. */
static void put_hex(struct listing_row *row, const char *at, size_t count, bool in_order)
{
	uint8_t *to = row->bytes + row->size;

	for (size_t i = 0; i < count; i++, at += 2)
		to[in_order ? i : count - 1 - i] =
			(uint8_t)(((at[0] & 15) + 9 * (at[0] >> 6)) << 4 |
				  ((at[1] & 15) + 9 * (at[1] >> 6)));
	row->size += (uint32_t)count;
}

static bool put_group(struct listing_row *row, const char *at, size_t digits, bool prefixed,
		      const struct notation *notation)
{
	struct group_kind kind = group_kinds[digits < COUNT_OF(group_kinds) ? digits : 0];
	uint64_t value;

	/* Only xxd ends a row with a shorter group, and pads it up to the column of text. */
	if (row->size && digits != row->digits) {
		if (digits > row->digits || digits % 2 || strncmp(at + digits, "  ", 2))
			return false;
		put_hex(row, at, digits / 2, true);
		return true;
	}

	if (notation->byte_string || (!kind.width && digits >= LEAST_STRING_DIGITS))
		kind = (struct group_kind){ 1, 16 };
	if (kind.radix == 16)
		put_hex(row, at, digits / 2, kind.width == 1 || notation->big_endian);
	else if (kind.width && !prefixed && convert(at, digits, kind.radix, &value))
		put_value(row, value, kind.width, notation->big_endian);
	else
		return false;

	row->width = kind.width;
	row->digits = (uint32_t)digits;
	return true;
}

/* Whether the number that ends here is an address or an index, as in "10: " and "buf[10] =". */
static bool is_label(const char *end)
{
	if (*end == ']')
		return *skip_blanks(end + 1) == '=' || end[1] == ':';
	return *end == ':' && is_blank(end[1]);
}

/* Returns the end of the value at `at`, or NULL if there is none that fits the row. */
static const char *take_value(const char *at, const struct notation *notation,
			      struct listing_row *row)
{
	bool negative = *at == '-';
	size_t prefix = hex_prefix(at + negative);
	const char *start = at + negative + prefix;
	size_t digits = hex_span(start);
	const char *end = start + digits;

	while (prefix && ((*end | 0x20) == 'u' || (*end | 0x20) == 'l'))
		end++;
	end += *end == 'h';
	if (!digits || is_alphanumeric(*end) || is_label(end))
		return NULL;
	if (notation->encoding == ENCODING_NUMBERS)
		return put_number(row, start, digits, negative, notation) ? end : NULL;
	return put_group(row, start, digits, prefix, notation) ? end : NULL;
}

/*
 * The column of text may look like values. It has about one character for each byte, and a wider
 * gap sets it off. Rows of bytes also have such gaps in mid-row, so there it must match the bytes.
 */
static bool is_text_column(const struct listing_row *row, const char *next, size_t gap,
			   size_t usual_gap)
{
	size_t longest = row->size + TEXT_COLUMN_FRAME;
	uint32_t first = 0;

	if ((gap <= usual_gap && (row->width != 1 || row->size % 8)) || !row->digits ||
	    row->size > MAX_TEXT_COLUMN || hex_prefix(next) || strnlen(next, longest + 1) > longest)
		return false;
	if (row->width > 1 || row->size % 4 || (gap > usual_gap && gap - usual_gap > 2))
		return true;

	while (first + 2 < row->size && row->bytes[first] < 0x80 &&
	       is_separator((char)row->bytes[first]))
		first++;
	return !strncasecmp(next, (const char *)row->bytes + first, 2);
}

/* Decodes the run of values that begins at `at`, and returns its end. */
static const char *take_values(const char *at, const struct notation *notation,
			       struct listing_row *row)
{
	size_t usual_gap = SIZE_MAX;
	const char *next = skip_separators(at, notation);
	char joiner = 0;

	row->size = row->digits = row->width = 0;
	row->broken = false;
	for (size_t gap = 0; *next;) {
		const char *end = take_value(next, notation, row);

		if (!end) {
			row->broken = !row->size || (gap < 2 && !strchr("|])}", *next));
			break;
		}
		at = end;

		/* A run such as 54:42:55 ends at any other separator, and so does a time of day. */
		if (usual_gap == SIZE_MAX && (*at == ':' || *at == '-' || *at == '|'))
			joiner = *at;
		if (joiner && *at != joiner)
			break;

		next = joiner || (*at == ' ' && is_digit(at[1])) ? at + 1
								 : skip_separators(at, notation);
		gap = (size_t)(next - at);
		if (is_text_column(row, next, gap, usual_gap))
			break;
		usual_gap = usual_gap == SIZE_MAX ? gap : usual_gap;
	}
	return at;
}

/* A number in a line's prefix that may be its address. */
struct address_field {
	const char *digits;
	size_t count;
	const char *values;
	bool marked; /* ":" or "=" follows, so it is an address, in hex */
};

/* What follows the colon or equals sign after the address that ends at `at`, or NULL. */
static const char *after_mark(const char *at)
{
	at = skip_blanks(at);
	if (*at == '<') {
		at = strstr(at, ">:");

		/* A C++ name may hold "<int>::". */
		while (at && at[2] == ':')
			at = strstr(at + 2, ">:");
		return at ? at + 2 : NULL;
	}
	return (*at == ':' || *at == '=') && (!at[1] || is_blank(at[1])) ? at + 1 : NULL;
}

/*
 * Steps to the next number that has a mark, another number or nothing after it. A short number
 * counts only at the start of the line, and never as marked.
 */
static bool next_field(const char *text, const char **cursor, const struct notation *notation,
		       struct address_field *field)
{
	for (const char *at = *cursor; *at && at - text < (ptrdiff_t)MAX_PREFIX;) {
		const char *start = at, *next;
		size_t prefix = hex_prefix(at);
		bool is_long;

		field->digits = at + prefix;
		field->count = hex_span(field->digits);
		at = field->digits + field->count;
		at += *at == 'h';
		is_long = field->count >= (prefix ? 1 : LEAST_ADDRESS_DIGITS);
		if (is_alphanumeric(*at) ||
		    (!is_long && (!field->count || start != skip_blanks(text)))) {
			while (is_alphanumeric(*at))
				at++;
			at += *at != 0;
			continue;
		}

		/* After a point or a colon, it may be the fraction of a timestamp. */
		*cursor = at;
		field->values = after_mark(at);
		field->marked =
			field->values && is_long && (start == text || !strchr(".:,-/+", start[-1]));
		if (field->marked)
			return true;

		field->values = field->values ? field->values : at + strspn(at, " \t:=|>])");
		field->values += strncmp(field->values, "->", 2) ? 0 : 2;
		next = skip_separators(field->values, notation);
		next += *next == '-' ? 1 : hex_prefix(next);
		if (!*next || (hex_span(next) && !is_alphanumeric(next[hex_span(next)])))
			return true;
	}
	return false;
}

static bool take_row(const char *text, const struct address_field *field, unsigned int radix,
		     const struct notation *notation, struct listing_row *row)
{
	if (!convert(field->digits, field->count, radix, &row->address))
		return false;
	row->address_digits = (uint32_t)field->count;
	row->column = (uint32_t)(field->values - text);
	take_values(field->values, notation, row);
	return true;
}

/* A short number may be a value on a line of its own, so its values must be as the poll's are. */
static bool fits_poll(const struct address_poll *poll, const struct listing_row *row)
{
	return row->address_digits >= LEAST_ADDRESS_DIGITS || row->digits == poll->digits;
}

/* A timestamp can pass for a marked address, but then several values do not follow it. */
bool row_parse(const char *text, const struct address_poll *poll, const struct notation *notation,
	       struct listing_row *row)
{
	struct address_field field, best = { 0 };
	unsigned int unmarked = 0, best_rank = 0;

	for (const char *at = text; next_field(text, &at, notation, &field);) {
		unsigned int rank;

		if (!field.marked && poll && poll->radix && unmarked++ == poll->field &&
		    !best_rank && take_row(text, &field, poll->radix, notation, row) &&
		    fits_poll(poll, row))
			return true;
		if (!field.marked || !take_row(text, &field, 16, notation, row))
			continue;
		if (row->size > row->width)
			return true;

		rank = row->size ? 3 : row->broken ? 1 : 2;
		if (rank > best_rank) {
			best = field;
			best_rank = rank;
		}
	}
	return best_rank && take_row(text, &best, 16, notation, row);
}

size_t row_next_on_line(const char *text, const struct notation *notation, uint8_t *scratch)
{
	struct listing_row row = { 0 };
	const char *values;

	row.bytes = scratch;
	if (!row_parse(text, NULL, notation, &row) || !row.size)
		return 0;

	values = text + row.column;
	for (const char *mark = values; (mark = strpbrk(mark, ":<")); mark++) {
		size_t back = row.address_digits + (*mark == '<');
		uint64_t address;

		if ((size_t)(mark - values) > back + 2 &&
		    convert(mark - back, row.address_digits, 16, &address) && address > row.address)
			return after_mark(mark)
				       ? (size_t)(mark - back - text) - hex_prefix(mark - back - 2)
				       : 0;
	}
	return 0;
}

static void vote(struct address_poll *poll, unsigned int index, const struct address_field *field,
		 const struct listing_row *row)
{
	static const unsigned int radixes[POLLED_RADIXES] = { 16, 8, 10 };

	for (size_t i = 0; i < POLLED_RADIXES; i++) {
		uint32_t *votes = &poll->choices[index][i].votes;
		uint64_t *expected = &poll->choices[index][i].expected;
		uint64_t address;

		if (!convert(field->digits, field->count, radixes[i], &address))
			continue;
		*votes += address && address == *expected;
		*expected = address + row->size;
		if (*votes > poll->votes && *votes >= LEAST_VOTES) {
			poll->votes = *votes;
			poll->field = index;
			poll->radix = radixes[i];
			poll->digits = row->digits;
		}
	}
}

bool address_poll_add(struct address_poll *poll, const char *text, const struct notation *notation,
		      uint8_t *scratch)
{
	struct listing_row row = { 0 };
	struct address_field field;
	unsigned int unmarked = 0;

	row.bytes = scratch;
	for (const char *at = text;
	     unmarked < POLLED_FIELDS && next_field(text, &at, notation, &field);) {
		take_values(field.values, notation, &row);
		if (field.marked && row.size) {
			poll->marked_rows++;
			break;
		}
		if (row.size)
			vote(poll, unmarked, &field, &row);
		unmarked += !field.marked;
	}
	return poll->marked_rows < ENOUGH_MARKED_ROWS && poll->votes < ENOUGH_VOTES;
}

static const char *take_base64(const char *at, struct listing_row *row)
{
	static const char symbols[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint32_t bits = row->carry ? row->carry : 1;

	for (const char *symbol; *at && (symbol = strchr(symbols, *at)); at++) {
		int spare;

		bits = bits << 6 | (uint32_t)(symbol - symbols);
		spare = 31 - __builtin_clz(bits) - 8;
		if (spare >= 0) {
			put_value(row, bits >> spare, 1, false);
			bits = 1u << spare | (bits & ((1u << spare) - 1));
		}
	}
	row->carry = *at == '=' ? 0 : bits;
	at += strspn(at, "=");
	row->broken = is_blank(*at) && *skip_blanks(at);
	return at;
}

static const char *take_quoted(const char *at, struct listing_row *row)
{
	char quote = *at;

	for (at++; *at && *at != quote; at++) {
		int byte = (uint8_t)*at;

		if (byte == '\\' && at[1] == 'x' && hex_byte(at + 2) >= 0) {
			byte = hex_byte(at + 2);
			at += 3;
		} else if (byte == '\\' && at[1]) {
			at++;
			byte = *at == 'n'   ? '\n'
			       : *at == 'r' ? '\r'
			       : *at == 't' ? '\t'
					    : (uint8_t)*at;
		}
		put_value(row, (uint64_t)byte, 1, false);
	}
	return at + (*at != 0);
}

static const char *longest_word(const char *text)
{
	const char *longest = text;

	for (size_t length, most = 0; *(text = skip_blanks(text)); text += length) {
		length = strcspn(text, " \t");
		longest = length > most ? text : longest;
		most = length > most ? length : most;
	}
	return longest;
}

/* The first place from `at` on where a run may begin, or the end of the text. */
static const char *find_run(const char *text, const char *at, enum text_encoding encoding)
{
	if (encoding == ENCODING_QUOTED)
		return at + strcspn(at, "'\"");
	if (encoding == ENCODING_BASE64)
		return at == text ? longest_word(text) : is_blank(*at) ? strchr(at, 0) : at;

	while (*at) {
		if ((*at == '-' || hex_value(*at) != NOT_HEX) &&
		    (at == text || (!is_alphanumeric(at[-1]) && at[-1] != '.')))
			break;
		if (is_alphanumeric(*at++))
			while (is_alphanumeric(*at))
				at++;
	}
	return at;
}

/* Returns the end of the run that begins at `at`, which is `at` itself if there is none. */
static const char *take_run(const char *at, const struct notation *notation,
			    struct listing_row *row)
{
	if (notation->encoding == ENCODING_BASE64)
		return take_base64(at, row);
	if (notation->encoding == ENCODING_QUOTED)
		return take_quoted(at, row);
	return *at == '-' && !is_digit(at[1]) ? at : take_values(at, notation, row);
}

void row_find(const char *text, const struct notation *notation, struct listing_row *row)
{
	const struct listing_row empty = { .bytes = row->bytes, .carry = row->carry };
	const char *best = text;
	bool overwritten = false;

	*row = empty;
	for (const char *at = text; *(at = find_run(text, at, notation->encoding));) {
		struct listing_row run = empty;
		const char *end = take_run(at, notation, &run);

		if (run.size)
			overwritten = run.size <= row->size;
		if (run.size > row->size) {
			*row = run;
			best = at;
		}
		at = end > at ? end : at + 1;
	}

	if (overwritten) {
		*row = empty;
		take_run(best, notation, row);
	}
	row->column = (uint32_t)(best - text);
}
