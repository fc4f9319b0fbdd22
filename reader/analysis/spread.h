/* Sums and distributions of durations, some of which may be unknown or unfinished. */
#ifndef READER_ANALYSIS_SPREAD_H
#define READER_ANALYSIS_SPREAD_H

#include <tbuf/reader.h>

#include "reader/base/histogram.h"
#include "reader/base/must.h"

/* A sum of the parts that are known. With no such part it is unknown, and not zero. */
struct sum {
	uint64_t total;
	bool known;
};

static inline uint64_t sum_value(struct sum sum)
{
	return sum.known ? sum.total : TB_UNKNOWN;
}

static inline void sum_add(struct sum *sum, uint64_t part)
{
	if (part != TB_UNKNOWN) {
		sum->total += part;
		sum->known = true;
	}
}

static inline void sum_merge(struct sum *into, struct sum from)
{
	into->total += from.total;
	into->known |= from.known;
}

/* Durations. One that is not seen whole counts only for the maximum. */
struct spread {
	struct histogram whole;
	uint64_t worst_at_ns;
	uint64_t unfinished_ns; /* the greatest "at least", or 0 */
	uint64_t unfinished_at_ns;
	bool lacks_shortest; /* they were finer than the clocks, so the rest give no percentile */
};

static inline bool spread_is_unfinished(const struct spread *spread)
{
	return spread->unfinished_ns > spread->whole.max;
}

static inline void spread_add(struct spread *spread, uint64_t ns, uint64_t at_ns)
{
	const struct histogram *whole = &spread->whole;

	if (ns == TB_UNKNOWN)
		return;
	/* Slices come as they end, so of equals the earliest is not always the first. */
	if (ns >= whole->max && (ns > whole->max || !whole->count || at_ns < spread->worst_at_ns))
		spread->worst_at_ns = at_ns;
	must(histogram_add(&spread->whole, ns));
}

static inline void spread_add_unfinished(struct spread *spread, uint64_t ns, uint64_t at_ns)
{
	if (ns == TB_UNKNOWN || ns <= spread->unfinished_ns)
		return;
	spread->unfinished_ns = ns;
	spread->unfinished_at_ns = at_ns;
}

static inline void spread_merge(struct spread *into, const struct spread *from)
{
	bool earlier_tie =
		from->whole.max == into->whole.max && from->worst_at_ns < into->worst_at_ns;

	if (from->whole.count &&
	    (!into->whole.count || from->whole.max > into->whole.max || earlier_tie))
		into->worst_at_ns = from->worst_at_ns;
	if (from->unfinished_ns > into->unfinished_ns) {
		into->unfinished_ns = from->unfinished_ns;
		into->unfinished_at_ns = from->unfinished_at_ns;
	}
	into->lacks_shortest |= from->lacks_shortest;
	must(histogram_merge(&into->whole, &from->whole));
}

/* The greatest, finished or not. Unknown if there is none. */
static inline uint64_t spread_max(const struct spread *spread)
{
	return spread_is_unfinished(spread) ? spread->unfinished_ns
					    : histogram_percentile(&spread->whole, 100);
}

static inline uint64_t spread_max_at_ns(const struct spread *spread)
{
	if (spread_is_unfinished(spread))
		return spread->unfinished_at_ns;
	return spread->whole.count ? spread->worst_at_ns : TB_UNKNOWN;
}

static inline uint64_t spread_percentile(const struct spread *spread, double percent)
{
	return spread->lacks_shortest ? TB_UNKNOWN : histogram_percentile(&spread->whole, percent);
}

#endif
