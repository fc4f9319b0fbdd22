/* Confidence intervals from order statistics and from batch means. */
#include "reader/analysis/diff/statistics.h"

#include <math.h>

#define GREATEST_DEVIATE 10.0
#define BISECTIONS 40
#define MOST_CORRELATION 0.8
#define BUCKET_ERROR (0.5 / HISTOGRAM_FINE)
#define OUTLIER_CHANCE 0.001
#define MOST_POWER_LAW_FACTOR 10
#define INDEX_TOLERANCE 3
#define FEWEST_PERIODS 4

double normal_deviate(double chance)
{
	double low = 0;
	double high = GREATEST_DEVIATE;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) / 2 > chance ? &low : &high) = middle;
	}
	return high;
}

/* Of numbers in the order of time. */
struct scatter {
	double variance;
	double inflation; /* how much the likeness of neighbours adds to the variance of their mean
			   */
};

static struct scatter scatter_of(const double *numbers, size_t count)
{
	double mean = 0;
	double squares = 0;
	double products = 0;
	double correlation;

	for (size_t i = 0; i < count; i++)
		mean += numbers[i] / (double)count;
	for (size_t i = 0; i < count; i++) {
		squares += (numbers[i] - mean) * (numbers[i] - mean);
		products += i ? (numbers[i] - mean) * (numbers[i - 1] - mean) : 0;
	}
	if (count < 2 || squares <= mean * mean * 1e-18)
		return (struct scatter){ 0, 1 };

	/* Independent numbers show some correlation by chance, which is taken off. */
	correlation =
		fmin(fmax(products / squares - 0.5 / sqrt((double)count), 0), MOST_CORRELATION);
	return (struct scatter){ squares / (double)(count - 1),
				 (1 + correlation) / (1 - correlation) };
}

static struct scatter scatter_of_batches(const struct samples *samples)
{
	const struct sample_batch *batch;
	double means[MOST_BATCHES];
	size_t count = 0;

	for (; (batch = samples_batch(samples, count)) && batch->count == samples->batch_size;
	     count++)
		means[count] = (double)batch->log_sum / (double)batch->count;
	return scatter_of(means, count);
}

/* How many of its values are worth one independent value. */
static double design_effect(const struct samples *samples)
{
	const struct scatter batches = scatter_of_batches(samples);
	const struct sample_batch *batch;
	double count = (double)samples->whole.count;
	double size = (double)samples->batch_size;
	double mean = 0;
	double variance;

	for (size_t i = 0; (batch = samples_batch(samples, i)); i++)
		mean += (double)batch->log_sum / count;
	variance = count > 0 ? (double)samples->log_squares / count - mean * mean : 0;
	if (variance < 1e-6)
		return 1;
	return fmin(fmax(size * batches.variance / variance, 1), size) * batches.inflation;
}

static double value_at_rank(const struct histogram *histogram, double rank)
{
	return (double)histogram_percentile(histogram,
					    100 * (rank - 0.5) / (double)histogram->count);
}

/*
 * The number of values below a quantile is binomial. Those that are not seen whole may lie on
 * either side, so each bound takes them where they widen it.
 */
static struct estimate estimate_quantile(const struct samples *samples, uint64_t hidden,
					 double quantile, double z, double effect)
{
	const struct histogram *whole = &samples->whole;
	double unknown = (double)(samples->unfinished + hidden);
	double count = (double)whole->count + unknown;
	double spread = z * sqrt(count * quantile * (1 - quantile) * effect);
	double skew = (z * z - 1) / 6 * (2 * quantile - 1) * effect;
	double low = floor(count * quantile - spread - skew + 0.5) - unknown;
	double high = ceil(count * quantile + spread + 0.5);
	double error = whole->count > HISTOGRAM_EXACT ? BUCKET_ERROR : 0;
	struct estimate estimate = { NAN, 0, INFINITY };

	if (!whole->count)
		return estimate;
	estimate.value = (double)histogram_percentile(whole, 100 * quantile);
	if (low >= 1)
		estimate.low = fmax(value_at_rank(whole, low) * (1 - error), (double)whole->min);
	if (high <= (double)whole->count)
		estimate.high = fmin(value_at_rank(whole, high) * (1 + error), (double)whole->max);
	return estimate;
}

/* Errors add in quadrature, so each side needs only this part of the deviate. */
static double part_of_deviate(double variance, double other)
{
	double sum = sqrt(variance) + sqrt(other);

	return sum > 0 ? sqrt(variance + other) / sum : 1;
}

