/* The two ways into a running Linux kernel. */
#ifndef READER_SOURCE_LINUX_LINUX_H
#define READER_SOURCE_LINUX_LINUX_H

#include "reader/source/source.h"

/* `linux:`: a capture by the BPF program, which lasts as long as the source. */
extern const struct source_type linux_source;

/* Whether `fd` is the module's device, under whatever name. */
bool module_device_is(int fd);

/* The source for the module's buffer. The caller keeps `fd`, which is open as the request asks. */
int module_source_open(const struct source_request *request, int fd, struct source **source,
		       struct tb_error *error);

#endif
