/* Growing arrays. */
#ifndef READER_BASE_ARRAY_H
#define READER_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Starts zeroed. Free `items` when done. */
#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Makes room for `wanted` items; the new room is zeroed. False if memory ran out. */
#define array_reserve(array, wanted)      \
	((wanted) <= (array)->capacity || \
	 array_grow(&(array)->items, &(array)->capacity, wanted, ITEM_SIZE(array)))

/* Adds an item and gives a pointer to it, or NULL if memory ran out. Older pointers go stale. */
#define array_push(array) \
	(array_reserve(array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

/* The item at `index`, lengthening the array with zeroed items if need be. NULL as above. */
#define array_at(array, index)                                                    \
	((index) < (array)->count ? &(array)->items[index]                        \
	 : array_reserve(array, (size_t)(index) + 1)                              \
		 ? ((array)->count = (size_t)(index) + 1, &(array)->items[index]) \
		 : NULL)

#define ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#endif
