/* An interpreter of printf formats, over the words of an entry. */
#include "reader/event/log_text.h"

#include <ctype.h>
#include <math.h>

#include "reader/base/digits.h"
#include "reader/event/record.h"

#define ARG_MASK ((1u << TB_ARG_BITS) - 1)
#define LENGTH_MASK 0xffffu
#define MAX_WIDTH 400 /* and precision */
#define BODY_BYTES 1024
#define INT_BITS 32u

struct arguments {
	const struct tb_record *record;
	uint32_t signature;
	uint32_t word_bits;
	unsigned int count;
	unsigned int next;
};

struct conversion {
	bool left;
	bool zeros;
	bool alternate;
	char sign; /* for a number that is not negative, or 0 */
	int width;
	int precision; /* negative: not given */
	uint32_t bits;
	char letter;
	unsigned int argument;
};

static uint32_t type_of(const struct arguments *arguments, unsigned int index)
{
	return arguments->signature >> index * TB_ARG_BITS & ARG_MASK;
}

/* Whether the argument is a string whose text was stored, and not its address. */
static bool has_text(const struct arguments *arguments, unsigned int index)
{
	return type_of(arguments, index) == TB_ARG_STRING &&
	       record_word(arguments->record, index) <= (LENGTH_MASK | TB_ARG_CUT | TB_ARG_NULL);
}

static const char *scan_count(const char *at, int *count)
{
	for (*count = 0; isdigit((uint8_t)*at); at++)
		*count = *count < MAX_WIDTH ? *count * 10 + (*at - '0') : *count;
	return at;
}

/* Steps over "3$" and gives that argument, if it is there. */
static bool scan_position(const char **at, unsigned int *argument)
{
	int position;
	const char *end = scan_count(*at, &position);

	if (*end != '$' || !position)
		return false;
	*at = end + 1;
	*argument = (unsigned int)position - 1;
	return true;
}

/* A width or a precision: digits, or a star that takes an argument. */
static const char *scan_size(const char *at, struct arguments *arguments, int *size)
{
	unsigned int argument;

	if (*at == '*') {
		at++;
		if (!scan_position(&at, &argument))
			argument = arguments->next++;
		*size = argument < arguments->count
				? (int32_t)record_word(arguments->record, argument)
				: 0;
	} else {
		at = scan_count(at, size);
	}
	*size = *size > MAX_WIDTH ? MAX_WIDTH : *size < -MAX_WIDTH ? -MAX_WIDTH : *size;
	return at;
}

static const char *scan_flags(const char *at, struct conversion *conversion)
{
	for (;; at++) {
		if (*at == '-')
			conversion->left = true;
		else if (*at == '0')
			conversion->zeros = true;
		else if (*at == '#')
			conversion->alternate = true;
		else if (*at == '+' || *at == ' ')
			conversion->sign = conversion->sign == '+' ? '+' : *at;
		else if (*at != '\'')
			return at;
	}
}

static inline const char *scan_length(const char *at, uint32_t word_bits, uint32_t *bits)
{
	bool doubled = (*at == 'h' || *at == 'l') && at[1] == *at;

	switch (*at) {
	case 'h':
		*bits = doubled ? 8 : 16;
		break;
	case 'l':
	case 'z':
	case 't':
		*bits = doubled ? 64 : word_bits;
		break;
	case 'j':
	case 'q':
	case 'L':
		*bits = 64;
		break;
	default:
		*bits = INT_BITS;
		return at;
	}
	return at + 1 + doubled;
}

/* Reads what follows a percent sign, and returns its end. */
static const char *scan_conversion(const char *at, struct arguments *arguments,
				   struct conversion *conversion)
{
	bool positioned = scan_position(&at, &conversion->argument);

	at = scan_size(scan_flags(at, conversion), arguments, &conversion->width);
	if (conversion->width < 0) {
		conversion->left = true;
		conversion->width = -conversion->width;
	}
	if (*at == '.')
		at = scan_size(at + 1, arguments, &conversion->precision);
	at = scan_length(at, arguments->word_bits, &conversion->bits);

	conversion->letter = *at;
	if (!*at || !strchr("diuxXobBcpsfFeEgGaAnCS", *at))
		conversion->argument = TB_MAX_ARGS;
	else if (!positioned)
		conversion->argument = arguments->next++;
	return at + (*at != '\0');
}

