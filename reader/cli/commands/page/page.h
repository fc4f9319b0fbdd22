/* What `web` and `report` share: the recording that the page's questions are answered from. */
#ifndef READER_CLI_COMMANDS_PAGE_PAGE_H
#define READER_CLI_COMMANDS_PAGE_PAGE_H

#include "reader/cli/command.h"
#include "reader/web/question.h"

/* So that a source with no end cannot fill the disk. */
#define MOST_LIVE_BYTES (8ull << 30)

/* Starts zeroed. */
struct snapshot {
	struct page_subject subject;
	bool is_open;
	bool is_live;  /* the source cannot be had again, and may have no end */
	bool in_place; /* the source is that recording; else it is still to be copied into it */
	ARRAY(char *) words;
	ARRAY(struct page_table) tables;
};

/* Opens the source, which is not written to. */
int snapshot_open(struct snapshot *snapshot, struct cli *cli);

/* Makes it one that is not `in_place`. */
int snapshot_use_copy(struct snapshot *snapshot, struct cli *cli);

void snapshot_close(struct snapshot *snapshot);

extern const struct command explain_command;

/* The commands that only the page gives, ended by NULL. */
extern const struct command *const page_commands[];

#endif
