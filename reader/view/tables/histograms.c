/* Durations go in steps of 1, 2 and 5, and other numbers in even bins that widen as needed. */
#include "reader/view/tables/histograms.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/table/escape.h"
#include "reader/view/distribution.h"

#define EVEN_BINS 32
#define FINEST_WIDTH 0x1p-200
#define MOST_BIN 0x1p52 /* so that a bin's number is exact as a double */
#define EDGE_BYTES 32

struct even_bins {
	uint64_t counts[EVEN_BINS];
	uint64_t count;
	int64_t first; /* the number of the first bin that is in use, which begins at first * width
			*/
	int64_t last;
	double width; /* a power of two */
	bool has_fractions;
};

struct subject_histogram {
	struct distribution lengths;
	struct even_bins numbers;
	char name[];
};

static int64_t half_down(int64_t bin)
{
	return bin / 2 - (bin % 2 < 0);
}

static void widen(struct even_bins *bins)
{
	const struct even_bins narrow = *bins;

	*bins = (struct even_bins){ .count = narrow.count,
				    .first = half_down(narrow.first),
				    .last = half_down(narrow.last),
				    .width = 2 * narrow.width,
				    .has_fractions = narrow.has_fractions };
	for (int64_t bin = narrow.first; bin <= narrow.last; bin++)
		bins->counts[half_down(bin) - bins->first] += narrow.counts[bin - narrow.first];
}

static bool find_bin(const struct even_bins *bins, double number, int64_t *bin)
{
	double place = number / bins->width;

	if (place >= MOST_BIN || place <= -MOST_BIN)
		return false;
	*bin = (int64_t)place - (place < (double)(int64_t)place);
	return !bins->count || (*bin > bins->last - EVEN_BINS && *bin < bins->first + EVEN_BINS);
}

static void add_number(struct even_bins *bins, double number)
{
	int64_t bin = 0;

	if (!bins->count)
		bins->width = FINEST_WIDTH;
	while (!find_bin(bins, number, &bin))
		widen(bins);

	if (!bins->count++)
		bins->first = bins->last = bin;
	if (bin < bins->first) {
		size_t room = (size_t)(bins->first - bin);

		memmove(bins->counts + room, bins->counts, (EVEN_BINS - room) * sizeof(uint64_t));
		memset(bins->counts, 0, room * sizeof(uint64_t));
		bins->first = bin;
	}
	bins->last = bin > bins->last ? bin : bins->last;
	bins->counts[bin - bins->first]++;
	bins->has_fractions |=
		number > -MOST_BIN && number < MOST_BIN &&
		(number < (double)(int64_t)number || number > (double)(int64_t)number);
}

/* NULL if there are too many. */
static struct subject_histogram *histogram_of(struct subject_histograms *histograms,
					      const struct interval *interval)
{
	char buffer[FIGURE_TEXT_BYTES];
	struct figure_source source = { .intervals = histograms->intervals,
					.subject = &interval->subject,
					.kind = interval->kind,
					.interval = interval,
					.text = text_in(buffer, sizeof(buffer)) };
	const char *name =
		(interval->kind == INTERVAL_BLOCK ? figure_site : figure_name)(&source).text;
	struct subject_histogram *histogram;
	uint64_t key = 0;

	name = name ? name : "(unknown)";
	for (const char *at = name; *at; at++)
		key = map_mix(key, (uint8_t)*at);
	for (; (histogram = map_get(&histograms->by_name, key)); key++)
		if (!strcmp(histogram->name, name))
			return histogram;

	histograms->overflowed |= histograms->list.count == MOST_SUBJECTS;
	if (histograms->overflowed)
		return NULL;
	histogram =
		must(map_make(&histograms->by_name, key, sizeof(*histogram) + strlen(name) + 1));
	memcpy(histogram->name, name, strlen(name));
	*must(array_push(&histograms->list)) = histogram;
	return histogram;
}

