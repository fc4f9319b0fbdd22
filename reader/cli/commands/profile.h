/* The views of `tbuf profile`. */
#ifndef READER_CLI_COMMANDS_PROFILE_H
#define READER_CLI_COMMANDS_PROFILE_H

#include "reader/analysis/calls/profile.h"
#include "reader/cli/command.h"

/* Those whose rows are for one thread each begin with these, which show only with --by-thread. */
enum {
	PROFILE_THREAD,
	PROFILE_THREAD_NAME,
	PROFILE_OWN_COLUMNS,
};

#define PROFILE_THREAD_COLUMNS                                                                 \
	[PROFILE_THREAD] = { "thread", COLUMN_ID, COLUMN_UNLISTED }, [PROFILE_THREAD_NAME] = { \
		"name", COLUMN_TEXT, COLUMN_UNLISTED                                           \
	}

struct profile_view {
	const struct column *columns;
	size_t column_count;
	const char *sort; /* unless --sort says otherwise; NULL if its order is fixed */
	/* Adds the rows of a finished profile to cli->table. Returns a status. */
	int (*show)(struct cli *cli, struct tb_profile *profile);
};

#define FUNCTION_COLUMN_COUNT 22
#define PROFILE_MAX_UNFINISHED (FUNCTION_COLUMN_COUNT - 1)

extern const struct column function_columns[FUNCTION_COLUMN_COUNT];
extern const struct profile_view functions_view;
extern const struct profile_view callers_view;
extern const struct profile_view tree_view;
extern const struct profile_view frames_view;

#endif
