/* Keeping a command's memory flat under --follow. */
#ifndef READER_CLI_FORGET_H
#define READER_CLI_FORGET_H

#include "reader/cli/command.h"

/* With --follow, lets the open trace forget exited threads. */
void cli_forget_threads(struct cli *cli, struct thread_holders holders);

#endif
