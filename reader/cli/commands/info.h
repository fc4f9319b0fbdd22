/* A section of `tbuf info`. A new one is a file, and a line in the table in info.c. */
#ifndef READER_CLI_COMMANDS_INFO_H
#define READER_CLI_COMMANDS_INFO_H

#include "reader/cli/command.h"
#include "reader/table/facts.h"

struct info_section {
	size_t state_size; /* the zeroed bytes that the functions get as `state` */
	/* Optional: registers consumers, before the trace is processed. Returns a status. */
	int (*prepare)(struct cli *cli, void *state);
	void (*report)(struct cli *cli, void *state, struct facts *facts);
	/* Optional: frees what the state points to. */
	void (*release)(void *state);
};

extern const struct info_section buffer_section;
extern const struct info_section coverage_section;
extern const struct info_section crash_section;

#endif
