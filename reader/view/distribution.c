/* A distribution of durations, drawn as bars. */
#include "reader/view/distribution.h"

#include <inttypes.h>

#include "reader/base/must.h"

#define BAR_WIDTH 40

const struct column distribution_columns[DISTRIBUTION_COLUMNS] = {
	{ "from_ns", COLUMN_DURATION, 0 },	 { "below_ns", COLUMN_DURATION, 0 },
	{ "count", COLUMN_NUMBER, 0 },		 { "cumulative", COLUMN_FLOAT, 0 },
	{ "bar", COLUMN_TEXT, COLUMN_UNLISTED }, { "name", COLUMN_TEXT, COLUMN_UNLISTED },
};

/* The least value of a bucket; unknown beyond the last. */
static uint64_t bucket_start(size_t bucket)
{
	static const uint8_t steps[] = { 1, 2, 5 };
	uint64_t start;

	if (!bucket || bucket == DISTRIBUTION_BUCKETS)
		return bucket ? TB_UNKNOWN : 0;
	start = steps[(bucket - 1) % COUNT_OF(steps)];
	for (size_t decades = (bucket - 1) / COUNT_OF(steps); decades; decades--)
		start *= 10;
	return start;
}

static size_t bucket_of(uint64_t ns)
{
	size_t bucket = 0;

	for (; ns >= 10; ns /= 10)
		bucket += 3;
	return bucket + (ns >= 1) + (ns >= 2) + (ns >= 5);
}

void distribution_add(struct distribution *distribution, uint64_t ns)
{
	if (ns == TB_UNKNOWN) {
		distribution->unknown++;
		return;
	}
	distribution->counts[bucket_of(ns)]++;
	must(histogram_add(&distribution->values, ns));
}

void distribution_free(struct distribution *distribution)
{
	histogram_free(&distribution->values);
}

void histogram_bar_row(struct histogram_bar bar, uint64_t tallest, double so_far, const char *name,
		       struct table *table)
{
	char marks[BAR_WIDTH + 1] = "";

	/* Rounded up, so that a bucket with one rare long wait still gets a bar. */
	memset(marks, '#', (size_t)((bar.count * BAR_WIDTH + tallest - 1) / tallest));
	table_add(table, (union cell[]){ bar.from,
					 bar.below,
					 { .number = bar.count },
					 { .floating = 100.0 * so_far },
					 { .text = marks },
					 { .text = name } });
}

void distribution_rows(const struct distribution *distribution, const char *name,
		       struct table *table)
{
	const struct histogram *values = &distribution->values;
	uint64_t tallest = 0;
	uint64_t so_far = 0;

	for (size_t i = 0; i < DISTRIBUTION_BUCKETS; i++)
		if (distribution->counts[i] > tallest)
			tallest = distribution->counts[i];

	for (size_t i = bucket_of(values->min); tallest && i <= bucket_of(values->max); i++) {
		struct histogram_bar bar = { .from.number = bucket_start(i),
					     .below.number = bucket_start(i + 1),
					     .count = distribution->counts[i] };

		so_far += bar.count;
		histogram_bar_row(bar, tallest, (double)so_far / (double)values->count, name,
				  table);
	}
}

void distribution_summary(const struct distribution *distribution, const char *noun,
			  struct writer *out)
{
	const struct histogram *values = &distribution->values;

	writer_printf(out, "%" PRIu64 " %s%s", values->count, noun, values->count == 1 ? "" : "s");
	if (values->count)
		writer_printf(out, ": min %s, median %s, p99 %s", duration_text(values->min).text,
			      duration_text(histogram_percentile(values, 50)).text,
			      duration_text(histogram_percentile(values, 99)).text);
	if (distribution->unfinished_ns > values->max)
		writer_printf(out, "%s max at least %s (unfinished)", values->count ? "," : ":",
			      duration_text(distribution->unfinished_ns).text);
	else if (values->count)
		writer_printf(out, ", max %s", duration_text(values->max).text);
	writer_char(out, '\n');
	if (distribution->unknown)
		writer_printf(out,
			      "%" PRIu64
			      " more left out: the trace does not show how long they took\n",
			      distribution->unknown);
}

int distribution_write(const struct distribution *distribution, const char *noun,
		       enum table_format format, struct writer *out, struct tb_error *error)
{
	struct table_options options = { .format = format };
	struct table *table;
	int status;

	if (format == FORMAT_TABLE) {
		options.columns = "from,below,count,cumulative,bar";
		distribution_summary(distribution, noun, out);
		if (!distribution->values.count)
			return TB_OK;
		writer_char(out, '\n');
	}

	status = table_new(distribution_columns, DISTRIBUTION_COLUMNS, &options, &table, error);
	if (status)
		return status;
	table_start(table, out, NULL);
	distribution_rows(distribution, NULL, table);
	status = table_finish(table, error);
	table_free(table);
	return status;
}
