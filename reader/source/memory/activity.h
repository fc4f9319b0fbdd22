/* Telling a file that is being written from a dump, and keeping track of its writers. */
#ifndef READER_SOURCE_MEMORY_ACTIVITY_H
#define READER_SOURCE_MEMORY_ACTIVITY_H

#include <stdbool.h>
#include <sys/types.h>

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
void file_find_tracer(int fd, pid_t *pid);

/* Whether it is a process's buffer whose last writer has neither exited nor closed it. */
bool file_was_left_open(int fd);

/* False for a zombie, and for pid 0. */
bool process_runs(pid_t pid);

/* Until `fd` is closed, a process that starts tracing writes on in this file, and makes no new one.
 */
void file_announce_follower(int fd);

/* Whether `path` now names another file than `fd`. */
bool file_was_replaced(int fd, const char *path);

#endif
