/* The table of values. */
#include "reader/event/fields.h"
#include "reader/event/value.h"
#include "reader/view/tables/tables.h"

static union cell value_cell(struct figure_source *source, struct logged_value logged, bool known)
{
	struct field_value value = logged_number(logged.type, logged.bits);

	if (!known || value.type == VALUE_UNKNOWN)
		return unknown_cell(COLUMN_TEXT);
	text_field_value(&source->text, &value);
	return (union cell){ .text = text_string(&source->text) };
}

static union cell min(struct figure_source *source)
{
	const struct value_sums *values = &source->sums->detail.values;

	return value_cell(source, values->min, values->numbers);
}

static union cell max(struct figure_source *source)
{
	const struct value_sums *values = &source->sums->detail.values;

	return value_cell(source, values->max, values->numbers);
}

static union cell last(struct figure_source *source)
{
	return value_cell(source, source->sums->detail.values.last, true);
}

static union cell mean(struct figure_source *source)
{
	const struct value_sums *values = &source->sums->detail.values;

	if (!values->numbers)
		return unknown_cell(COLUMN_TEXT);
	text_printf(&source->text, "%.10g", (double)(values->total / (long double)values->numbers));
	return (union cell){ .text = text_string(&source->text) };
}

static union cell min_at(struct figure_source *source)
{
	const struct value_sums *values = &source->sums->detail.values;

	return number_cell(values->numbers ? values->min_at_ns : TB_UNKNOWN);
}

static union cell max_at(struct figure_source *source)
{
	const struct value_sums *values = &source->sums->detail.values;

	return number_cell(values->numbers ? values->max_at_ns : TB_UNKNOWN);
}

static union cell each_value(struct figure_source *source)
{
	const struct interval *reading = source->interval;

	return value_cell(
		source,
		(struct logged_value){ reading->detail.value.bits, reading->detail.value.type },
		true);
}

static double number(const struct interval *reading)
{
	struct value_sample sample =
		decode_value(reading->detail.value.type, reading->detail.value.bits);

	return sample.type == SAMPLE_UNKNOWN ? (double)NAN : sample.as_double;
}

#define VALUE READING_VALUE

static const struct figure_column columns[] = {
	{ { "name", COLUMN_TEXT, 0 }, figure_name, VALUE },
	{ { "count", COLUMN_NUMBER, 0 }, figure_count, VALUE },
	{ { "min", COLUMN_TEXT, COLUMN_MIXED }, min, VALUE },
	{ { "max", COLUMN_TEXT, COLUMN_MIXED }, max, VALUE },
	{ { "mean", COLUMN_TEXT, COLUMN_MIXED }, mean, VALUE },
	{ { "last", COLUMN_TEXT, COLUMN_MIXED }, last, VALUE },
	{ { "min_at_ns", COLUMN_TIME, 0 }, min_at, VALUE },
	{ { "max_at_ns", COLUMN_TIME, 0 }, max_at, VALUE },
	{ .figure = NULL },
};

static const struct figure_column each_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, VALUE },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, VALUE },
	{ { "value", COLUMN_TEXT, COLUMN_MIXED }, each_value, VALUE },
	{ { "thread", COLUMN_TEXT, 0 }, figure_thread, VALUE },
	{ { "cpu", COLUMN_NUMBER, COLUMN_DETAIL }, each_cpu, VALUE },
	{ .figure = NULL },
};

const struct interval_table values_table = {
	.name = "values",
	.noun = "value",
	.calls = "tb_value()",
	.order = "name",
	.kinds = KIND_BIT(VALUE),
	.chief = VALUE,
	.columns = columns,
	.each_columns = each_columns,
	.number = number,
};
