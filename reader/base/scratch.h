/* Temporary files, for what would otherwise grow in memory, and whole reads and writes of files. */
#ifndef READER_BASE_SCRATCH_H
#define READER_BASE_SCRATCH_H

#include "reader/base/error.h"

/* Makes a nameless file in $TMPDIR or /tmp. Returns its descriptor, or a status. */
int scratch_open(struct tb_error *error);

/* These carry on after short transfers. False with errno set; EIO for a read that met the end. */
bool write_at(int fd, const void *bytes, size_t size, uint64_t offset);
bool read_at(int fd, void *bytes, size_t size, uint64_t offset);

#endif
