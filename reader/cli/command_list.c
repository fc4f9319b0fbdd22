/* The list of commands. */
#include "reader/cli/commands.h"

/* In the order of the help. NAME stands for the `const struct command NAME_command`. */
/* clang-format off */
#define EACH_COMMAND(X) \
	X(info) \
	X(list) \
	X(switches) \
	X(ready) \
	X(threads) \
	X(why) \
	X(check) \
	X(profile) \
	X(branches) \
	X(timeline) \
	X(view) \
	X(web) \
	X(report) \
	X(record) \
	X(ctl) \
	X(hide) \
	X(unhide) \
	X(export) \
	/* the end */
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

EACH_COMMAND(DECLARE)

const struct command *const commands[] = { EACH_COMMAND(ADDRESS) NULL };
