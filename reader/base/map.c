/* A hash table with linear probing, at most half full. */
#include "reader/base/map.h"

#include <stdlib.h>

#define FIRST_CAPACITY 16

/* A collision costs a mispredicted branch, which in a small table is most of a search. */
#define SPARSE_CAPACITY 2048

static bool is_crowded(const struct map *map)
{
	bool sparse = map->hot && map->capacity < SPARSE_CAPACITY;

	return map->count * (sparse ? SPARSENESS : 2) >= map->capacity;
}

static bool grow(struct map *map)
{
	struct map grown = { .capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY,
			     .count = map->count,
			     .hot = map->hot };

	grown.cells = calloc(grown.capacity, sizeof(*grown.cells));
	if (!grown.cells)
		return false;

	for (size_t i = 0; i < map->capacity; i++)
		if (map->cells[i].value)
			*map_find(&grown, map->cells[i].key) = map->cells[i];
	free(map->cells);
	*map = grown;
	return true;
}

bool map_make_room(struct map *map)
{
	return !is_crowded(map) || grow(map);
}

bool map_put(struct map *map, uint64_t key, void *value)
{
	struct map_cell *cell = map_claim(map, key);

	if (cell)
		cell->value = value;
	return cell;
}

void *map_make(struct map *map, uint64_t key, size_t size)
{
	void *value = calloc(1, size);

	if (value && map_put(map, key, value))
		return value;
	free(value);
	return NULL;
}

void map_vacate(struct map *map, struct map_cell *cell)
{
	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(cell - map->cells);

	/* Pull back each later cell whose search would now stop at the hole. */
	for (size_t at = (hole + 1) & mask; map->cells[at].value; at = (at + 1) & mask) {
		if (((at - map_home(map, map->cells[at].key)) & mask) >= ((at - hole) & mask)) {
			map->cells[hole] = map->cells[at];
			hole = at;
		}
	}
	map->cells[hole].value = NULL;
	map->count--;
}

void *map_remove(struct map *map, uint64_t key)
{
	void *value = map_get(map, key);

	if (value)
		map_vacate(map, map_find(map, key));
	return value;
}

void *map_next(const struct map *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		void *value = map->cells[(*cursor)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void map_free(struct map *map, void (*release)(void *value))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->cells[i].value)
			release(map->cells[i].value);
	free(map->cells);
	*map = (struct map){ 0 };
}
