/* tbuf threads --every, on a trace that is not followed. */
#ifndef READER_CLI_COMMANDS_TABLES_LOAD_H
#define READER_CLI_COMMANDS_TABLES_LOAD_H

#include "reader/cli/command.h"

int load_run(struct cli *cli);

#endif
