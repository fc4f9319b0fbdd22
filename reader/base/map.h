/* A hash table from 64-bit keys to pointers that are not NULL. It starts zeroed. */
#ifndef READER_BASE_MAP_H
#define READER_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "reader/base/prefetch.h"

/* A hot map that is small has so many cells for each value. */
#define SPARSENESS 16

struct map_cell {
	uint64_t key;
	void *value; /* NULL: empty */
};

struct map {
	struct map_cell *cells;
	size_t capacity; /* 0, or a power of two */
	size_t count;
	bool hot; /* looked up for nearly every entry, so keep it sparse, at up to 32 KB */
};

/* Folds two values into a key. Different pairs can collide, so keep the pair in the value. */
static inline uint64_t map_mix(uint64_t a, uint64_t b)
{
	uint64_t mixed = (a ^ a >> 32) * 0x9e3779b97f4a7c15ull;

	return (mixed ^ mixed >> 29) + b;
}

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return (size_t)((key ^ key >> 32) * 0x9e3779b97f4a7c15ull >> 32) & (map->capacity - 1);
}

/* The cell that holds `key`, or the empty one where it would go. The map is not empty. */
static inline struct map_cell *map_find(const struct map *map, uint64_t key)
{
	size_t at = map_home(map, key);

	while (map->cells[at].value && map->cells[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->cells[at];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? map_find(map, key)->value : NULL;
}

/* Asks for the cell at which a search for `key` begins. */
static inline void map_prefetch(const struct map *map, uint64_t key)
{
	if (map->capacity)
		prefetch_object(&map->cells[map_home(map, key)]);
}

/* Makes room for one more. False if memory ran out. */
bool map_make_room(struct map *map);

/* The cell of `key`. If it has no value, the caller must give it one. NULL if memory ran out. */
static inline struct map_cell *map_claim(struct map *map, uint64_t key)
{
	struct map_cell *cell;

	if (map->count * SPARSENESS >= map->capacity && !map_make_room(map))
		return NULL;
	cell = map_find(map, key);
	map->count += !cell->value;
	cell->key = key;
	return cell;
}

/* Adds or replaces. False if memory ran out. */
bool map_put(struct map *map, uint64_t key, void *value);

/* Adds `size` zeroed bytes from calloc, under a key that is new. NULL if memory ran out. */
void *map_make(struct map *map, uint64_t key, size_t size);

static inline void *map_obtain(struct map *map, uint64_t key, size_t size)
{
	void *value = map_get(map, key);

	return value ? value : map_make(map, key, size);
}

/* Empties a cell that has a value. Others may move. */
void map_vacate(struct map *map, struct map_cell *cell);

/* Returns what was there, or NULL. */
void *map_remove(struct map *map, uint64_t key);

/* Steps through the values in no order: start with `*cursor` 0. NULL at the end. */
void *map_next(const struct map *map, size_t *cursor);

/* Empties the map, calling `release`, if given, on each value. */
void map_free(struct map *map, void (*release)(void *value));

#endif
