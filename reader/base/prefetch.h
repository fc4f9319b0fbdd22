/* Bringing memory into the cache before it is needed, so that the misses overlap. */
#ifndef READER_BASE_PREFETCH_H
#define READER_BASE_PREFETCH_H

#include <stddef.h>

/* It takes NULL. */
void prefetch_bytes(const void *bytes, size_t size);

#define prefetch_object(object) prefetch_bytes(object, sizeof(*(object)))

#endif
