/*
 * Measuring the TSC's rate.
 *
 * A TSC that stops in sleep and one whose rate is overstated both fall behind the kernel clock.
 * They differ while a CPU is busy, so the rate is measured in windows without idle time. The median
 * stands up to a kernel clock that lags now and then, and to a narrow TSC that wraps in a long
 * silence.
 *
 * A kernel clock that loses ticks and a TSC whose rate is understated both let the TSC run ahead.
 * With a wrong rate the ticks stay on a straight line, and none is as long as the stated rate says.
 * Lost ticks leave the others their stated length, or come at uneven times. An entry may follow its
 * tick late, as after packing, so that length may show only in the sum of the steps between holes.
 * An emulator on a busy host loses most of its ticks, and then few are near their mean length.
 */
#include "reader/time/rate.h"
#include "reader/event/payload.h"

#include <stdlib.h>

#define WINDOW_TICKS 32u
#define WINDOWS_A_SECOND \
	500u /* at most: a fine kernel clock is a cached copy, and coarser than it looks */
#define FEWEST_WINDOWS 3u
#define MOST_WINDOWS 1024u
#define AGREEMENT 0.08
#define EXACT 0.02	/* a tick this close to its stated length confirms the rate */
#define STRAY_TICKS 2.5 /* how far the ticks of a steady kernel clock spread about their line */
#define STRAY_SECONDS 0.004
#define HOLE 1.5      /* times its stated length, and a tick more, make a step a hole */
#define MOST_LOST 1.5 /* uneven ticks explain no larger ratio, unless many have their length */

struct clock_window {
	double cycles;
	double ticks;
};

struct windows {
	struct clock_window list[MOST_WINDOWS];
	size_t count;
	struct clock_window overall;
	struct clock_window unwrapped;
	double stated; /* cycles in a tick, by the rate that the trace gives; or 0 */
	bool has_switches;
};

/* The steps from one tick of the kernel clock to a later one, against the stated rate. */
struct tick_steps {
	double count;
	double exact;
	double fitting; /* no longer than stated */
	double usual;	/* within half of the measured length */
	double spread;	/* in ticks, about the line of the overall rate */
	double holes;
	struct clock_window rest; /* the steps that are no holes */
};

/* Returns the earliest change of rate, or NULL. */
static const struct tb_record *survey_records(const struct feed *feed, struct rate_survey *survey,
					      struct windows *windows)
{
	const struct tb_header *header = &feed->meta->header;
	const struct tb_record *change = NULL;
	const struct tb_record *first = NULL;

	for (size_t i = 0; i < feed->queues.count; i++) {
		EACH_RECORD(&feed->queues.items[i], record)
		{
			if (!is_raw_entry(record))
				continue;
			first = first ? first : record;
			survey->entries++;
			survey->tsc_moves |= record->tsc != first->tsc;
			survey->kclock_moves |=
				header->kclock_hz && record->kclock != first->kclock;
			windows->has_switches |= record_is_switch(record);
			if (record_type(record) == TB_EV_CLOCK_CHANGE && !is_restart(record) &&
			    (!change || (record->cpu != change->cpu &&
					 (int64_t)((record->tsc - change->tsc)
						   << (64 - header->tsc_bits)) < 0)))
				change = record;
		}
	}
	return change;
}

static void extend(struct clock_window *span, uint64_t cycles, uint32_t ticks)
{
	span->cycles += (double)cycles;
	span->ticks += ticks;
}

static void measure_queue(const struct tb_header *header, const struct queue *queue,
			  const struct tb_record *change, struct rate_survey *survey,
			  struct windows *windows)
{
	uint64_t mask = UINT64_MAX >> (64 - header->tsc_bits);
	uint32_t least = header->kclock_hz / WINDOWS_A_SECOND;
	const struct tb_record *last = NULL;
	struct clock_window window = { 0 };
	uint32_t kclock = 0;

	least = least > WINDOW_TICKS ? least : WINDOW_TICKS;
	EACH_RECORD(queue, record)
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

		/* Skip a silence in which the kernel clock may have wrapped. */
		if (windows->stated > 0 && (double)cycles >= windows->stated * kclock_reach(header))
			cycles = ticks = 0;

		/* Skip the boot, during which the tick has not started. */
		if (last && !last->kclock)
			cycles = ticks = 0;

		/* Skip a stuck TSC, and a kernel clock that was set back. */
		if ((!cycles && last && !leaves_idle(last)) || is_restart(record) ||
		    (header->kclock_bits == 32 && ticks > INT32_MAX &&
		     (double)cycles < windows->stated * ticks / 2))
			cycles = ticks = 0;

		extend(&windows->overall, cycles, ticks);
		extend(&window, cycles, ticks);
		if (windows->stated * ticks < (double)mask / 2)
			extend(&windows->unwrapped, cycles, ticks);
		if (last && windows->has_switches && leaves_idle(last)) {
			survey->idles = true;
			window = (struct clock_window){ 0 };
		}
		if (window.ticks >= least && windows->count < MOST_WINDOWS) {
			windows->list[windows->count++] = window;
			window = (struct clock_window){ 0 };
		}
		if (record == change)
			return;
		last = record;
	}
}

