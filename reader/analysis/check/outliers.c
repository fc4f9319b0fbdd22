/* An outlier is judged by the median of the whole trace, so it may come before its like. */
#include "reader/analysis/check/outliers.h"

#include <stdlib.h>

#include "reader/base/must.h"

/* Spans named at run time may have any number of names. */
#define MOST_SUBJECTS 4096u

bool outliers_add(struct outliers *outliers, const struct findings *findings, uint64_t key,
		  struct time_range range, uint64_t length_ns)
{
	struct lengths *lengths = map_get(&outliers->subjects, key);
	/* The very first run sets things up, with cold caches. */
	bool cold = !lengths && !findings->history->gap_ns;

	if (!lengths && outliers->subjects.count == MOST_SUBJECTS)
		return false;
	if (!lengths)
		lengths = must(map_make(&outliers->subjects, key, sizeof(*lengths)));

	must(histogram_add(&lengths->all, length_ns));
	rhythm_add(&lengths->rhythm, range, length_ns,
		   length_ns >= outliers->least_excess_ns &&
			   length_ns / OUTLIER_FACTOR >= lengths->all.min);
	if (length_ns < outliers->least_excess_ns || cold ||
	    !scope_meets(findings->scope, range.from_ns, range.until_ns))
		return false;
	must(histogram_add(&lengths->suspects, length_ns));
	return lengths->all.count <= outliers->least_count ||
	       length_ns / OUTLIER_FACTOR >= lengths->all.min;
}

uint64_t outlier_bar_ns(const struct outliers *outliers, const struct lengths *lengths)
{
	uint64_t usual_ns = histogram_percentile(&lengths->all, 50);

	if (lengths->all.count < outliers->least_count || usual_ns > TB_UNKNOWN / OUTLIER_FACTOR)
		return TB_UNKNOWN;
	return later(usual_ns * OUTLIER_FACTOR, usual_ns + outliers->least_excess_ns);
}

static uint64_t count_at_least(const struct histogram *histogram, uint64_t least)
{
	uint64_t below = 0;

	for (uint64_t most = histogram->count; below < most;) {
		uint64_t rank = below + (most - below) / 2;
		double percent = 100 * ((double)rank + 0.5) / (double)histogram->count;

		if (histogram_percentile(histogram, percent) < least)
			below = rank + 1;
		else
			most = rank;
	}
	return histogram->count - below;
}

bool outliers_confirm(const struct outliers *outliers, uint64_t key, struct finding *finding)
{
	const struct lengths *lengths = map_get(&outliers->subjects, key);
	uint64_t bar_ns = lengths ? outlier_bar_ns(outliers, lengths) : TB_UNKNOWN;

	finding->slow.usual_ns = TB_UNKNOWN;
	if (!lengths || finding->duration_ns < bar_ns)
		return false;

	finding->slow.usual_ns = histogram_percentile(&lengths->all, 50);
	finding->slow.count = lengths->all.count;
	finding->cases = later(count_at_least(&lengths->suspects, bar_ns), 1);
	finding->every = rhythm_every(&lengths->rhythm);
	return true;
}

static void free_lengths(void *value)
{
	struct lengths *lengths = value;

	histogram_free(&lengths->all);
	histogram_free(&lengths->suspects);
	free(lengths);
}

void outliers_free(struct outliers *outliers)
{
	map_free(&outliers->subjects, free_lengths);
}
