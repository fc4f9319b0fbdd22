/* A table's formats, and the expressions of its filter. */
#include "reader/table/table.h"

#include <stdio.h>

#include "reader/table/filter.h"
#include "unit.h"

#define FIRST_NS 1000000

static const struct column columns[] = {
	{ "time_ns", COLUMN_TIME, COLUMN_IS_WHEN },
	{ "id", COLUMN_ID, 0 },
	{ "name", COLUMN_TEXT, 0 },
	{ "run_ns", COLUMN_DURATION, 0 },
	{ "level", COLUMN_SIGNED, COLUMN_DETAIL },
	{ "share", COLUMN_FLOAT, COLUMN_DETAIL },
	{ "late", COLUMN_FLAG, 0 },
};

static const union cell rows[][COUNT_OF(columns)] = {
	{ { 1000000 },
	  { 7 },
	  { .text = "net rx" },
	  { 1500 },
	  { .integer = -2 },
	  { .floating = 12.5 },
	  { 0 } },
	{ { 3000000 },
	  { 0x20001000 },
	  { .text = "a,b" },
	  { 2000000 },
	  { .integer = 3 },
	  { .floating = 80 },
	  { 1 } },
	{ { 5000000 },
	  { TB_UNKNOWN },
	  { .text = NULL },
	  { TB_UNKNOWN },
	  { .integer = UNKNOWN_INTEGER },
	  { .floating = NAN },
	  { TB_UNKNOWN } },
};

static const char *written(struct table_options options)
{
	static struct writer out;
	struct table *table;

	out.at = out.buffer;
	assert_int_equal(table_new(columns, COUNT_OF(columns), &options, &table, NULL), 0);
	table_start(table, &out, NULL);
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		table_add(table, rows[i]);
	assert_int_equal(table_finish(table, NULL), 0);
	table_free(table);
	*out.at = '\0';
	return out.buffer;
}

TEST(unknown_is_empty_null_or_a_dash_and_never_zero)
{
	assert_string_equal(written((struct table_options){ .format = FORMAT_CSV }),
			    "time_ns,id,name,run_ns,level,share,late\n"
			    "1000000,7,net rx,1500,-2,12.50,0\n"
			    "3000000,0x20001000,\"a,b\",2000000,3,80.00,1\n"
			    "5000000,,,,,,\n");
	assert_string_equal(
		written((struct table_options){ .format = FORMAT_JSON,
						.columns = "id,name,share,late" }),
		"{\"id\":7,\"name\":\"net rx\",\"share\":12.50,\"late\":false}\n"
		"{\"id\":\"0x20001000\",\"name\":\"a,b\",\"share\":80.00,\"late\":true}\n"
		"{\"id\":null,\"name\":null,\"share\":null,\"late\":null}\n");
	assert_string_equal(written((struct table_options){ 0 }),
			    "       time          id  name         run  late\n"
			    "0.001000000           7  net rx  1.500 us    no\n"
			    "0.003000000  0x20001000  a,b     2.000 ms   yes\n"
			    "0.005000000           -  -              -     -\n");
}

TEST(unknowns_sort_last_either_way_and_the_limit_comes_after)
{
	struct table_options options = { .format = FORMAT_CSV, .columns = "time", .sort = "name" };

	assert_string_equal(written(options), "time_ns\n3000000\n1000000\n5000000\n");
	options.sort = "-name";
	assert_string_equal(written(options), "time_ns\n1000000\n3000000\n5000000\n");
	options.sort = "-level";
	options.limit = 1;
	assert_string_equal(written(options), "time_ns\n3000000\n");
}

/* Far more rows than are held back, of lengths that keep changing, over many flushes. */
TEST(a_long_table_stays_aligned_and_lasting_texts_stay_right)
{
	static const struct column two[] = { { "name", COLUMN_TEXT, COLUMN_LASTING },
					     { "count", COLUMN_NUMBER, 0 } };
	static const char *const names[][2] = { { "a", "a" },
						{ "\033", "\\x1b" },
						{ NULL, "-" },
						{ "longer than a spelling is",
						  "longer than a spelling is" } };
	static struct writer out = { .at = out.buffer };
	FILE *file = tmpfile();
	struct table *table;
	uint64_t seed = 4;
	char line[128];

	out.fd = fileno(file);
	assert_int_equal(table_new(two, COUNT_OF(two), &(struct table_options){ 0 }, &table, NULL),
			 0);
	table_start(table, &out, NULL);
	for (int i = 0; i < 10000; i++)
		table_add(table, (union cell[]){ { .text = names[i % 4][0] },
						 { random_next(&seed) >> (1 + i % 63) } });
	assert_int_equal(table_finish(table, NULL), 0);
	table_free(table);
	writer_flush(&out);

	seed = 4;
	assert_int_equal(fseek(file, 0, SEEK_SET), 0);
	assert_non_null(fgets(line, sizeof(line), file));
	for (int i = 0; i < 10000; i++) {
		char expected[128];

		snprintf(expected, sizeof(expected), "%-25s  %19llu\n", names[i % 4][1],
			 (unsigned long long)(random_next(&seed) >> (1 + i % 63)));
		assert_non_null(fgets(line, sizeof(line), file));
		assert_string_equal(line, expected);
	}
	fclose(file);
}

