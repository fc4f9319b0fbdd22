/* A distribution of durations, in memory that does not grow with their number. Starts zeroed. */
#ifndef READER_BASE_HISTOGRAM_H
#define READER_BASE_HISTOGRAM_H

#include <stdbool.h>
#include <stdint.h>

#include "reader/base/prefetch.h"

#define HISTOGRAM_FINE_BITS 6u
#define HISTOGRAM_FINE (1u << HISTOGRAM_FINE_BITS) /* buckets to each power of two */
#define HISTOGRAM_EXACT 32			   /* this many values are kept as they are */

struct histogram {
	uint64_t count;
	uint64_t sum;
	uint64_t min;
	uint64_t max;
	uint64_t *cells; /* the exact values; once bucketed, the overflow of `units`, or NULL */
	uint8_t *units;	 /* counts from bucket `first` on, modulo 256 so as to fit the cache */
	uint32_t first;
	uint32_t size;
};

static inline uint32_t histogram_bucket(uint64_t value)
{
	uint32_t shift =
		63u - (uint32_t)__builtin_clzll(value | HISTOGRAM_FINE) - HISTOGRAM_FINE_BITS;

	return shift * HISTOGRAM_FINE + (uint32_t)(value >> shift);
}

bool histogram_add_anywhere(struct histogram *histogram, uint64_t value);

/* False if memory ran out. */
static inline bool histogram_add(struct histogram *histogram, uint64_t value)
{
	uint32_t at = histogram_bucket(value) - histogram->first;

	/* Fast path: the bucket exists, does not overflow, and the value is no new extreme. */
	if (at >= histogram->size || value < histogram->min || value > histogram->max ||
	    histogram->units[at] == UINT8_MAX)
		return histogram_add_anywhere(histogram, value);
	histogram->units[at]++;
	histogram->count++;
	histogram->sum += value;
	return true;
}

/* Asks for the exact values. Which bucket the next value will fall in is not known. */
static inline void histogram_prefetch(const struct histogram *histogram)
{
	if (!histogram->size)
		prefetch_bytes(histogram->cells,
			       (size_t)histogram->count * sizeof(*histogram->cells));
}

/* The nearest-rank percentile, within 0.8%; 0 and 100 are exact. UINT64_MAX if it is empty. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

/* Adds all the values of `from`. False if memory ran out. */
bool histogram_merge(struct histogram *into, const struct histogram *from);

void histogram_free(struct histogram *histogram);

#endif
