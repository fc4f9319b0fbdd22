/* A distribution of durations, in memory that does not grow with their number. Starts zeroed. */
#ifndef READER_BASE_HISTOGRAM_H
#define READER_BASE_HISTOGRAM_H

#include <stdbool.h>
#include <stdint.h>

#define HISTOGRAM_EXACT 32 /* this many values are kept as they are */

struct histogram {
	uint64_t count;
	uint64_t sum;
	uint64_t min;
	uint64_t max;
	uint64_t *cells; /* the values themselves, or counts of the buckets from `first` on */
	uint32_t first;
	uint32_t size;
};

/* False if memory ran out. */
bool histogram_add(struct histogram *histogram, uint64_t value);
bool histogram_merge(struct histogram *into, const struct histogram *from);

/* The nearest-rank percentile, within 0.8%; 0 and 100 are exact. UINT64_MAX if there is no value.
 */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

void histogram_free(struct histogram *histogram);

#endif
