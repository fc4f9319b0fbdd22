/* A pool of strings. Texts whose hashes collide take the next free key. */
#include "reader/base/pool.h"

#include <stdlib.h>
#include <string.h>

#define FNV_BASIS 0xcbf29ce484222325ull
#define FNV_PRIME 0x100000001b3ull

const char *pool_add(struct pool *pool, const char *text, size_t length)
{
	uint64_t key = FNV_BASIS;
	char *copy;

	length = strnlen(text, length);
	for (size_t i = 0; i < length; i++)
		key = (key ^ (uint8_t)text[i]) * FNV_PRIME;

	for (; (copy = map_get(&pool->by_hash, key)); key++)
		if (!strncmp(copy, text, length) && !copy[length])
			return copy;

	copy = map_obtain(&pool->by_hash, key, length + 1);
	if (copy)
		memcpy(copy, text, length);
	return copy;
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
	map_free(&pool->by_hash, free);
}
