/* Writing compact bytes, and cutting parts out of them. */
#include "reader/base/bytes.h"

#include <string.h>

#define MOST_NUMBER_BYTES 10

static bool has_room(struct byte_sink *sink, size_t size)
{
	if (!array_reserve(&sink->bytes, sink->bytes.count + size))
		sink->failed = true;
	return !sink->failed;
}

void bytes_put(struct byte_sink *sink, const void *bytes, size_t size)
{
	if (!size || !has_room(sink, size))
		return;
	memcpy(sink->bytes.items + sink->bytes.count, bytes, size);
	sink->bytes.count += size;
}

void bytes_put_number(struct byte_sink *sink, uint64_t number)
{
	uint8_t *at;

	if (!has_room(sink, MOST_NUMBER_BYTES))
		return;

	at = sink->bytes.items + sink->bytes.count;
	for (; number >= 0x80; number >>= 7)
		*at++ = (uint8_t)(number | 0x80);
	*at++ = (uint8_t)number;
	sink->bytes.count = (size_t)(at - sink->bytes.items);
}

struct byte_source bytes_get_part(struct byte_source *source, uint64_t size)
{
	const uint8_t *start = source->at;

	if (size > (size_t)(source->end - start))
		source->failed = true;
	else
		source->at += size;
	return (struct byte_source){ start, source->at, source->failed };
}
