/* Growing arrays. */
#include "reader/base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t room = *capacity * 2 > wanted ? *capacity * 2 : wanted;
	char *grown;

	if (room > SIZE_MAX / 2 / item_size)
		return false;

	/* `items` is the address of a pointer of any type. */
	memcpy(&grown, items, sizeof(grown));
	grown = realloc(grown, room * item_size);
	if (!grown)
		return false;

	memset(grown + *capacity * item_size, 0, (room - *capacity) * item_size);
	memcpy(items, &grown, sizeof(grown));
	*capacity = room;
	return true;
}
