/* Fuzzes the expressions of --where. */
#include "reader/table/filter.h"

#include "support/fuzz.h"

#define FIRST_NS 1000

static const struct column columns[] = {
	{ "cpu", COLUMN_NUMBER },   { "ctx", COLUMN_ID },	   { "ip", COLUMN_HEX },
	{ "time_ns", COLUMN_TIME }, { "run_ns", COLUMN_DURATION }, { "hidden", COLUMN_FLAG },
	{ "prio", COLUMN_SIGNED },  { "share", COLUMN_FLOAT },	   { "text", COLUMN_TEXT },
};

static const union cell known[COUNT_OF(columns)] = {
	{ 1 },
	{ 7 },
	{ 0x401000 },
	{ 2000 },
	{ 1500 },
	{ 1 },
	{ .integer = -3 },
	{ .floating = 0.5 },
	{ .text = "low -> high" },
};

/* The same expression, negated. NULL if it is refused, as one that is now too deep is. */
static struct filter *opposite_of(const char *expression)
{
	struct filter *filter = NULL;
	char *negated;

	REQUIRE(asprintf(&negated, "not ( %s )", expression) > 0);
	if (filter_new(negated, columns, COUNT_OF(columns), &filter, NULL))
		filter = NULL;
	free(negated);
	return filter;
}

/* A known row passes just one of the two. One with unknown cells may pass neither. */
static void compare(struct filter *filter, struct filter *opposite)
{
	union cell row[COUNT_OF(columns)];

	memcpy(row, known, sizeof(row));
	REQUIRE(filter_matches(filter, row, FIRST_NS) != filter_matches(opposite, row, FIRST_NS));
	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		if (!(filter_columns(filter) >> i & 1))
			continue;
		row[i] = unknown_cell(columns[i].type);
		REQUIRE(!filter_matches(filter, row, FIRST_NS) ||
			!filter_matches(opposite, row, FIRST_NS));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *expression = fuzz_string(data, size);
	struct tb_error error = { 0 };
	struct filter *filter;

	if (filter_new(expression, columns, COUNT_OF(columns), &filter, &error)) {
		REQUIRE(error.status == TB_E_USAGE && *error.message);
	} else {
		struct filter *opposite = opposite_of(expression);

		if (opposite)
			compare(filter, opposite);
		filter_free(opposite);
		filter_free(filter);
	}
	free(expression);
	return 0;
}
