/* What is remembered, of cells and of labels, against the same spelt afresh each time. */
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/array.h"
#include "reader/table/formatter.h"
#include "reader/view/describe.h"
#include "unit.h"

#define ROWS 6000
#define LONGEST_TEXT 300
#define LASTING_TEXTS 2000

static const struct column columns[] = {
	{ "when_ns", COLUMN_TIME, 0 },
	{ "count", COLUMN_NUMBER, 0 },
	{ "name", COLUMN_TEXT, COLUMN_LASTING },
	{ "id", COLUMN_ID, 0 },
	{ "ip", COLUMN_HEX, 0 },
	{ "label", COLUMN_TEXT, COLUMN_PADDED },
	{ "run_ns", COLUMN_DURATION, 0 },
	{ "flag", COLUMN_FLAG, 0 },
	{ "priority", COLUMN_SIGNED, 0 },
	{ "last", COLUMN_TEXT, COLUMN_LASTING },
};

static char lasting[LASTING_TEXTS][LONGEST_TEXT];

static void make_text(char *text, size_t most, uint64_t *seed)
{
	static const char odd[] = "\"\\,= \n\x7f\xc3\xa9";
	size_t length = random_below(seed, most);
	bool plain = random_below(seed, 3);

	for (size_t i = 0; i < length; i++)
		text[i] = plain || random_below(seed, 4) ? 'a' + random_below(seed, 26)
							 : odd[random_below(seed, sizeof(odd) - 1)];
	text[length] = '\0';
}

/* Cells repeat, and grow from row to row, so that columns widen after they have been remembered. */
static union cell make_cell(const struct column *column, size_t row, char *padded, uint64_t *seed)
{
	uint64_t number = random_below(seed, 4) << random_below(seed, 1 + row * 60 / ROWS);

	if (!random_below(seed, 8))
		return unknown_cell(column->type);
	if (column->flags & COLUMN_LASTING)
		return (union cell){ .text = lasting[random_below(seed, 1 + row / 4)] };
	if (column->flags & COLUMN_PADDED) {
		make_text(padded, 1 + row * (LONGEST_TEXT - 1) / ROWS, seed);
		return (union cell){ .text = padded };
	}
	if (column->type == COLUMN_SIGNED)
		return (union cell){ .integer = 2 - (int64_t)number };
	return (union cell){ .number = column->type == COLUMN_FLAG ? number % 2 : number };
}

static FILE *lay_out(void (*write_row)(struct formatter *formatter, const union cell *row),
		     bool afresh)
{
	static struct writer out;
	static struct formatter formatter;
	char padded[LONGEST_TEXT + PADDED_BYTES] = "";
	FILE *file = tmpfile();
	uint64_t seed = 1;

	out = (struct writer){ .at = out.buffer, .fd = fileno(file) };
	formatter = (struct formatter){ .out = &out };
	for (size_t i = 0; i < LASTING_TEXTS; i++)
		make_text(lasting[i], 2 + i / 20, &seed);
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		formatter_add_field(&formatter, &columns[i], i);
	formatter_trust_texts(&formatter, !afresh);

	for (size_t row = 0; row < ROWS; row++) {
		union cell cells[COUNT_OF(columns)];

		for (size_t i = 0; i < COUNT_OF(columns); i++) {
			cells[i] = make_cell(&columns[i], row, padded, &seed);
			if (afresh)
				formatter.fields[i].stamp = ++formatter.stamps;
		}
		write_row(&formatter, cells);
	}
	writer_flush(&out);
	assert_int_equal(fseek(file, 0, SEEK_SET), 0);
	return file;
}

TEST(remembering_changes_no_byte_in_any_format)
{
	void (*const formats[])(struct formatter *, const union cell *) = { aligned_row, csv_row,
									    json_row };

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		FILE *remembered = lay_out(formats[i], false);
		FILE *fresh = lay_out(formats[i], true);
		char expected[4096];
		char actual[4096];

		for (size_t row = 0; row < ROWS; row++) {
			assert_non_null(fgets(expected, sizeof(expected), fresh));
			assert_non_null(fgets(actual, sizeof(actual), remembered));
			assert_string_equal(actual, expected);
		}
		fclose(remembered);
		fclose(fresh);
	}
}

TEST(a_label_follows_a_rename_and_is_cut_off_like_any_text)
{
	static const char *const names[] = { NULL, "", "net", "a name of 35 bytes, and then its id",
					     "a name that is too long for any label to remember" };
	static struct labels labels;
	uint64_t seed = 2;

	for (int i = 0; i < 50000; i++) {
		uint64_t id = (random_below(&seed, 40) << random_below(&seed, 2) * 24) - 1;
		const char *name = names[random_below(&seed, COUNT_OF(names))];
		size_t size = 1 + random_below(&seed, LABEL_BYTES);
		char *actual = malloc(size);
		char expected[LABEL_BYTES];
		struct text fresh = text_in(expected, size);
		struct text remembered = text_in(actual, size);

		describe_thread(&fresh, id, name);
		labels_add(&labels, &remembered, id, name);
		assert_string_equal(text_string(&remembered), text_string(&fresh));
		free(actual);
	}
}

RUN_TESTS(cmocka_unit_test(remembering_changes_no_byte_in_any_format),
	  cmocka_unit_test(a_label_follows_a_rename_and_is_cut_off_like_any_text))
