/* Each thread's process, learnt ahead: a thread is woken and switched in before it has a line. */
#ifndef READER_SOURCE_IMPORT_FTRACE_PROCESSES_H
#define READER_SOURCE_IMPORT_FTRACE_PROCESSES_H

#include "reader/event/meta.h"
#include "reader/source/import/ftrace/line.h"

/* Takes a line that has a TGID. `threads` starts zeroed. False if memory ran out. */
bool processes_learn(struct map *threads, const struct ftrace_line *line);

/* Puts them in the name table, as a kernel does for its older threads, and frees `threads`. */
void processes_finish(struct map *threads, struct meta *meta);

#endif
