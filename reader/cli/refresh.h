/* Showing a table of sums again and again under --follow, as top does. */
#ifndef READER_CLI_REFRESH_H
#define READER_CLI_REFRESH_H

#include "reader/cli/command.h"

/* Starts zeroed, apart from the first three members. */
struct refresher {
	struct cli *cli;
	int (*show)(void *user, bool live); /* `live`: more is to be read */
	void *user;

	uint64_t every_ns;
	uint64_t due_ns;
	uint32_t entries;
	int status;
};

/* Takes --every. */
int refresher_read_options(struct refresher *refresher);

/* For a trace that is followed. */
int refresher_attach(struct refresher *refresher);

/* After processing, followed or not: shows the table for the last time. */
int refresher_finish(struct refresher *refresher);

#endif
