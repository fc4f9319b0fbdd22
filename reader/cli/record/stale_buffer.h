/* What an earlier run left in a file that a command is about to fill, so as not to record that. */
#ifndef READER_CLI_RECORD_STALE_BUFFER_H
#define READER_CLI_RECORD_STALE_BUFFER_H

#include "reader/cli/command.h"
#include "reader/os/file.h"

struct stale_buffer {
	const char *path; /* NULL if there was none, or it has gone */
	struct file_info file;
	struct tb_trace *trace;
	uint32_t boot;
	uint64_t written; /* a buffer's slots, over all rings */
};

/* Looks at cli->source, which is not open yet, before the command starts. */
void stale_buffer_note(struct stale_buffer *stale_buffer, struct cli *cli);

/* Whether it is still as it was. Once false, it stays so. */
bool stale_buffer_remains(struct stale_buffer *stale_buffer);

void stale_buffer_forget(struct stale_buffer *stale_buffer);

#endif
