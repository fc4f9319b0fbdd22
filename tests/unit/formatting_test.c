/* Numbers, durations and escaped text, against the C library and against cases worked by hand. */
#include <inttypes.h>
#include <stdio.h>

#include "reader/base/digits.h"
#include "reader/base/units.h"
#include "reader/table/escape.h"
#include "reader/table/plain.h"
#include "unit.h"

static void check_number(uint64_t value)
{
	char expected[64];
	char actual[64];

	*put_decimal(actual, value) = '\0';
	snprintf(expected, sizeof(expected), "%" PRIu64, value);
	assert_string_equal(actual, expected);
	*put_signed(actual, (int64_t)value) = '\0';
	snprintf(expected, sizeof(expected), "%" PRId64, (int64_t)value);
	assert_string_equal(actual, expected);
	*put_hex(actual, value) = '\0';
	snprintf(expected, sizeof(expected), "0x%" PRIx64, value);
	assert_string_equal(actual, expected);
	*put_seconds(actual, value) = '\0';
	snprintf(expected, sizeof(expected), "%" PRIu64 ".%09" PRIu64, value / 1000000000,
		 value % 1000000000);
	assert_string_equal(actual, expected);
}

TEST(numbers_are_spelt_as_printf_spells_them)
{
	uint64_t seed = 1;

	for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
		check_number(power - 1);
		check_number(power);
	}
	check_number(UINT64_MAX);
	check_number(1ull << 63);
	for (int i = 0; i < 20000; i++)
		check_number(random_next(&seed) >> i % 64);
}

TEST(an_id_turns_to_hex_at_2_to_the_24)
{
	char text[DIGITS_BYTES + 1];

	*put_id(text, 16777215) = '\0';
	assert_string_equal(text, "16777215");
	*put_id(text, 16777216) = '\0';
	assert_string_equal(text, "0x1000000");
}

TEST(a_duration_has_four_figures_and_rounds_into_the_next_unit)
{
	static const struct {
		uint64_t ns;
		const char *text;
	} cases[] = { { 0, "0 ns" },
		      { 999, "999 ns" },
		      { 1000, "1.000 us" },
		      { 12345, "12.35 us" },
		      { 99995, "100.0 us" },
		      { 999949, "999.9 us" },
		      { 999950, "1.000 ms" },
		      { 9999500, "10.00 ms" },
		      { 999950000, "1.000 s" },
		      { 999950000000, "1000 s" },
		      { UINT64_MAX - 1, "18446744074 s" },
		      { TB_UNKNOWN, "-" } };

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_string_equal(duration_text(cases[i].ns).text, cases[i].text);
}

/* By long division, one place at a time. */
static void check_figures(uint64_t ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	uint64_t place = 1;
	char expected[32];
	char figures[32];
	int shift = 0;

	for (; (ns + place / 2) / place > 9999; shift++)
		place *= 10;
	snprintf(figures, sizeof(figures), "%" PRIu64, (ns + place / 2) / place);
	snprintf(expected, sizeof(expected), "%.*s.%.3s %s", shift % 3 + 1, figures,
		 figures + shift % 3 + 1, units[shift / 3]);
	assert_string_equal(duration_text(ns).text, expected);
}

TEST(four_figures_are_right_at_every_size)
{
	uint64_t seed = 3;

	for (uint64_t power = 1024; power < 999000000000; power *= 2) {
		check_figures(power - 1);
		check_figures(power);
	}
	for (uint64_t place = 1; place < 100000000; place *= 10) {
		check_figures(10000 * place - place / 2 - 1);
		check_figures(10000 * place - place / 2);
	}
	for (int i = 0; i < 20000; i++)
		check_figures(1000 + (random_below(&seed, 999000000000) >> i % 32));
}

TEST(durations_are_read_exactly_or_refused)
{
	static const char *const wrong[] = { "",
					     "ms",
					     "1.5",
					     "1.ms",
					     "-1ms",
					     "1e3us",
					     "1,5ms",
					     "5m",
					     "1msx",
					     "18446744074s",
					     "99999999999999999999" };
	uint64_t seed = 2;
	uint64_t ns;

	assert_true(parse_duration("538.064659001s", &ns) && ns == 538064659001);
	assert_true(parse_duration(".5 \xc2\xb5s", &ns) && ns == 500);
	assert_true(parse_duration("1.5min", &ns) && ns == 90000000000);
	assert_true(parse_duration("0.00050000000000000000001us", &ns) && ns == 1);
	for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++)
		assert_false(parse_duration(wrong[i], &ns));

	for (int i = 0; i < 5000; i++) {
		uint64_t value = random_next(&seed) >> i % 64;

		assert_true(parse_duration(exact_duration_text(value).text, &ns));
		assert_int_equal(ns, value);
	}
}

static void check_escape(enum escape escape, const char *raw, const char *expected)
{
	char actual[128];

	assert_string_equal(escape_into(actual, sizeof(actual), raw, escape), expected);
}

