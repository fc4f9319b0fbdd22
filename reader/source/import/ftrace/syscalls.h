/* System calls in ftrace text: the two events for all numbers, and the pair for each name. */
#ifndef READER_SOURCE_IMPORT_FTRACE_SYSCALLS_H
#define READER_SOURCE_IMPORT_FTRACE_SYSCALLS_H

#include "reader/event/meta.h"
#include "reader/source/import/ftrace/line.h"

#define SYSCALL_MAX_ARGUMENTS 6u

struct syscall_line {
	bool is_exit;
	bool damaged;
	struct field name; /* empty for the events that give a number */
	uint64_t number;
	int64_t result;
	uint64_t arguments[SYSCALL_MAX_ARGUMENTS];
	uint32_t argument_count;
};

/* False for an event that is no system call's. */
bool syscall_parse(const struct ftrace_line *line, struct syscall_line *call);

/* Starts zeroed. */
struct syscall_survey {
	bool has_numbered[2]; /* by is_exit */
	bool has_named;
	const char *architecture; /* NULL until the trace shows it */

	/* The last call that may show the architecture, while it is open. */
	const struct telling_call *telling;
	uint64_t pid;
};

void syscall_learn(struct syscall_survey *survey, const struct ftrace_line *line);

/*
 * Names the numbers, by the setting "arch" or else by what the survey has shown. Notes if calls may
 * be missing.
 */
int syscall_name_numbers(const struct syscall_survey *survey, struct meta *meta,
			 struct tb_error *error);

#endif
