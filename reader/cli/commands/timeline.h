/* What `timeline` shares with the web page's lanes. */
#ifndef READER_CLI_COMMANDS_TIMELINE_H
#define READER_CLI_COMMANDS_TIMELINE_H

#include "reader/analysis/timeline/store.h"
#include "reader/cli/command.h"

/* Opens the trace and reads its selected times. Free `*store` whether or not this fails. */
int cli_read_timeline(struct cli *cli, bool detailed, struct timeline_store **store);

#endif
