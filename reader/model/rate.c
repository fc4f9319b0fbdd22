/*
 * Measuring the TSC's rate.
 *
 * A TSC that stops in sleep and one whose rate is overstated both fall behind the kernel clock.
 * They differ while a CPU is busy, so the rate is measured in windows without idle time. The median
 * stands up to a kernel clock that lags now and then, and to a narrow TSC that wraps in a long
 * silence.
 */
#include "reader/model/rate.h"

#include <stdlib.h>

#define WINDOW_TICKS 32u
#define WINDOWS_A_SECOND \
	500u /* at most: a fine kernel clock is a cached copy, and coarser than it looks */
#define FEWEST_WINDOWS 3u
#define MOST_WINDOWS 1024u
#define AGREEMENT 0.08

struct span {
	double cycles;
	double ticks;
};

struct windows {
	struct span list[MOST_WINDOWS];
	size_t count;
	struct span overall;
	struct span unwrapped;
	double stated; /* cycles in a tick, by the rate that the trace gives; or 0 */
	bool has_switches;
};

static bool is_raw_entry(const struct tb_record *record)
{
	return !(record->flags & TB_RECORD_NO_TSC);
}

#define EACH_RECORD(lane, record)                                                       \
	for (const struct batch *batch_ = (lane)->first; batch_; batch_ = batch_->next) \
		for (const struct tb_record *(record) = batch_->records;                \
		     (record) < batch_->records + batch_->count; (record)++)

/* Returns the earliest change of rate, or NULL. */
static const struct tb_record *look_over(const struct feed *feed, struct rate_survey *survey,
					 struct windows *windows)
{
	const struct tb_header *header = &feed->meta->header;
	const struct tb_record *change = NULL;
	const struct tb_record *first = NULL;

	for (size_t i = 0; i < feed->lanes.count; i++) {
		EACH_RECORD(&feed->lanes.items[i], record)
		{
			if (!is_raw_entry(record))
				continue;
			first = first ? first : record;
			survey->entries++;
			survey->tsc_moves |= record->tsc != first->tsc;
			survey->kclock_moves |=
				header->kclock_hz && record->kclock != first->kclock;
			windows->has_switches |= record_type(record) == TB_EV_SWITCH;
			if (record_type(record) == TB_EV_CLOCK_CHANGE &&
			    (!change || (record->cpu != change->cpu &&
					 (int64_t)((record->tsc - change->tsc)
						   << (64 - header->tsc_bits)) < 0)))
				change = record;
		}
	}
	return change;
}

static void extend(struct span *span, uint64_t cycles, uint32_t ticks)
{
	span->cycles += (double)cycles;
	span->ticks += ticks;
}

static void measure_lane(const struct tb_header *header, const struct lane *lane,
			 const struct tb_record *change, struct rate_survey *survey,
			 struct windows *windows)
{
	uint64_t mask = UINT64_MAX >> (64 - header->tsc_bits);
	uint32_t least = header->kclock_hz / WINDOWS_A_SECOND;
	const struct tb_record *last = NULL;
	struct span window = { 0 };
	uint32_t kclock = 0;

	least = least > WINDOW_TICKS ? least : WINDOW_TICKS;
	EACH_RECORD(lane, record)
	{
		uint64_t cycles = last ? (record->tsc - last->tsc) & mask : 0;
		uint32_t ticks = last ? kclock_step(header, kclock, record->kclock) : 0;

		if (!is_raw_entry(record)) {
			last = record->kind == KIND_GAP ? NULL : last;
			continue;
		}
		if (!last || ticks)
			kclock = record->kclock;
		if (last && !ticks && cycles > mask / 2)
			continue;

		/* The kernel clock may have wrapped in this silence, which then measures nothing.
		 */
		if (windows->stated > 0 && (double)cycles >= windows->stated * kclock_reach(header))
			cycles = ticks = 0;

		/* Nor does a boot, in which the tick has not been started yet. */
		if (last && !last->kclock)
			cycles = ticks = 0;

		extend(&windows->overall, cycles, ticks);
		extend(&window, cycles, ticks);
		if (windows->stated * ticks < (double)mask / 2)
			extend(&windows->unwrapped, cycles, ticks);
		if (last && windows->has_switches && leaves_idle(last)) {
			survey->idles = true;
			window = (struct span){ 0 };
		}
		if (window.ticks >= least && windows->count < MOST_WINDOWS) {
			windows->list[windows->count++] = window;
			window = (struct span){ 0 };
		}
		if (record == change)
			return;
		last = record;
	}
}

static double per_tick(struct span span)
{
	return span.cycles / span.ticks;
}

static int slower_first(const void *left, const void *right)
{
	double a = per_tick(*(const struct span *)left);
	double b = per_tick(*(const struct span *)right);

	return (a > b) - (a < b);
}

static uint64_t hertz(const struct tb_header *header, struct span span)
{
	double hz = per_tick(span) * header->kclock_hz;

	return hz < (double)INT64_MAX ? (uint64_t)(hz + 0.5) : 0;
}

static uint64_t steady_rate(const struct tb_header *header, struct windows *windows)
{
	struct span agreed = { 0 };
	size_t agreeing = 0;
	double median;

	if (windows->count < FEWEST_WINDOWS)
		return 0;
	qsort(windows->list, windows->count, sizeof(windows->list[0]), slower_first);
	median = per_tick(windows->list[windows->count / 2]);

	for (size_t i = 0; i < windows->count; i++) {
		double rate = per_tick(windows->list[i]);

		if (rate >= median * (1 - AGREEMENT) && rate <= median * (1 + AGREEMENT)) {
			agreed.cycles += windows->list[i].cycles;
			agreed.ticks += windows->list[i].ticks;
			agreeing++;
		}
	}
	return agreeing * 4 >= windows->count * 3 ? hertz(header, agreed) : 0;
}

static uint64_t rate_if_long_enough(const struct tb_header *header, struct span span)
{
	return span.ticks >= WINDOW_TICKS && span.ticks * WINDOWS_A_SECOND >= header->kclock_hz
		       ? hertz(header, span)
		       : 0;
}

void rate_survey(const struct feed *feed, struct rate_survey *survey)
{
	const struct tb_header *header = &feed->meta->header;
	struct windows windows = { .count = 0 };
	const struct tb_record *change;

	*survey = (struct rate_survey){ 0 };
	change = look_over(feed, survey, &windows);
	survey->first_hz = change ? change->words[0] : 0;
	if (!survey->kclock_moves)
		return;

	windows.stated =
		(double)(survey->first_hz ? survey->first_hz : header->tsc_hz) / header->kclock_hz;

	/* Only its own lane knows exactly where a change falls. */
	for (size_t i = 0; i < feed->lanes.count; i++)
		if (!change || change->cpu == i)
			measure_lane(header, &feed->lanes.items[i], change, survey, &windows);

	survey->steady_hz = steady_rate(header, &windows);
	survey->overall_hz = rate_if_long_enough(header, windows.overall);
	survey->unwrapped_hz = rate_if_long_enough(header, windows.unwrapped);
}
