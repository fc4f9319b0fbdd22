/* The option --deadline THREAD=TIME. */
#ifndef READER_CLI_COMMANDS_TABLES_DEADLINES_H
#define READER_CLI_COMMANDS_TABLES_DEADLINES_H

#include "reader/cli/command.h"

struct given_deadline {
	struct selection threads;
	char *pattern;
	uint64_t ns;
};

/* Starts zeroed. */
struct given_deadlines {
	ARRAY(struct given_deadline) list;
};

int deadlines_read(struct cli *cli, struct given_deadlines *deadlines);

/* The least that matches the thread, or unknown. */
uint64_t deadlines_find(void *deadlines, const struct tb_thread *thread);

/* Of those that matched no thread. */
void deadlines_warn(const struct given_deadlines *deadlines);

void deadlines_free(struct given_deadlines *deadlines);

#endif
