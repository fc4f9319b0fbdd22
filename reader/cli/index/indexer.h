/* `tbuf --ask index`, which only a recorder gives. */
#ifndef READER_CLI_INDEX_INDEXER_H
#define READER_CLI_INDEX_INDEXER_H

#include "reader/cli/command.h"

extern const struct command index_command;

#endif
