/* Interned strings: equal texts share one pointer until the pool is freed. Starts zeroed. */
#ifndef READER_BASE_POOL_H
#define READER_BASE_POOL_H

#include "reader/base/map.h"

struct pool {
	struct map by_hash;
	struct pool_slab *slab; /* the newest; NULL if the strings are removable */
};

/* Takes `length` bytes, or fewer if a zero comes first. NULL if memory ran out. */
const char *pool_add(struct pool *pool, const char *text, size_t length);

/* The same for pool_keep_only(). All of a pool's strings are added in one of the two ways. */
const char *pool_add_removable(struct pool *pool, const char *text, size_t length);

/* Frees each string whose address is no key of `in_use`. */
void pool_keep_only(struct pool *pool, const struct map *in_use);

void pool_free(struct pool *pool);

#endif
