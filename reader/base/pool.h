/* Interned strings: equal texts share one pointer until the pool is freed. Starts zeroed. */
#ifndef READER_BASE_POOL_H
#define READER_BASE_POOL_H

#include "reader/base/map.h"

struct pool {
	struct map by_hash;
};

/* Takes `length` bytes, or fewer if a zero comes first. NULL if memory ran out. */
const char *pool_add(struct pool *pool, const char *text, size_t length);

/* Frees each string whose address is no key of `in_use`. */
void pool_keep_only(struct pool *pool, const struct map *in_use);

void pool_free(struct pool *pool);

#endif
