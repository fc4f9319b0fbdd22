/* What `web` and `report` share: the recording that the page's questions are answered from. */
#ifndef READER_CLI_COMMANDS_PAGE_PAGE_H
#define READER_CLI_COMMANDS_PAGE_PAGE_H

#include "reader/cli/command.h"
#include "reader/web/question.h"

/* Starts zeroed. */
struct snapshot {
	struct page_subject subject;
	bool is_open;
	bool in_place; /* the source is that recording; else it is still to be copied into it */
	ARRAY(char *) words;
	ARRAY(struct page_table) tables;
};

/* Opens the source, which is not written to. One that is a recording is read `in_place` if it may.
 */
int snapshot_open(struct snapshot *snapshot, struct cli *cli, bool may_be_in_place);
void snapshot_close(struct snapshot *snapshot);

/* The commands that only the page gives, ended by NULL. */
extern const struct command *const page_commands[];

#endif
