/* The lengths of each interrupt or span, to tell the cases that are many times as long as usual. */
#ifndef READER_ANALYSIS_CHECK_OUTLIERS_H
#define READER_ANALYSIS_CHECK_OUTLIERS_H

#include "reader/analysis/check/findings.h"
#include "reader/analysis/check/rhythm.h"
#include "reader/base/histogram.h"

#define OUTLIER_FACTOR 10u

struct lengths {
	struct histogram all;
	struct histogram suspects; /* those in the scope that may prove to be outliers */
	struct rhythm rhythm;
};

/* Starts zeroed, apart from the first two members. */
struct outliers {
	uint64_t least_excess_ns; /* over the median */
	uint64_t least_count;	  /* of a subject's lengths, for their median to count as usual */
	struct map subjects;	  /* key -> struct lengths */
};

/* Notes a length. Whether it may prove to be an outlier, once all are known. */
bool outliers_add(struct outliers *outliers, const struct findings *findings, uint64_t key,
		  struct time_range range, uint64_t length_ns);

/* What an outlier of these lengths takes at the least; unknown if they are too few. */
uint64_t outlier_bar_ns(const struct outliers *outliers, const struct lengths *lengths);

/*
 * Whether the finding's duration is an outlier among those of `key`. It fills in finding->slow and,
 * if it is one, the finding's cases and rhythm.
 */
bool outliers_confirm(const struct outliers *outliers, uint64_t key, struct finding *finding);

void outliers_free(struct outliers *outliers);

#endif
