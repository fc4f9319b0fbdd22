/* The list of commands. */
#include "reader/cli/commands.h"

/* In the order of the help. NAME stands for the `const struct command NAME_command`. */
/* clang-format off */
#define EACH_COMMAND(GROUP, X) \
	GROUP("show what happened") \
	X(info) \
	X(list) \
	X(switches) \
	X(ready) \
	X(branches) \
	X(timeline) \
	X(view) \
	X(web) \
	X(report) \
	GROUP("sum it up") \
	X(threads) \
	X(jobs) \
	X(locks) \
	X(spans) \
	X(queues) \
	X(values) \
	X(memory) \
	X(syscalls) \
	X(ipc) \
	X(profile) \
	GROUP("find and explain faults") \
	X(check) \
	X(why) \
	X(diff) \
	GROUP("record, control and convert") \
	X(record) \
	X(ctl) \
	X(hide) \
	X(unhide) \
	X(export) \
	/* the end */
/* clang-format on */

#define NOTHING(purpose)
#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,
#define GROUP_LINE(purpose) { purpose, NULL },
#define COMMAND_LINE(name) { NULL, &name##_command },

EACH_COMMAND(NOTHING, DECLARE)

const struct command *const commands[] = { EACH_COMMAND(NOTHING, ADDRESS) NULL };

const struct overview_line overview_lines[] = { EACH_COMMAND(GROUP_LINE, COMMAND_LINE){ 0 } };
