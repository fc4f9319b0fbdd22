/* Fuzzes the expressions of --where, on fixed columns and on the columns of fields. */
#include "reader/table/filter.h"
#include "reader/view/field_columns.h"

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

/* What the cell of a field can hold. */
static const char *const field_cells[] = {
	"3", "-9223372036854775808", "18446744073709551615", "0x7000000", "2.5e-07", "-inf", "sleep"
};

/* The same expression, negated. NULL if it is refused, as one that is now too deep is. */
static struct filter *opposite_of(const char *expression, struct column_set *set)
{
	struct filter *filter = NULL;
	char *negated;

	REQUIRE(asprintf(&negated, "not ( %s )", expression) > 0);
	if (filter_new_in_set(negated, set, &filter, NULL))
		filter = NULL;
	free(negated);
	return filter;
}

/*
 * A known row passes just one of the two. One with unknown cells may pass neither, and so may one
 * with fields, since a word is neither less nor greater than a number.
 */
static void compare(struct filter *filter, struct filter *opposite, const struct column_set *set,
		    size_t first_cell)
{
	union cell row[MAX_COLUMNS];
	int passes;

	memcpy(row, known, sizeof(known));
	for (size_t i = set->fixed_count; i < set->count; i++)
		row[i].text = field_cells[(first_cell + i) % COUNT_OF(field_cells)];

	passes = filter_matches(filter, row, FIRST_NS) + filter_matches(opposite, row, FIRST_NS);
	REQUIRE(passes == 1 || (!passes && set->count > set->fixed_count));
	for (size_t i = 0; i < set->count; i++) {
		if (!(filter_columns(filter) >> i & 1))
			continue;
		row[i] = unknown_cell(set->columns[i].type);
		REQUIRE(!filter_matches(filter, row, FIRST_NS) ||
			!filter_matches(opposite, row, FIRST_NS));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *expression = fuzz_string(data, size);
	struct tb_error error = { 0 };
	static struct field_columns fields;
	struct filter *filter;

	field_columns_init(&fields, columns, COUNT_OF(columns));
	if (filter_new_in_set(expression, &fields.set, &filter, &error)) {
		REQUIRE(error.status == TB_E_USAGE && *error.message);
	} else {
		struct filter *opposite = opposite_of(expression, &fields.set);

		for (size_t i = 0; opposite && i < COUNT_OF(field_cells); i++)
			compare(filter, opposite, &fields.set, i);
		filter_free(opposite);
		filter_free(filter);
	}
	free(expression);
	return 0;
}