TEST(expressions_choose_the_right_rows)
{
	static const char *const cases[][2] = {
		{ "id == 7", "y--" },
		{ "id=0x20001000", "-y-" },
		{ "id != 7", "-y-" },
		{ "not id == 7", "-y-" },
		{ "id is unknown", "--y" },
		{ "id != unknown", "yy-" },
		{ "name is not known", "--y" },
		{ "run > 1.5us", "-y-" },
		{ "run_ns >= 1500", "yy-" },
		{ "run < 2.000 ms", "y--" },
		{ "run <= 2ms and late", "-y-" },
		{ "!late", "y--" },
		{ "late == no", "y--" },
		{ "time >= 2ms", "-yy" },
		{ "time >= @2ms", "-yy" },
		{ "time > 2ms", "--y" },
		{ "time_ns == 1000000", "y--" },
		{ "level < -1", "y--" },
		{ "share > 50%", "-y-" },
		{ "name == 'net rx'", "y--" },
		{ "name == \"a,b\"", "-y-" },
		{ "name ~ ^(net|usb)", "y--" },
		{ "(name !~ rx$)", "-y-" },
		{ "id =~ ^0x2", "-y-" },
		{ "name < b", "-y-" },
		{ "run < time", "yy-" },
		{ "name == name", "---" },
		{ "late or id == 7 and level > 0", "-y-" },
		{ "(late OR id == 7) AND level < 0", "y--" },
		{ "id==7||time>3ms&&not(late is known)", "y-y" },
		{ "not (late and time < 0ms)", "yyy" },
		{ "not (late or time < 0ms)", "y--" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char actual[COUNT_OF(rows) + 1] = "";
		struct filter *filter;
		struct tb_error error;

		if (filter_new(cases[i][0], columns, COUNT_OF(columns), &filter, &error))
			fail_msg("%s: %s", cases[i][0], error.message);
		for (size_t row = 0; row < COUNT_OF(rows); row++)
			actual[row] = filter_matches(filter, rows[row], FIRST_NS) ? 'y' : '-';
		filter_free(filter);
		if (strcmp(actual, cases[i][1]))
			fail_msg("%s gave %s", cases[i][0], actual);
	}
}

static void check_refused(const char *expression, const char *part)
{
	struct filter *filter;
	struct tb_error error;

	assert_int_equal(filter_new(expression, columns, COUNT_OF(columns), &filter, &error),
			 TB_E_USAGE);
	if (!strstr(error.message, part))
		fail_msg("%s: %s", expression, error.message);
}

TEST(an_error_points_at_its_place)
{
	char deep[4000] = "";

	check_refused("", "at the end: expected the name of a column");
	check_refused("late and nmae == x", "at character 10, \"nmae == x\": no column \"nmae\"");
	check_refused("run > 5xs", "at character 7, \"5xs\": expected a duration");
	check_refused("id == net", "names have columns of their own");
	check_refused("id", "at the end: expected one of");
	check_refused("name === x", "at character 8, \"= x\": expected a value");
	check_refused("name == net rx", "at character 13, \"rx\"");
	check_refused("name == 'net", "at character 9, \"'net\": the quote is never closed");
	check_refused("late or (late",
		      "at character 9, \"(late\": the parenthesis is never closed");
	check_refused("name ~ [a", "at character 8, \"[a\": not a regular expression");
	check_refused("name ~ (ab{40}){40}", "repetitions multiply to more than 1000");
	check_refused("name ~ (a?+b)*+", "repetitions are nested too deeply");
	check_refused("name ~ (a*)\\1", "no back-references");
	check_refused("run < unknown", "only with == and !=");
	memset(deep, '(', sizeof(deep) - 1);
	check_refused(deep, "nested too deeply");
}

TEST(any_jumble_of_tokens_is_an_expression_or_an_error)
{
	static const char *const tokens[] = { "(",   ")",    " ",  "not ", " and ",   "||",  "late",
					      "run", "name", "==", "<",	   "~",	      "'",   "\\",
					      "1",   ".5",   "ms", " is ", "unknown", "\xff" };
	unsigned int accepted = 0;
	uint64_t seed = 3;

	for (int i = 0; i < 20000; i++) {
		struct tb_error error = { 0 };
		struct filter *filter;
		char text[128] = "";
		char *at = text;

		for (uint64_t count = 1 + random_below(&seed, 7); count; count--)
			at = stpcpy(at, tokens[random_below(&seed, COUNT_OF(tokens))]);
		if (filter_new(text, columns, COUNT_OF(columns), &filter, &error)) {
			assert_memory_equal(error.message, "at ", 3);
			continue;
		}
		accepted += filter_matches(filter, rows[1], FIRST_NS);
		filter_free(filter);
	}
	assert_true(accepted > 100);
}

RUN_TESTS(cmocka_unit_test(unknown_is_empty_null_or_a_dash_and_never_zero),
	  cmocka_unit_test(unknowns_sort_last_either_way_and_the_limit_comes_after),
	  cmocka_unit_test(a_long_table_stays_aligned_and_lasting_texts_stay_right),
	  cmocka_unit_test(expressions_choose_the_right_rows),
	  cmocka_unit_test(an_error_points_at_its_place),
	  cmocka_unit_test(any_jumble_of_tokens_is_an_expression_or_an_error))
