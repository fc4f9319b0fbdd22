/* What every command says after its result: what was lost, and which options chose nothing. */
#ifndef READER_CLI_CAVEATS_H
#define READER_CLI_CAVEATS_H

#include "reader/cli/command.h"

/* Has cli->loss counted while cli->trace is processed. */
int loss_watch(struct cli *cli);

/* Below a table for people. Any other output must stay parseable, so then it is a warning. */
void loss_tell(struct cli *cli);

/* `stopped_early`: the rest of the trace, which was not read, might have matched. */
void warn_of_unmatched(struct cli *cli, bool stopped_early);

#endif