void histograms_add(struct subject_histograms *histograms, const struct interval *interval)
{
	const struct interval_table *table = histograms->table;
	double number = table->number ? table->number(interval) : 0;
	struct subject_histogram *histogram;
	uint64_t ns;

	if (interval->kind != table->chief || !isfinite(number) ||
	    (table->number && !interval->is_new))
		return;
	histogram = histogram_of(histograms, interval);
	if (!histogram)
		return;
	if (table->number) {
		add_number(&histogram->numbers, number);
		return;
	}

	ns = interval_value(histograms->intervals->meta, interval);
	if (is_at_least(interval) && ns != TB_UNKNOWN)
		histogram->lengths.unfinished_ns = later(histogram->lengths.unfinished_ns, ns);
	distribution_add(&histogram->lengths, is_at_least(interval) ? TB_UNKNOWN : ns);
}

static const struct column number_columns[DISTRIBUTION_COLUMNS] = {
	{ "from", COLUMN_TEXT, COLUMN_MIXED },	 { "below", COLUMN_TEXT, COLUMN_MIXED },
	{ "count", COLUMN_NUMBER, 0 },		 { "cumulative", COLUMN_FLOAT, 0 },
	{ "bar", COLUMN_TEXT, COLUMN_UNLISTED }, { "name", COLUMN_TEXT, COLUMN_UNLISTED },
};

static const char *edge_text(char buffer[EDGE_BYTES], const struct even_bins *bins, int64_t bin)
{
	struct text text = text_in(buffer, EDGE_BYTES);

	text_printf(&text, "%.17g", (double)bin * bins->width);
	return text_string(&text);
}

static void add_number_rows(struct even_bins bins, const char *name, struct table *table)
{
	uint64_t tallest = 0;
	uint64_t so_far = 0;

	while (!bins.has_fractions && bins.width < 1)
		widen(&bins);
	for (size_t i = 0; i < EVEN_BINS; i++)
		tallest = later(tallest, bins.counts[i]);

	for (int64_t bin = bins.first; bin <= bins.last; bin++) {
		char edges[2][EDGE_BYTES];
		struct histogram_bar bar = { .from.text = edge_text(edges[0], &bins, bin),
					     .below.text = edge_text(edges[1], &bins, bin + 1),
					     .count = bins.counts[bin - bins.first] };

		so_far += bar.count;
		histogram_bar_row(bar, tallest, (double)so_far / (double)bins.count, name, table);
	}
}

static void add_rows(const struct subject_histogram *histogram, struct table *table)
{
	if (histogram->numbers.count)
		add_number_rows(histogram->numbers, histogram->name, table);
	else
		distribution_rows(&histogram->lengths, histogram->name, table);
}

static void write_heading(const struct subject_histogram *histogram, const char *noun,
			  struct writer *out)
{
	uint64_t count = histogram->numbers.count;

	write_escaped(out, histogram->name, ESCAPE_TERMINAL);
	writer_text(out, ": ");
	if (count)
		writer_printf(out, "%" PRIu64 " %s%s\n", count, noun, count == 1 ? "" : "s");
	else
		distribution_summary(&histogram->lengths, noun, out);
}

int histograms_write(const struct subject_histograms *histograms, enum table_format format,
		     struct writer *out, struct tb_error *error)
{
	const struct table_options options = {
		.format = format,
		.columns = format == FORMAT_TABLE ? "from,below,count,cumulative,bar"
						  : "name,from,below,count,cumulative"
	};
	struct table *table;
	int status = table_new(histograms->table->number ? number_columns : distribution_columns,
			       DISTRIBUTION_COLUMNS, &options, &table, error);

	if (status)
		return status;
	table_start(table, out, NULL);

	for (size_t i = 0; !status && i < histograms->list.count; i++) {
		const struct subject_histogram *histogram = histograms->list.items[i];

		if (format != FORMAT_TABLE) {
			add_rows(histogram, table);
			continue;
		}
		writer_text(out, i ? "\n" : "");
		write_heading(histogram, histograms->table->noun, out);
		if (histogram->numbers.count || histogram->lengths.values.count) {
			writer_char(out, '\n');
			add_rows(histogram, table);
			status = table_finish(table, error);
		}
	}
	if (!status && format != FORMAT_TABLE)
		status = table_finish(table, error);
	table_free(table);
	return status;
}

void histograms_free(struct subject_histograms *histograms)
{
	for (size_t i = 0; i < histograms->list.count; i++)
		distribution_free(&histograms->list.items[i]->lengths);
	map_free(&histograms->by_name, free);
	free(histograms->list.items);
}
