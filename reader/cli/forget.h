/* Keeping a command that lists rows flat under --follow. */
#ifndef READER_CLI_FORGET_H
#define READER_CLI_FORGET_H

#include "reader/cli/command.h"
#include "reader/model/labels.h"

/* With --follow, lets the open trace forget exited threads. `labels` is emptied when it does. */
void cli_forget_threads(struct call *call, struct labels *labels);

#endif
