/*
 * Numbers as compact bytes: seven bits a byte, lowest first, with the top bit set if more follow.
 */
#ifndef READER_BASE_BYTES_H
#define READER_BASE_BYTES_H

#include <stdint.h>

#include "reader/base/array.h"

/* Starts zeroed. Once memory has run out, `failed` is set and the bytes mean nothing. */
struct byte_sink {
	ARRAY(uint8_t) bytes;
	bool failed;
};

void bytes_put(struct byte_sink *sink, const void *bytes, size_t size);
void bytes_put_number(struct byte_sink *sink, uint64_t number);

/* `number` less `base`, in few bytes if they are close, whichever is the greater. */
static inline void bytes_put_step(struct byte_sink *sink, uint64_t number, uint64_t base)
{
	uint64_t step = number - base;

	bytes_put_number(sink, step << 1 ^ -(step >> 63));
}

/* Untrusted bytes. Reading past their end gives 0 and sets `failed`. */
struct byte_source {
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

static inline uint64_t bytes_get_number(struct byte_source *source)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; shift < 64 && source->at < source->end; shift += 7) {
		uint8_t byte = *source->at++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	source->failed = true;
	return 0;
}

static inline uint64_t bytes_get_step(struct byte_source *source, uint64_t base)
{
	uint64_t step = bytes_get_number(source);

	return base + (step >> 1 ^ -(step & 1));
}

/* All that has been put. */
static inline struct byte_source bytes_of(const struct byte_sink *sink)
{
	const uint8_t *bytes = sink->bytes.items;

	return (struct byte_source){ bytes, bytes ? bytes + sink->bytes.count : NULL,
				     sink->failed };
}

/* The next `size` bytes, as a source of their own. Both fail if there are fewer. */
struct byte_source bytes_get_part(struct byte_source *source, uint64_t size);

#endif
