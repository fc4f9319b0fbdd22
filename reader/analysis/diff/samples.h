/*
 * The values of one measure of one name, in memory that does not grow with their number. Besides
 * their distribution it keeps batches of consecutive values, which show whether slow ones come
 * in bursts, and some cases to explain: the slowest of each batch, and typical ones.
 */
#ifndef READER_ANALYSIS_DIFF_SAMPLES_H
#define READER_ANALYSIS_DIFF_SAMPLES_H

#include "reader/analysis/why/history.h"
#include "reader/base/histogram.h"
#include "reader/base/must.h"

/* When there are so many, each two become one. */
#define MOST_BATCHES 32u

/* When there are so many, every second one is dropped. */
#define MOST_TYPICAL_CASES 256u

struct sample_case {
	uint64_t value;
	/* Of no length if it is not to be explained. It has links only if there is a history. */
	struct window window;
	uint32_t cpu; /* whose window it is, if it has no thread */
};

struct sample_batch {
	uint64_t count;
	uint64_t log_sum; /* of its values' histogram buckets, which go by their logarithm */
	struct sample_case greatest;
};

/* Starts zeroed. */
struct samples {
	struct histogram whole;
	uint64_t log_squares;
	uint64_t batch_size;
	struct sample_batch open; /* the batch that is being filled */
	ARRAY(struct sample_batch) batches;

	ARRAY(struct sample_case) typical; /* spread evenly over the trace */
	uint64_t next_typical;		   /* the count at which the next is due */
	uint32_t typical_bits;		   /* one is kept of 2 to this power */

	uint64_t unfinished; /* those that are only an "at least", or unknown */
	struct sample_case at_least;
};

void samples_close_batch(struct samples *samples);

/* True if it is the greatest of the open batch, whose `greatest` may then be placed. */
static ALWAYS_INLINE bool samples_add(struct samples *samples, uint64_t value)
{
	struct sample_batch *batch = &samples->open;
	uint64_t bucket = histogram_bucket(value);

	if (batch->count == samples->batch_size)
		samples_close_batch(samples);
	must(histogram_add(&samples->whole, value));
	samples->log_squares += bucket * bucket;
	batch->log_sum += bucket;
	if (batch->count++ && value <= batch->greatest.value)
		return false;

	batch->greatest.value = value;
	return true;
}

static inline bool samples_want_typical(const struct samples *samples)
{
	return samples->whole.count > samples->next_typical;
}

void samples_add_typical(struct samples *samples, struct sample_case sample);

/* True if it is the greatest such, whose `at_least` may then be placed. */
static inline bool samples_add_unfinished(struct samples *samples, uint64_t least)
{
	samples->unfinished++;
	if (least == TB_UNKNOWN || least <= samples->at_least.value)
		return false;
	samples->at_least.value = least;
	return true;
}

/* The full batches, and then the open one. NULL after the last. */
static inline const struct sample_batch *samples_batch(const struct samples *samples, size_t index)
{
	if (index < samples->batches.count)
		return &samples->batches.items[index];
	return index == samples->batches.count && samples->open.count ? &samples->open : NULL;
}

static inline bool samples_max_is_unfinished(const struct samples *samples)
{
	return samples->at_least.value > samples->whole.max;
}

static inline uint64_t samples_max(const struct samples *samples)
{
	return later(samples->whole.max, samples->at_least.value);
}

void samples_free(struct samples *samples);

#endif
