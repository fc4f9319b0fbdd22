/* Temporary files, for what would otherwise grow in memory. */
#ifndef READER_OS_SCRATCH_H
#define READER_OS_SCRATCH_H

#include "reader/os/file.h"

/* Makes a nameless file in $TMPDIR or /tmp. Returns its descriptor, or a status. */
int scratch_open(struct tb_error *error);

#endif