/* Pads a prefix, leading zeros and a body to the width. */
static void pad(struct text *text, const struct conversion *conversion, const char *prefix,
		size_t zeros, const char *body, size_t length)
{
	size_t used = strlen(prefix) + zeros + length;
	size_t spare = (size_t)conversion->width > used ? (size_t)conversion->width - used : 0;
	bool with_zeros = conversion->zeros && !conversion->left;

	if (spare && !conversion->left && !with_zeros)
		text_repeat(text, ' ', spare);
	if (*prefix)
		text_add(text, prefix);
	if (zeros || with_zeros)
		text_repeat(text, '0', zeros + (with_zeros ? spare : 0));
	text_bytes(text, body, length);
	if (conversion->left)
		text_repeat(text, ' ', spare);
}

/* Returns how many digits it wrote. */
static size_t put_digits(char *digits, uint64_t value, char letter)
{
	unsigned int step = letter == 'o' ? 3 : tolower(letter) == 'b' ? 1 : 4;
	const char *alphabet = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	size_t count;

	if (letter == 'd' || letter == 'i' || letter == 'u')
		return (size_t)(put_decimal(digits, value) - digits);

	count = ((unsigned int)(64 - __builtin_clzll(value | 1)) + step - 1) / step;
	for (size_t i = count; i--; value >>= step)
		digits[i] = alphabet[value & ((1u << step) - 1)];
	return count;
}

static void add_integer(struct text *text, struct conversion *conversion, uint64_t word)
{
	uint64_t mask = UINT64_MAX >> (64 - conversion->bits);
	char letter = conversion->letter;
	uint64_t value = word & mask;
	char prefix[3] = "";
	char digits[64];
	size_t length;
	size_t zeros = 0;

	if (letter == 'd' || letter == 'i') {
		bool negative = value > mask / 2;

		prefix[0] = negative ? '-' : conversion->sign;
		value = negative ? -value & mask : value;
	} else if (letter == 'p') {
		strcpy(prefix, "0x");
	} else if (conversion->alternate && value && letter != 'u' && letter != 'o') {
		prefix[0] = '0';
		prefix[1] = letter;
	}

	length = value || conversion->precision ? put_digits(digits, value, letter) : 0;
	if (conversion->precision >= 0) {
		conversion->zeros = false;
		zeros = (size_t)conversion->precision > length
				? (size_t)conversion->precision - length
				: 0;
	}
	if (letter == 'o' && conversion->alternate && !zeros && (value || !length))
		zeros = 1;
	pad(text, conversion, prefix, zeros, digits, length);
}

/* The C library formats the digits, but never with a format from the trace. */
static void add_magnitude(struct text *body, const struct conversion *conversion, double value)
{
	bool alternate = conversion->alternate;

	switch (tolower(conversion->letter)) {
	case 'f':
		text_printf(body, alternate ? "%#.*f" : "%.*f", conversion->precision, value);
		break;
	case 'e':
		text_printf(body, alternate ? "%#.*e" : "%.*e", conversion->precision, value);
		break;
	case 'a':
		text_printf(body, alternate ? "%#.*a" : "%.*a", conversion->precision, value);
		break;
	default:
		text_printf(body, alternate ? "%#.*g" : "%.*g", conversion->precision, value);
	}
}

static void add_float(struct text *text, struct conversion *conversion, uint64_t word)
{
	uint64_t magnitude = word & UINT64_MAX >> 1;
	char prefix[4] = { magnitude != word ? '-' : conversion->sign };
	char buffer[BODY_BYTES];
	struct text body = text_in(buffer, sizeof(buffer));
	size_t skipped = 0;
	double value;

	memcpy(&value, &magnitude, sizeof(value));
	add_magnitude(&body, conversion, value);
	for (char *at = buffer; isupper(conversion->letter) && at < body.at; at++)
		*at = (char)toupper(*at);

	if (!isfinite(value)) {
		conversion->zeros = false;
	} else if (tolower(conversion->letter) == 'a') {
		skipped = strlen("0x");
		memcpy(prefix + strlen(prefix), buffer, skipped);
	}
	pad(text, conversion, prefix, 0, buffer + skipped, (size_t)(body.at - buffer) - skipped);
}

/* The strings' texts follow the arguments' words, one after another. */
static size_t text_offset(const struct arguments *arguments, unsigned int argument)
{
	size_t offset = arguments->count * sizeof(uint64_t);

	for (unsigned int i = 0; i < argument; i++)
		if (has_text(arguments, i))
			offset += record_word(arguments->record, i) & LENGTH_MASK;
	return offset;
}

