/*
 * Measuring skew.
 *
 * An entry's phase is its TSC less the cycles of its kernel clock's ticks. On every CPU the phases
 * lie in one band, a tick wide, which a skewed TSC shifts. Each entry is compared with the nearest
 * of the reference CPU, so that drift and lost ticks hardly count, and most must agree on a shift.
 * The bands' edges then bound it, to about a tick divided by the number of entries.
 *
 * A kernel clock that stalls, as under an emulator, widens the bands, and one CPU may happen to be
 * busy in the stalls. So bands that overlap show skew only if the ticks are out of order too.
 */
#include "reader/time/skew.h"

#include <stdlib.h>

#include "reader/time/clock_faults.h"
#include "reader/time/rate.h"

#define FEWEST_SAMPLES 3u
#define MOST_SAMPLES 1024u
/* A tick is counted late while interrupts are masked, and a process caches its kernel clock. */
#define LAG_SECONDS 0.002
/* Of the ticks between two entries, this part may have been lost. */
#define LOST_PART 0.25

struct phase {
	int64_t tick; /* since the origin */
	double cycles;
};

struct phases {
	struct phase list[MOST_SAMPLES];
	size_t count;
};

struct skew_survey {
	const struct clock *clock;
	const struct tb_record *origin;
	double tick; /* in cycles, as is all below */
	double lag;
	struct phases reference;
	struct phases other;
	double shifts[MOST_SAMPLES];
};

struct shift {
	double cycles; /* by which the TSC is ahead of the reference CPU's */
	double error;
};