TEST(what_could_steer_a_terminal_or_break_a_file_is_escaped)
{
	char small[6];

	check_escape(ESCAPE_TERMINAL, "\033[m\r\x7f\xc3\xa9", "\\x1b[m\\r\\x7f\xc3\xa9");
	check_escape(ESCAPE_TERMINAL, "\xc2\x9b\xe2\x80\xae", "\\xc2\\x9b\\xe2\\x80\\xae");
	/* Too long a form, a surrogate, beyond Unicode, and cut short. */
	check_escape(ESCAPE_TERMINAL, "\xc0\xaf\xed\xa0\x80", "\\xc0\\xaf\\xed\\xa0\\x80");
	check_escape(ESCAPE_TERMINAL, "\xf4\x90\x80\x80\xe2\x82", "\\xf4\\x90\\x80\\x80\\xe2\\x82");
	check_escape(ESCAPE_ASCII, "\xc3\xa9", "\\xc3\\xa9");
	check_escape(ESCAPE_JSON, "\"\\\x01\xe2\x80\xa8\xff", "\\\"\\\\\\u0001\\u2028\\\\xff");
	check_escape(ESCAPE_XML, "<a b='&\">\x01", "&lt;a b=&apos;&amp;&quot;&gt;\\x01");
	assert_string_equal(escape_into(small, sizeof(small), "ab\x01", ESCAPE_TERMINAL), "ab");
}

static const char *taken(struct writer *out)
{
	writer_char(out, '\0');
	out->at = out->buffer;
	return out->buffer;
}

TEST(a_formula_is_defused)
{
	static const char *const cases[][2] = { { "=A1", "'=A1" },	 { "+1", "'+1" },
						{ "-1", "'-1" },	 { " @x", "' @x" },
						{ "=a,b", "\"'=a,b\"" }, { "\t=1", "\\t=1" },
						{ "a=b", "a=b" } };
	static struct writer out = { .at = out.buffer };

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		write_csv_cell(&out, cases[i][0]);
		assert_string_equal(taken(&out), cases[i][1]);
	}
}

/* The writers check eight bytes at a time; escape_into() goes a character at a time. */
static void check_fast_paths(const char *raw)
{
	static struct writer out = { .at = out.buffer };
	char expected[256];
	char inner[128];

	write_escaped(&out, raw, ESCAPE_TERMINAL);
	assert_string_equal(taken(&out), escape_into(inner, sizeof(inner), raw, ESCAPE_TERMINAL));

	write_json_string(&out, raw);
	snprintf(expected, sizeof(expected), "\"%s\"",
		 escape_into(inner, sizeof(inner), raw, ESCAPE_JSON));
	assert_string_equal(taken(&out), expected);

	if (strchr("=+-@", *raw))
		return;
	write_csv_cell(&out, raw);
	snprintf(expected, sizeof(expected), strpbrk(raw, "\",") ? "\"%s\"" : "%s",
		 escape_into(inner, sizeof(inner), raw, ESCAPE_CSV));
	assert_string_equal(taken(&out), expected);
}

TEST(no_byte_at_any_place_slips_through_a_fast_path)
{
	for (size_t length = 1; length < 20; length++) {
		for (size_t place = 0; place < length; place++) {
			for (int byte = 1; byte < 256; byte++) {
				char raw[32] = "";

				memset(raw, 'a', length);
				raw[place] = (char)byte;
				check_fast_paths(raw);
			}
		}
	}
}

TEST(a_block_is_plain_up_to_its_first_odd_byte_with_or_without_vectors)
{
	for (size_t place = 0; place < PADDED_BYTES; place++) {
		for (int byte = 0; byte < 256; byte++) {
			bool odd = byte < ' ' || byte > '~';
			size_t plain = odd ? place : PADDED_BYTES;
			size_t unquoted = odd || byte == '"' || byte == ',' ? place : PADDED_BYTES;
			char text[] = " !#+-~ !#+-~ !#+ !#+-~ !#+-~ !#+";
			char copy[PADDED_BYTES];

			text[place] = (char)byte;
			assert_int_equal(plain_block(copy, text, 0, 0), plain);
			assert_int_equal(plain_block(copy, text, '"', ','), unquoted);
			memset(copy, 0, sizeof(copy));
			assert_int_equal(plain_block_portable(copy, text, 0, 0), plain);
			assert_memory_equal(copy, text, plain);
			assert_int_equal(plain_block_portable(copy, text, '"', ','), unquoted);
		}
	}
}

RUN_TESTS(cmocka_unit_test(a_block_is_plain_up_to_its_first_odd_byte_with_or_without_vectors),
	  cmocka_unit_test(numbers_are_spelt_as_printf_spells_them),
	  cmocka_unit_test(an_id_turns_to_hex_at_2_to_the_24),
	  cmocka_unit_test(a_duration_has_four_figures_and_rounds_into_the_next_unit),
	  cmocka_unit_test(four_figures_are_right_at_every_size),
	  cmocka_unit_test(durations_are_read_exactly_or_refused),
	  cmocka_unit_test(what_could_steer_a_terminal_or_break_a_file_is_escaped),
	  cmocka_unit_test(a_formula_is_defused),
	  cmocka_unit_test(no_byte_at_any_place_slips_through_a_fast_path))
