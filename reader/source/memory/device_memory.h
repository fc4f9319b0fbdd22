/* Memory on a bus that may fault on anything but an aligned word. */
#ifndef READER_SOURCE_MEMORY_DEVICE_MEMORY_H
#define READER_SOURCE_MEMORY_DEVICE_MEMORY_H

#include "reader/source/address_range.h"
#include "reader/source/memory.h"

struct device {
	const char *path;
	int fd;
	bool writable;
	uint64_t size; /* 0 if it does not say */
	/* A UIO device's map can only be mapped from its start, and this offset chooses which. */
	bool is_uio;
	uint64_t map_offset;
};

/* Maps as much of `span` as the device has. The caller keeps the descriptor. */
int device_map(const struct device *device, struct address_range span, struct memory **memory,
	       struct tb_error *error);

#endif
