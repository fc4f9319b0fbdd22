/* The locks by which tracers, recorders and readers of one file know of each other. */
#ifndef READER_OS_LOCKS_H
#define READER_OS_LOCKS_H

#include <stdbool.h>
#include <stdint.h>

/* Tells readers that more is to come, until `fd` is closed or the process dies. */
void file_announce_recorder(int fd);

/* Whether a recorder holds the file: its lock is exclusive. */
bool file_has_recorder(int fd);

/* Whether a recorder does, or a process that traces into it: their locks are shared. */
bool file_has_tracer(int fd);

/*
 * Whether any process has it open or mapped for writing, as an emulator has its RAM. `fd` is
 * read-only. False where the system will not say, as of another user's file.
 */
bool file_has_writer(int fd);

/* Gives the pid of a process that traces into the file. Leaves `*pid` alone if none is known. */
void file_find_tracer(int fd, int *pid);

/* Whether it is a process's buffer whose last writer has neither exited nor closed it. */
bool file_was_left_open(int fd);

/* False for a zombie, and for pid 0. */
bool process_runs(int pid);

/* Until `fd` is closed, a process that starts tracing reuses this file, and does not replace it. */
void file_announce_follower(int fd);

/* Whether `path` now names another file than `fd`. */
bool file_was_replaced(int fd, const char *path);

/* Waits for an exclusive lock on some bytes, or releases it. */
void file_lock_range(int fd, uint64_t offset, uint32_t size, bool locked);

#endif