static double per_tick(struct clock_window span)
{
	return span.cycles / span.ticks;
}

static int slower_first(const void *left, const void *right)
{
	double a = per_tick(*(const struct clock_window *)left);
	double b = per_tick(*(const struct clock_window *)right);

	return (a > b) - (a < b);
}

static uint64_t hertz(const struct tb_header *header, struct clock_window span)
{
	double hz = per_tick(span) * header->kclock_hz;

	return hz < (double)INT64_MAX ? (uint64_t)(hz + 0.5) : 0;
}

static uint64_t steady_rate(const struct tb_header *header, struct windows *windows)
{
	struct clock_window agreed = { 0 };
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

static uint64_t rate_if_long_enough(const struct tb_header *header, struct clock_window span)
{
	return span.ticks >= WINDOW_TICKS && span.ticks * WINDOWS_A_SECOND >= header->kclock_hz
		       ? hertz(header, span)
		       : 0;
}

static void follow_ticks(const struct tb_header *header, const struct queue *queue,
			 const struct windows *windows, uint64_t hz, struct tick_steps *steps)
{
	uint64_t mask = UINT64_MAX >> (64 - header->tsc_bits);
	const struct tb_record *last = NULL;
	double off = 0;
	double least = 0;
	double most = 0;

	EACH_RECORD(queue, record)
	{
		uint32_t ticks = last ? kclock_step(header, last->kclock, record->kclock) : 0;
		double cycles = last ? (double)((record->tsc - last->tsc) & mask) : 0;
		double stated = windows->stated * ticks;
		double measured = (double)hz / header->kclock_hz * ticks;

		if (!is_raw_entry(record) || !record->kclock)
			last = record->kind == KIND_GAP ? NULL : last;
		else if (!last || ticks)
			last = record;
		if (last != record || !ticks || stated >= (double)mask / 2)
			continue;

		steps->count++;
		steps->fitting += cycles <= stated * (1 + EXACT);
		steps->exact += cycles <= stated * (1 + EXACT) && cycles >= stated * (1 - EXACT);
		steps->usual += __builtin_fabs(cycles - measured) <= measured / 2;
		if (cycles > stated * HOLE + windows->stated)
			steps->holes++;
		else
			extend(&steps->rest, (uint64_t)cycles, ticks);
		off += cycles / per_tick(windows->unwrapped) - ticks;
		least = off < least ? off : least;
		most = off > most ? off : most;
	}
	steps->spread = most - least > steps->spread ? most - least : steps->spread;
}

/* For a TSC that measures `hz`, which is more than its stated rate. */
static bool loses_ticks(const struct feed *feed, const struct windows *windows, uint64_t hz)
{
	const struct tb_header *header = &feed->meta->header;
	struct tick_steps steps = { 0 };

	for (size_t i = 0; i < feed->queues.count; i++)
		follow_ticks(header, &feed->queues.items[i], windows, hz, &steps);

	if (steps.exact * 2 > steps.count)
		return true;
	if (steps.holes > 0 && steps.holes * 4 <= steps.count &&
	    per_tick(steps.rest) <= windows->stated * (1 + EXACT))
		return true;
	if (steps.spread <= STRAY_TICKS + STRAY_SECONDS * header->kclock_hz)
		return false;
	return steps.fitting * 4 >= steps.count || steps.usual * 2 < steps.count ||
	       (double)hz < windows->stated * header->kclock_hz * MOST_LOST;
}

void rate_survey(const struct feed *feed, struct rate_survey *survey)
{
	const struct tb_header *header = &feed->meta->header;
	struct windows windows = { .count = 0 };
	const struct tb_record *change;
	uint64_t hz;

	*survey = (struct rate_survey){ 0 };
	change = survey_records(feed, survey, &windows);
	survey->first_hz = change ? record_old_hz(change) : 0;
	if (!survey->kclock_moves)
		return;

	windows.stated =
		(double)(survey->first_hz ? survey->first_hz : header->tsc_hz) / header->kclock_hz;

	/* Only the CPU that logged a change knows exactly where it falls. */
	for (size_t i = 0; i < feed->queues.count; i++)
		if (!change || change->cpu == i)
			measure_queue(header, &feed->queues.items[i], change, survey, &windows);

	survey->steady_hz = steady_rate(header, &windows);
	survey->overall_hz = rate_if_long_enough(header, windows.overall);
	survey->unwrapped_hz = rate_if_long_enough(header, windows.unwrapped);
	survey->has_switches = windows.has_switches;

	/* Sleep also makes the ticks uneven, but then the overall rate is below the busy rate. */
	hz = survey->steady_hz ? survey->steady_hz : survey->overall_hz;
	if (windows.stated > 0 && (double)hz > windows.stated * header->kclock_hz * (1 + EXACT) &&
	    (double)survey->unwrapped_hz > (double)hz * (1 - AGREEMENT))
		survey->loses_ticks = loses_ticks(feed, &windows, hz);
}
