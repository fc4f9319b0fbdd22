/* A buffer in /dev/mem, a UIO device, or any file that stands for a device's memory. */
#ifndef READER_SOURCE_MEMORY_DEVICE_H
#define READER_SOURCE_MEMORY_DEVICE_H

#include "reader/source/source.h"

/* Opens `path` itself, and takes no input. */
int device_open(const struct source_request *request, const char *path, struct source **source,
		struct tb_error *error);

#endif
