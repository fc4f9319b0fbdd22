/* What an earlier run left in a file that a command is about to fill, so as not to record that. */
#ifndef READER_CLI_LEFTOVER_H
#define READER_CLI_LEFTOVER_H

#include <sys/stat.h>

#include "reader/cli/command.h"

struct leftover {
	const char *path; /* NULL if there was none, or it has gone */
	struct stat file;
	struct tb_trace *trace;
	uint32_t boot;
	uint64_t written; /* a buffer's slots, over all rings */
};

/* Looks at call->source, which is not open yet, before the command starts. */
void leftover_note(struct leftover *leftover, struct call *call);

/* Whether it is still as it was. Once false, it stays so. */
bool leftover_remains(struct leftover *leftover);

void leftover_forget(struct leftover *leftover);

#endif