static void add_string(struct text *text, struct conversion *conversion,
		       const struct arguments *arguments)
{
	uint64_t word = record_word(arguments->record, conversion->argument);
	size_t length = word & LENGTH_MASK;
	bool cut = word & TB_ARG_CUT;
	char buffer[BODY_BYTES];
	struct text body = text_in(buffer, sizeof(buffer));

	if (conversion->precision >= 0 && (size_t)conversion->precision <= length) {
		length = (size_t)conversion->precision;
		cut = false;
	}
	if (length > text_room(&body))
		length = text_room(&body);

	record_bytes(arguments->record, text_offset(arguments, conversion->argument), buffer,
		     length);
	body.at += strnlen(buffer, length);
	text_add(&body, word & TB_ARG_NULL ? "(null)" : cut ? "..." : "");
	conversion->zeros = false;
	pad(text, conversion, "", 0, buffer, (size_t)(body.at - buffer));
}

static void add_character(struct text *text, struct conversion *conversion, char c)
{
	conversion->zeros = false;
	if (c)
		pad(text, conversion, "", 0, &c, 1);
	else
		pad(text, conversion, "", 0, "\\x00", strlen("\\x00"));
}

/* Where the format and the argument disagree, the argument's own type wins. */
static void add_argument(struct text *text, struct conversion *conversion,
			 const struct arguments *arguments)
{
	uint64_t word = record_word(arguments->record, conversion->argument);
	uint32_t type = type_of(arguments, conversion->argument);
	char letter = conversion->letter;

	if (has_text(arguments, conversion->argument)) {
		add_string(text, conversion, arguments);
		return;
	}
	if (type == TB_ARG_STRING) {
		word ^= TB_ARG_ADDRESS;
		letter = 'p';
	}
	if (type == TB_ARG_DOUBLE) {
		add_float(text, conversion, word);
		return;
	}
	if (letter == 'c' || letter == 'C') {
		add_character(text, conversion, (char)word);
		return;
	}

	if (letter == 'p' || letter == 's' || letter == 'S' || letter == 'n') {
		conversion->letter = 'p';
		conversion->bits = arguments->word_bits;
	} else if (letter != 'd' && strchr("fFeEgGaA", letter)) {
		conversion->letter = 'd';
		conversion->bits = 64;
	}
	add_integer(text, conversion, word);
}

/* The usual conversion is a bare %d or %u. Returns its end, or NULL if `at` begins another. */
static const char *add_bare_decimal(struct text *text, const char *at, struct arguments *arguments)
{
	uint32_t type =
		arguments->next < arguments->count ? type_of(arguments, arguments->next) : 0;
	uint32_t bits;
	uint64_t top;

	at = scan_length(at, arguments->word_bits, &bits);
	if ((*at != 'd' && *at != 'u') || !type || type == TB_ARG_STRING || type == TB_ARG_DOUBLE)
		return NULL;

	top = arguments->record->words[arguments->next++] << (64 - bits);
	if (*at == 'd')
		text_signed(text, (int64_t)top >> (64 - bits));
	else
		text_decimal(text, top >> (64 - bits));
	return at + 1;
}

/* Returns the end of the conversion that begins at `percent`. */
static NEVER_INLINE const char *add_conversion(struct text *text, const char *percent,
					       struct arguments *arguments)
{
	struct conversion conversion = { .precision = -1 };
	const char *end = scan_conversion(percent + 1, arguments, &conversion);

	if (conversion.letter == '%')
		text_char(text, '%');
	else if (conversion.argument < arguments->count)
		add_argument(text, &conversion, arguments);
	else
		text_bytes(text, percent, (size_t)(end - percent));
	return end;
}

void log_text(struct text *text, const char *format, uint32_t signature, uint32_t word_size,
	      const struct tb_record *record)
{
	struct arguments arguments = { record, signature, word_size == 4 ? 32 : 64, 0, 0 };
	const char *begun = text->at;

	while (arguments.count < TB_MAX_ARGS && arguments.count < record->word_count &&
	       type_of(&arguments, arguments.count))
		arguments.count++;

	for (const char *percent; (percent = strchr(format, '%'));) {
		text_bytes(text, format, (size_t)(percent - format));
		format = add_bare_decimal(text, percent + 1, &arguments);
		if (!format)
			format = add_conversion(text, percent, &arguments);
	}
	text_add(text, format);

	if (text->at > begun && text->at[-1] == '\n')
		text->at -= text->at - 1 > begun && text->at[-2] == '\r' ? 2 : 1;
}
