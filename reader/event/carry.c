/* Saving and loading numbers, texts, arrays and maps. */
#include "reader/event/carry.h"

#include <stdlib.h>
#include <string.h>

#define MOST_MAP_CELLS (1u << 24)

/* Each is stored plus one, so that "unknown", which is all ones, takes a byte. */
uint64_t carry_number(struct carrier *carrier, uint64_t number)
{
	if (!carrier->loading) {
		bytes_put_number(&carrier->out, number + 1);
		return number;
	}
	number = bytes_get_number(&carrier->in) - 1;
	return carrier->in.failed ? 0 : number;
}

uint64_t carry_below(struct carrier *carrier, uint64_t number, uint64_t limit)
{
	number = carry_number(carrier, number);
	return carry_require(carrier, number < limit) || !carrier->loading ? number : 0;
}

/* The low bytes of a round number are zero, so they go last. */
double carry_double(struct carrier *carrier, double number)
{
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	bits = __builtin_bswap64(carry_number(carrier, __builtin_bswap64(bits)));
	memcpy(&number, &bits, sizeof(number));
	return number;
}

size_t carry_count(struct carrier *carrier, size_t count)
{
	return (size_t)carry_below(carrier, count, (uint64_t)(carrier->in.end - carrier->in.at));
}

const char *carry_text(struct carrier *carrier, const char *text)
{
	uint64_t length = carry_number(carrier, text ? strlen(text) : TB_UNKNOWN);
	struct byte_source bytes;

	if (length == TB_UNKNOWN || carry_failed(carrier))
		return carrier->loading ? NULL : text;
	if (!carrier->loading) {
		bytes_put(&carrier->out, text, (size_t)length);
		return text;
	}

	bytes = bytes_get_part(&carrier->in, length);
	return carry_require(carrier, !bytes.failed)
		       ? meta_text(carrier->meta, (const char *)bytes.at, (size_t)length)
		       : NULL;
}

static bool has_memory(struct carrier *carrier, bool has)
{
	carrier->meta->out_of_memory |= !has;
	return carry_require(carrier, has);
}

void *carry_object(struct carrier *carrier, void *object, size_t size)
{
	if (!object)
		object = calloc(1, size);
	has_memory(carrier, object);
	return object;
}

void carry_length(struct carrier *carrier, void *items, size_t *count, size_t *capacity,
		  size_t item_size)
{
	size_t length = carry_count(carrier, *count);
	char *bytes;

	if (length > *capacity &&
	    !has_memory(carrier, array_grow(items, capacity, length, item_size)))
		length = 0;
	memcpy(&bytes, items, sizeof(bytes));
	if (length < *count)
		memset(bytes + length * item_size, 0, (*count - length) * item_size);
	else if (length > *count)
		memset(bytes + *count * item_size, 0, (length - *count) * item_size);
	*count = length;
}

/* From an empty cell on, so that adding the keys in this order puts each where it was. */
static void save_cells(struct carrier *carrier, struct map *map,
		       void *(*carry)(struct carrier *, void *, uint64_t, void *), void *user)
{
	size_t empty = 0;

	while (empty < map->capacity && map->cells[empty].value)
		empty++;
	for (size_t i = 0; i < map->capacity; i++) {
		const struct map_cell *cell = &map->cells[(empty + i) & (map->capacity - 1)];

		if (cell->value)
			carry(carrier, user, carry_number(carrier, cell->key), cell->value);
	}
}

void carry_map(struct carrier *carrier, struct map *map,
	       void *(*carry)(struct carrier *carrier, void *user, uint64_t key, void *value),
	       void *user, void (*release)(void *value))
{
	size_t capacity = (size_t)carry_below(carrier, map->capacity, MOST_MAP_CELLS + 1);
	size_t count = carry_count(carrier, map->count);
	struct map old = *map;

	if (!carrier->loading) {
		save_cells(carrier, map, carry, user);
		return;
	}

	*map = (struct map){ .hot = old.hot };
	if (capacity && carry_require(carrier, !(capacity & (capacity - 1)) && capacity > 1))
		map->cells = carry_object(carrier, NULL, capacity * sizeof(*map->cells));
	map->capacity = map->cells ? capacity : 0;
	carry_require(carrier, count <= map->capacity / 2);

	while (map->count < count && !carry_failed(carrier)) {
		uint64_t key = carry_number(carrier, 0);
		void *value;

		if (!carry_require(carrier, !map_get(map, key)))
			break;
		value = carry(carrier, user, key, map_remove(&old, key));
		if (carry_require(carrier, value)) {
			*map_find(map, key) = (struct map_cell){ key, value };
			map->count++;
		}
	}
	map_free(&old, release);
}

void carry_gap(struct carrier *carrier, struct tb_gap *gap)
{
	CARRIES(struct tb_gap);
	CARRY(carrier, gap->time_ns, gap->from_ns, gap->until_ns, gap->count, gap->classes);
	CARRY_BELOW(carrier, gap->cause, TB_GAP_PAUSED + 1);
	gap->cpu = (uint32_t)carry_below(carrier, gap->cpu + 1u, TB_MAX_CPUS + 1) - 1;
}
