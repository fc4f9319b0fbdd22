/* Whether this process, on this kernel, may run the BPF program. */
#ifndef READER_SOURCE_LINUX_SUPPORT_H
#define READER_SOURCE_LINUX_SUPPORT_H

#include "reader/base/error.h"

/* Loads nothing. The message begins with `path`, and names what is missing. */
int support_check(const char *path, struct tb_error *error);

#endif
