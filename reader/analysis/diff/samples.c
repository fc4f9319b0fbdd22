/* Keeping the numbers of batches and cases bounded. */
#include "reader/analysis/diff/samples.h"

#include <stdlib.h>

#include "reader/base/map.h"

static uint64_t scatter(uint64_t index)
{
	return map_mix(map_mix(index, 0), 0) >> 32;
}

static void join_batches(struct samples *samples)
{
	struct sample_batch *batches = samples->batches.items;

	for (size_t i = 0; i < MOST_BATCHES / 2; i++) {
		const struct sample_batch *next = &batches[2 * i + 1];
		struct sample_batch both = batches[2 * i];

		both.count += next->count;
		both.log_sum += next->log_sum;
		if (next->greatest.value > both.greatest.value)
			both.greatest = next->greatest;
		batches[i] = both;
	}
	samples->batches.count = MOST_BATCHES / 2;
	samples->batch_size *= 2;
}

void samples_close_batch(struct samples *samples)
{
	if (!samples->batch_size) {
		samples->batch_size = 1;
		return;
	}
	*must(array_push(&samples->batches)) = samples->open;
	samples->open = (struct sample_batch){ 0 };
	if (samples->batches.count == MOST_BATCHES)
		join_batches(samples);
}

/* Each case has a scattered place in its stretch, or all could fall on one phase of a cycle. */
void samples_add_typical(struct samples *samples, struct sample_case sample)
{
	*must(array_push(&samples->typical)) = sample;
	if (samples->typical.count == MOST_TYPICAL_CASES) {
		for (size_t i = 0; i < MOST_TYPICAL_CASES / 2; i++)
			samples->typical.items[i] = samples->typical.items[2 * i + scatter(i) % 2];
		samples->typical.count = MOST_TYPICAL_CASES / 2;
		samples->typical_bits++;
	}
	samples->next_typical = ((uint64_t)samples->typical.count << samples->typical_bits) +
				scatter(samples->typical.count) % (1ull << samples->typical_bits);
}

void samples_free(struct samples *samples)
{
	histogram_free(&samples->whole);
	free(samples->batches.items);
	free(samples->typical.items);
}
