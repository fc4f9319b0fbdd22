/* Telling a file that is being written from a dump. */
#ifndef READER_SOURCE_ACTIVITY_H
#define READER_SOURCE_ACTIVITY_H

#include <stdbool.h>

/* Whether a recorder holds the file: its lock is exclusive. */
bool file_has_recorder(int fd);

/* Whether a recorder does, or a process that traces into it: their locks are shared. */
bool file_has_tracer(int fd);

/*
 * Whether any process has it open or mapped for writing, as an emulator has its RAM. `fd` is
 * read-only. False where the system will not say, as of another user's file.
 */
bool file_has_writer(int fd);

#endif