/* A short trace may miss the bursts that a long one shows, so both take the greater effect. */
void estimate_quantiles(const struct samples *const samples[2], const uint64_t hidden[2],
			double quantile, double z, struct estimate estimates[2])
{
	double effect = fmax(design_effect(samples[0]), design_effect(samples[1]));

	z *= part_of_deviate(1 / (double)(samples[0]->whole.count + 1),
			     1 / (double)(samples[1]->whole.count + 1));
	for (size_t i = 0; i < 2; i++)
		estimates[i] = estimate_quantile(samples[i], hidden[i], quantile, z, effect);
}

size_t batches_over(const struct samples *samples, double floor)
{
	const struct sample_batch *batch;
	size_t count = 0;

	for (size_t i = 0; (batch = samples_batch(samples, i)); i++)
		count += (double)batch->greatest.value > floor;
	return count + ((double)samples->at_least.value > floor);
}

double chance_of_slowest(const struct samples *own, const struct samples *other, size_t batches)
{
	double size = (double)later(own->batch_size, 1);
	double owns = ceil((double)own->whole.count / size) + (own->at_least.value > 0);
	double others = (double)other->whole.count / size;
	double inflation =
		fmax(scatter_of_batches(own).inflation, scatter_of_batches(other).inflation);
	double chance = 1;

	for (size_t i = 0; i < batches; i++)
		chance *= (owns - (double)i) / (owns + others - (double)i);
	return pow(chance, 1 / inflation);
}

double outlier_floor(const struct samples *seen, uint64_t count)
{
	double seen_count = (double)seen->whole.count;
	double max = (double)seen->whole.max;
	double median = (double)histogram_percentile(&seen->whole, 50);
	double p90 = (double)histogram_percentile(&seen->whole, 90);
	double draws = fmax((double)count, seen_count) / OUTLIER_CHANCE;
	double exponential =
		max + (max - median) / fmax(log(seen_count / 2), 1) * log(draws / seen_count);
	double index;

	if (median == 0)
		return exponential;

	/* A second mode looks like a very heavy tail, but does not go on beyond the p90. */
	index = fmin(log(p90 / median) / log(5),
		     INDEX_TOLERANCE * log(max / p90) / fmax(log(seen_count / 5), 1));
	return fmax(exponential, fmin(p90 * pow(draws / 10, index), MOST_POWER_LAW_FACTOR * max));
}

/* A sum over the periods that a trace shows whole. */
struct flow {
	double amount;
	double ns;
	double variance; /* of the amount in a nanosecond */
	size_t periods;
};

static struct flow flow_of(const struct survey *survey, const uint64_t *sums)
{
	uint64_t period_ns = 1ull << survey->period_bits;
	size_t full = (size_t)(survey_length_ns(survey) >> survey->period_bits);
	double amounts[SURVEY_PERIODS];
	struct flow flow = { 0 };
	struct scatter scatter;

	for (size_t i = 0; i <= full; i++) {
		/* A gap can cut a run and leave the interrupts that were taken out of it. */
		double amount = sums ? fmax((double)(int64_t)sums[i], 0) : 0;

		if (survey->lost_periods >> i & 1)
			continue;
		flow.amount += amount;
		flow.ns += (double)(i < full ? period_ns : survey_length_ns(survey) % period_ns);
		if (i < full)
			amounts[flow.periods++] = amount;
	}
	scatter = scatter_of(amounts, flow.periods);
	flow.variance = scatter.variance * scatter.inflation / (double)period_ns;
	return flow;
}

/* Student's t for the same chance as `z`, by Wallace's approximation. */
static double student_deviate(double z, double freedom)
{
	double scaled = z * (8 * freedom + 3) / (8 * freedom + 1);

	return sqrt(freedom * expm1(scaled * scaled / freedom));
}

void estimate_rates(const struct survey *const surveys[2], const uint64_t *const sums[2],
		    bool are_rare, double z, struct estimate estimates[2])
{
	const struct flow flows[2] = { flow_of(surveys[0], sums[0]), flow_of(surveys[1], sums[1]) };
	double variance = fmax(flows[0].variance, flows[1].variance);
	bool known = flows[0].periods >= FEWEST_PERIODS && flows[1].periods >= FEWEST_PERIODS;

	if (known && are_rare)
		variance = fmax(variance,
				(flows[0].amount + flows[1].amount) / (flows[0].ns + flows[1].ns));
	if (known)
		z = student_deviate(z, (double)(flows[0].periods + flows[1].periods - 2)) *
		    part_of_deviate(1 / flows[0].ns, 1 / flows[1].ns);

	for (size_t i = 0; i < 2; i++) {
		const struct flow *flow = &flows[i];
		double rate = flow->ns > 0 ? flow->amount / flow->ns : NAN;
		/* Where a trace begins and ends makes a difference of one event. */
		double error = known ? z * sqrt(variance / flow->ns) + 1 / flow->ns : INFINITY;

		estimates[i] = (struct estimate){ rate, known ? fmax(rate - error, 0) : 0,
						  known ? rate + error : INFINITY };
	}
}