static int64_t sign_extend(uint64_t value, uint32_t bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static struct phase phase_of(const struct skew_survey *survey, const struct tb_record *record)
{
	const struct tb_header *header = &survey->clock->meta->header;
	int64_t tick = sign_extend(record->kclock - survey->origin->kclock, header->kclock_bits);
	uint64_t hz = survey->clock->hz;
	uint64_t due = (uint64_t)tick * (hz / header->kclock_hz) +
		       (uint64_t)(tick * (int64_t)(hz % header->kclock_hz) / header->kclock_hz);

	return (struct phase){ tick, (double)sign_extend(record->tsc - survey->origin->tsc - due,
							 header->tsc_bits) };
}

/* Samples the queue evenly. A kernel clock of 0 may not have been started yet. */
static void sample(struct skew_survey *survey, const struct queue *queue, struct phases *phases)
{
	size_t stride = 1;
	size_t count = 0;

	for (const struct batch *batch = queue->first; batch; batch = batch->next)
		count += batch->count;
	stride += count / MOST_SAMPLES;

	phases->count = 0;
	count = 0;
	for (const struct batch *batch = queue->first; batch; batch = batch->next) {
		for (; count < batch->count; count += stride) {
			const struct tb_record *record = &batch->records[count];

			if (!is_raw_entry(record) || !record->kclock)
				continue;
			survey->origin = survey->origin ? survey->origin : record;
			phases->list[phases->count++] = phase_of(survey, record);
		}
		count -= batch->count;
	}
}

static int64_t distance(struct phase a, struct phase b)
{
	return llabs(a.tick - b.tick);
}

/* Moves `*at` on to the reference CPU's entry that is nearest to `phase`. */
static struct phase nearest(const struct skew_survey *survey, struct phase phase, size_t *at)
{
	const struct phases *reference = &survey->reference;

	while (*at + 1 < reference->count &&
	       distance(reference->list[*at + 1], phase) <= distance(reference->list[*at], phase))
		++*at;
	return reference->list[*at];
}

static int lower_first(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;

	return (a > b) - (a < b);
}

static void find_band(const struct phases *phases, double *least, double *most)
{
	*least = *most = phases->list[0].cycles;
	for (size_t i = 1; i < phases->count; i++) {
		*least = phases->list[i].cycles < *least ? phases->list[i].cycles : *least;
		*most = phases->list[i].cycles > *most ? phases->list[i].cycles : *most;
	}
}

/* Whether several entries of `behind` have a later tick than one of `ahead`, and a lower TSC. */
static bool is_out_of_order(const struct skew_survey *survey, const struct phases *behind,
			    const struct phases *ahead)
{
	size_t count = 0;

	for (const struct phase *late = behind->list; late < behind->list + behind->count; late++) {
		bool found = false;

		for (size_t i = 0; i < ahead->count && !found; i++) {
			double ticks = (double)(late->tick - ahead->list[i].tick);

			found = ticks > 0 && ahead->list[i].cycles - late->cycles >
						     ticks * survey->tick + survey->lag;
		}
		count += found;
	}
	return count >= FEWEST_SAMPLES;
}

/* Where a band is over a tick wide, the kernel clock is uneven, and only the median is left. */
static struct shift narrow_down(const struct skew_survey *survey, struct shift median)
{
	double least[2];
	double most[2];
	double low;
	double high;

	find_band(&survey->reference, &least[0], &most[0]);
	find_band(&survey->other, &least[1], &most[1]);
	if (least[1] <= most[0] && least[0] <= most[1] &&
	    !(median.cycles < 0 ? is_out_of_order(survey, &survey->other, &survey->reference)
				: is_out_of_order(survey, &survey->reference, &survey->other)))
		return (struct shift){ 0 };
	if (most[0] - least[0] > survey->tick || most[1] - least[1] > survey->tick)
		return median;

	low = most[1] - least[0] - survey->tick;
	high = least[1] - most[0] + survey->tick;
	return (struct shift){ (low + high) / 2, (high - low) / 2 + 1 };
}

/* All zero unless three quarters of the entries show a shift, and agree on it. */
static struct shift measure(struct skew_survey *survey)
{
	const struct phases *other = &survey->other;
	double allowance = survey->tick + survey->lag;
	size_t count = 0;
	size_t agreeing = 0;
	double median;

	for (size_t i = 0, at = 0; i < other->count; i++) {
		struct phase partner = nearest(survey, other->list[i], &at);
		double shift = other->list[i].cycles - partner.cycles;
		double lost = (double)distance(partner, other->list[i]) * survey->tick * LOST_PART;

		if (__builtin_fabs(shift) > allowance + lost)
			survey->shifts[count++] = shift;
		/* An entry that is far from all of the reference CPU's says nothing either way. */
		else if (__builtin_fabs(shift) <= allowance)
			survey->shifts[count++] = 0;
	}
	if (count < FEWEST_SAMPLES)
		return (struct shift){ 0 };

	qsort(survey->shifts, count, sizeof(survey->shifts[0]), lower_first);
	median = survey->shifts[count / 2];
	for (size_t i = 0; i < count; i++)
		agreeing += survey->shifts[i] != 0 &&
			    __builtin_fabs(survey->shifts[i] - median) <= 2 * allowance;
	if (median == 0 || agreeing * 4 < count * 3)
		return (struct shift){ 0 };
	return narrow_down(survey, (struct shift){ median, 2 * allowance });
}

static void report(struct clock *clock, uint32_t cpu, uint32_t reference, struct shift shift)
{
	double error_ns = shift.error / (double)clock->hz * 1e9;

	meta_doubt_time(clock->meta,
			(struct time_doubt){ 0, UINT64_MAX, (uint64_t)error_ns + 1, cpu });
	meta_fault(
		clock->meta, FAULT_CLOCK, TB_UNKNOWN,
		"by the kernel clock, CPU %u's TSC is %.6f s %s CPU %u's. That is corrected to within %.1f us, and times between them that are about as short are unknown; --clock-offset gives the exact offset",
		cpu, __builtin_fabs(shift.cycles) / (double)clock->hz,
		shift.cycles > 0 ? "ahead of" : "behind", reference, error_ns / 1e3);
}

void skew_correct(struct clock *clock, const struct feed *feed)
{
	struct skew_survey survey;
	uint32_t reference = 0;
	int64_t foremost = 0;

	survey.clock = clock;
	survey.origin = NULL;
	survey.tick = (double)clock->hz / clock->meta->header.kclock_hz;
	survey.lag = (double)clock->hz * LAG_SECONDS;
	survey.reference.count = 0;

	for (uint32_t cpu = 0; cpu < clock->cpus.count && clock->cpus.count > 1; cpu++) {
		struct shift shift;

		if (!survey.reference.count) {
			reference = cpu;
			sample(&survey, &feed->queues.items[cpu], &survey.reference);
			continue;
		}
		sample(&survey, &feed->queues.items[cpu], &survey.other);
		shift = measure(&survey);
		if (shift.cycles == 0 || __builtin_fabs(shift.cycles) > (double)INT64_MAX / 4)
			continue;

		report(clock, cpu, reference, shift);
		clock->cpus.items[cpu].skew = -(uint64_t)(int64_t)shift.cycles;
		foremost = (int64_t)shift.cycles > foremost ? (int64_t)shift.cycles : foremost;
	}

	/* All CPUs are aligned to the one that is furthest ahead, so that no time falls below 0. */
	for (size_t cpu = 0; cpu < clock->cpus.count; cpu++)
		clock->cpus.items[cpu].skew += (uint64_t)foremost;
}
