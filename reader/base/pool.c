/* A pool of strings. Texts whose hashes collide take the next free key. */
#include "reader/base/pool.h"

#include <stdlib.h>
#include <string.h>

#define FNV_BASIS 0xcbf29ce484222325ull
#define FNV_PRIME 0x100000001b3ull

/* One allocation for many strings, since freeing 100,000 one by one misses the cache for each. */
#define SLAB_BYTES 4000u

struct pool_slab {
	struct pool_slab *older;
	size_t room; /* at the start of `bytes` */
	char bytes[];
};

static char *carve(struct pool *pool, size_t size)
{
	struct pool_slab *slab = pool->slab;

	if (!slab || slab->room < size) {
		size_t room = size > SLAB_BYTES ? size : SLAB_BYTES;

		slab = malloc(sizeof(*slab) + room);
		if (!slab)
			return NULL;
		slab->older = pool->slab;
		slab->room = room;
		pool->slab = slab;
	}
	slab->room -= size;
	return slab->bytes + slab->room;
}

static const char *add(struct pool *pool, const char *text, size_t length, bool removable)
{
	uint64_t key = FNV_BASIS;
	char *copy;

	length = strnlen(text, length);
	for (size_t i = 0; i < length; i++)
		key = (key ^ (uint8_t)text[i]) * FNV_PRIME;

	for (; (copy = map_get(&pool->by_hash, key)); key++)
		if (!strncmp(copy, text, length) && !copy[length])
			return copy;

	copy = removable ? map_make(&pool->by_hash, key, length + 1) : carve(pool, length + 1);
	if (!copy || (!removable && !map_put(&pool->by_hash, key, copy)))
		return NULL;
	copy[length] = '\0';
	return memcpy(copy, text, length);
}

const char *pool_add(struct pool *pool, const char *text, size_t length)
{
	return add(pool, text, length, false);
}

const char *pool_add_removable(struct pool *pool, const char *text, size_t length)
{
	return add(pool, text, length, true);
}

void pool_keep_only(struct pool *pool, const struct map *in_use)
{
	for (size_t i = 0; i < pool->by_hash.capacity;) {
		const struct map_cell *cell = &pool->by_hash.cells[i];

		/* A removal may pull another string into this cell. */
		if (cell->value && !map_get(in_use, (uintptr_t)cell->value))
			free(map_remove(&pool->by_hash, cell->key));
		else
			i++;
	}
}

void pool_free(struct pool *pool)
{
	map_free(&pool->by_hash, pool->slab ? NULL : free);
	while (pool->slab) {
		struct pool_slab *older = pool->slab->older;

		free(pool->slab);
		pool->slab = older;
	}
}
