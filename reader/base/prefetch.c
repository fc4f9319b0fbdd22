/* In a file of its own, since GCC drops a loop or an inline function that only prefetches. */
#include "reader/base/prefetch.h"

#define CACHE_LINE_BYTES 64u

void prefetch_bytes(const void *bytes, size_t size)
{
	const char *first = bytes;

	if (!first || !size)
		return;
	for (size_t at = 0; at < size; at += CACHE_LINE_BYTES)
		__builtin_prefetch(first + at);
	__builtin_prefetch(first + size - 1);
}
