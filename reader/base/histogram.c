/* Log-linear buckets, 64 per power of two: a bucket's middle is within 1/128 of its values. */
#include "reader/base/histogram.h"

#include <stdlib.h>
#include <string.h>

#define FINE HISTOGRAM_FINE
#define FIRST_VALUES 3u /* a short-lived thread needs no more room */
#define PARTS_PER_PERCENT 10000u
#define WHOLE (100ull * PARTS_PER_PERCENT)

static uint64_t middle_of(uint32_t bucket)
{
	uint32_t shift = bucket < FINE ? 0 : bucket / FINE - 1;

	return ((uint64_t)(bucket - shift * FINE) << shift) + (1ull << shift) / 2;
}

/* A zeroed array of `size` items, with `count` old ones from `offset` on. */
static void *widened(const void *old, size_t count, size_t offset, size_t size, size_t item_size)
{
	char *items = calloc(size, item_size);

	if (items && count)
		memcpy(items + offset * item_size, old, count * item_size);
	return items;
}

/* Widens the buckets, by whole powers of two, to take `bucket` in. */
static bool cover(struct histogram *h, uint32_t bucket)
{
	uint32_t low = bucket / FINE * FINE;
	uint32_t first = h->size && h->first < low ? h->first : low;
	uint32_t end = h->size && h->first + h->size > low ? h->first + h->size : low + FINE;
	uint8_t *units = widened(h->units, h->size, h->first - first, end - first, sizeof(*units));
	uint64_t *cells =
		h->cells ? widened(h->cells, h->size, h->first - first, end - first, sizeof(*cells))
			 : NULL;

	if (!units || (h->cells && !cells)) {
		free(units);
		free(cells);
		return false;
	}
	free(h->units);
	free(h->cells);
	h->cells = cells;
	h->units = units;
	h->first = first;
	h->size = end - first;
	return true;
}

/* Few 8-bit counts ever overflow, so the 64-bit counts are allocated only when one does. */
static bool count_in(struct histogram *h, uint32_t bucket)
{
	uint32_t at;

	if (bucket - h->first >= h->size && !cover(h, bucket))
		return false;

	at = bucket - h->first;
	if (h->units[at] == UINT8_MAX) {
		if (!h->cells)
			h->cells = calloc(h->size, sizeof(*h->cells));
		if (!h->cells)
			return false;
		h->cells[at] += UINT8_MAX + 1;
	}
	h->units[at]++;
	return true;
}

static uint64_t count_at(const struct histogram *h, uint32_t at)
{
	return (h->cells ? h->cells[at] : 0) + h->units[at];
}

/* Moves the values kept so far into buckets. */
static bool coarsen(struct histogram *h)
{
	struct histogram coarse = { 0 };

	for (uint64_t i = 0; i < h->count; i++) {
		if (!count_in(&coarse, histogram_bucket(h->cells[i]))) {
			histogram_free(&coarse);
			return false;
		}
	}
	free(h->cells);
	h->cells = coarse.cells;
	h->units = coarse.units;
	h->first = coarse.first;
	h->size = coarse.size;
	return true;
}

static bool insert_sorted(struct histogram *h, uint64_t value)
{
	uint64_t at = h->count;

	if (!at || at == FIRST_VALUES) {
		uint64_t *cells =
			realloc(h->cells, (at ? HISTOGRAM_EXACT : FIRST_VALUES) * sizeof(*cells));

		if (!cells)
			return false;
		h->cells = cells;
	}

	for (; at && h->cells[at - 1] > value; at--)
		h->cells[at] = h->cells[at - 1];
	h->cells[at] = value;
	return true;
}

static void note(struct histogram *h, uint64_t value)
{
	h->min = !h->count || value < h->min ? value : h->min;
	h->max = value > h->max ? value : h->max;
	h->count++;
	h->sum += value;
}

bool histogram_add_anywhere(struct histogram *h, uint64_t value)
{
	bool added;

	if (h->size)
		added = count_in(h, histogram_bucket(value));
	else if (h->count < HISTOGRAM_EXACT)
		added = insert_sorted(h, value);
	else
		added = coarsen(h) && count_in(h, histogram_bucket(value));

	if (added)
		note(h, value);
	return added;
}

uint64_t histogram_percentile(const struct histogram *h, double percent)
{
	uint64_t parts = (uint64_t)(percent * PARTS_PER_PERCENT + 0.5);
	uint64_t rank = h->count / WHOLE * parts + (h->count % WHOLE * parts + WHOLE - 1) / WHOLE;
	uint64_t middle;
	uint32_t at = 0;

	if (!h->count)
		return UINT64_MAX;
	if (rank <= 1 || rank >= h->count)
		return rank <= 1 ? h->min : h->max;
	if (!h->size)
		return h->cells[rank - 1];

	for (; rank > count_at(h, at); at++)
		rank -= count_at(h, at);
	middle = middle_of(h->first + at);
	return middle < h->min ? h->min : middle > h->max ? h->max : middle;
}

static bool add_to_bucket(struct histogram *h, uint32_t bucket, uint64_t count)
{
	if (bucket - h->first >= h->size && !cover(h, bucket))
		return false;
	if (!h->cells)
		h->cells = calloc(h->size, sizeof(*h->cells));
	if (h->cells)
		h->cells[bucket - h->first] += count;
	return h->cells;
}

bool histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->size) {
		for (uint64_t i = 0; i < from->count; i++)
			if (!histogram_add(into, from->cells[i]))
				return false;
		return true;
	}

	if (!into->size && !coarsen(into))
		return false;
	for (uint32_t at = 0; at < from->size; at++)
		if (!add_to_bucket(into, from->first + at, count_at(from, at)))
			return false;
	if (!into->count || from->min < into->min)
		into->min = from->min;
	if (from->max > into->max)
		into->max = from->max;
	into->count += from->count;
	into->sum += from->sum;
	return true;
}

void histogram_free(struct histogram *h)
{
	free(h->cells);
	free(h->units);
	*h = (struct histogram){ 0 };
}
