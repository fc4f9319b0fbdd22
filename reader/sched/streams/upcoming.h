/*
 * The threads that the next entries will wake or run. Among very many threads, each step from an id
 * to a thread, and on to what the consumers keep for it, misses the cache. Taken for a whole batch
 * at a time, those misses overlap. Nothing here changes a result.
 */
#ifndef READER_SCHED_UPCOMING_H
#define READER_SCHED_UPCOMING_H

#include <tbuf/reader.h>

#include "reader/base/prefetch.h"

/* The state of fewer threads stays in the cache. */
#define LEAST_THREADS_TO_PREFETCH 2048u

#define MAX_UPCOMING 256u

struct upcoming {
	uint32_t count;
	const struct tb_thread *threads[MAX_UPCOMING];
};

struct scheduler;

/* Prefetches the model's own state, and gives a struct upcoming to STREAM_UPCOMING. */
void upcoming_announce(struct scheduler *scheduler, const struct tb_record *const *records,
		       size_t count);

/* Prefetches the upcoming threads' items in an ARRAY by tb_thread.index. */
#define upcoming_prefetch(upcoming, array) \
	upcoming_prefetch_items(upcoming, (array)->items, (array)->count, ITEM_SIZE(array))

static inline void upcoming_prefetch_items(const struct upcoming *upcoming, const void *items,
					   size_t count, size_t size)
{
	for (uint32_t i = 0; i < upcoming->count; i++)
		if (upcoming->threads[i]->index < count)
			prefetch_bytes((const char *)items + upcoming->threads[i]->index * size,
				       size);
}

#endif
