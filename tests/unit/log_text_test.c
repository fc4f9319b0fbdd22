/* Our printf against the C library's, and on formats that no compiler would have let through. */
#include "reader/event/log_text.h"

#include <math.h>
#include <stdio.h>

#include "reader/base/array.h"
#include "reader/event/record.h"
#include "unit.h"

#define INTEGERS 0x11111111u
#define PICK(seed, array) (array)[random_below(seed, COUNT_OF(array))]
#define WORDS(...)          \
	(const uint64_t[8]) \
	{                   \
		__VA_ARGS__ \
	}

static const char *ours(const char *format, uint32_t signature, uint32_t word_size,
			const uint64_t *words)
{
	static char buffer[2048];
	struct text text = text_in(buffer, sizeof(buffer));

	log_text(&text, format, signature, word_size,
		 &(struct tb_record){ .words = words, .word_count = 8 });
	return text_string(&text);
}

static void make_format(char *format, uint64_t *seed, const char *length, char letter)
{
	static const char *const flags[] = { "", "", "-", "0", "+", " ", "#", "#0", "-+", "+ 0" };
	static const char *const widths[] = { "", "", "1", "7", "30" };
	static const char *const precisions[] = { "", "", ".", ".0", ".3", ".24" };

	sprintf(format, "<%%%s%s%s%s%c>", PICK(seed, flags), PICK(seed, widths),
		PICK(seed, precisions), length, letter);
}

static void compare(const char *format, const char *expected, uint32_t signature, uint64_t word)
{
	const char *actual = ours(format, signature, 8, WORDS(word));

	if (strcmp(actual, expected))
		fail_msg("%s gave %s, not %s", format, actual, expected);
}

TEST(integers_come_out_as_from_printf)
{
	static const char *const lengths[] = { "", "h", "hh", "ll" };
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++) {
		int64_t value = i % 9 ? (int64_t)random_next(&seed) >> i % 64 : 0;
		const char *length = PICK(&seed, lengths);
		char expected[128];
		char format[32];

		make_format(format, &seed, length, "diuxXo"[random_below(&seed, 6)]);
		if (*length == 'l')
			snprintf(expected, sizeof(expected), format, (long long)value);
		else
			snprintf(expected, sizeof(expected), format, (int)value);
		compare(format, expected, TB_ARG_INTEGER, (uint64_t)value);
	}
}

TEST(reals_come_out_as_from_printf)
{
	static const double values[] = { 0,	 -0.0,	 1,	   -2.5,      0.1, 123456.789,
					 1e-310, -1e300, INFINITY, -INFINITY, NAN };
	uint64_t seed = 2;

	for (int i = 0; i < 5000; i++) {
		double value = PICK(&seed, values);
		char expected[1024];
		char format[32];
		uint64_t word;

		make_format(format, &seed, "", "fFeEgGaA"[random_below(&seed, 8)]);
		snprintf(expected, sizeof(expected), format, value);
		memcpy(&word, &value, sizeof(word));
		compare(format, expected, TB_ARG_DOUBLE, word);
	}
}

TEST(long_is_as_wide_as_the_targets_word)
{
	const uint64_t *minus_one =
		WORDS(UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, 0x80000000);

	assert_string_equal(ours("%lx %zu %p %llx %ld", INTEGERS, 4, minus_one),
			    "ffffffff 4294967295 0xffffffff ffffffffffffffff -2147483648");
	assert_string_equal(ours("%lx %5$ld", INTEGERS, 8, minus_one),
			    "ffffffffffffffff 2147483648");
}

TEST(strings_stars_and_characters)
{
	uint64_t words[8] = { 3, 'x', 5 | TB_ARG_CUT, TB_ARG_NULL };

	pack_bytes(words, 4 * sizeof(uint64_t), "netlongs", 8);
	assert_string_equal(ours("%-5s|%3c|%s|%s 100%%\r\n", 0x8818, 8, words),
			    "net  |  x|longs...|(null) 100%");
	assert_string_equal(ours("%3$.2s", 0x8818, 8, words), "lo");
	assert_string_equal(ours("%*d|%.*d|%#b|%c", INTEGERS, 8, WORDS(-4ull, 7, 3, 9, 5, 0)),
			    "7   |009|0b101|\\x00");
}

TEST(a_wrong_format_stays_text)
{
	assert_string_equal(ours("%d %d %s %", 0x1, 8, WORDS(5)), "5 %d %s %");
	assert_string_equal(ours("%y %9$d %n %s %f", 0x111, 8, WORDS(16, 32, 3)),
			    "%y %9$d 0x10 0x20 3");
	assert_int_equal(strlen(ours("%99999999999d", 0x1, 8, WORDS(1))), 400);
	assert_int_equal(strlen(ours("%*d", 0x11, 8, WORDS(0x80000000, 1))), 400);
	assert_string_equal(ours("%s", 0x8, 8, WORDS(0xffff, 'h' | 'i' << 8)), "hi");
}

TEST(no_format_writes_beyond_its_room)
{
	uint64_t seed = 3;

	for (int i = 0; i < 20000; i++) {
		uint64_t words[2] = { random_next(&seed), random_next(&seed) };
		char buffer[24] = { [16] = '!' };
		struct text text = text_in(buffer, 16);
		char format[12] = "";

		for (size_t at = 0; at + 1 < sizeof(format); at++)
			format[at] = "%%%%*.$019-#lhdsfacpn"[random_below(&seed, 21)];
		log_text(&text, format, (uint32_t)random_next(&seed), 4,
			 &(struct tb_record){ .words = words, .word_count = 2 });
		assert_true(strlen(text_string(&text)) < 16);
		assert_int_equal(buffer[16], '!');
	}
}

RUN_TESTS(cmocka_unit_test(integers_come_out_as_from_printf),
	  cmocka_unit_test(reals_come_out_as_from_printf),
	  cmocka_unit_test(long_is_as_wide_as_the_targets_word),
	  cmocka_unit_test(strings_stars_and_characters),
	  cmocka_unit_test(a_wrong_format_stays_text),
	  cmocka_unit_test(no_format_writes_beyond_its_room))
