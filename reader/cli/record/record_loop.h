/* Saving an open trace as the recording that -o names, until something ends it. */
#ifndef READER_CLI_RECORD_RECORD_LOOP_H
#define READER_CLI_RECORD_RECORD_LOOP_H

#include "reader/cli/command.h"
#include "reader/cli/record/program.h"

#define SOURCE_ENDED "the source ended"

#ifdef HAVE_ZSTD
#define RECORDER_COMPRESSES true
#else
#define RECORDER_COMPRESSES false
#endif

/* A recording for the program's own use. It prints nothing, and a follower sees each row soon. */
struct record_copy {
	int fd;
	/* If set, it says whether a hidden entry is copied, and may cut it short. */
	bool (*keeps_hidden)(struct record_copy *copy, struct tb_record *record);

	/* Afterwards. */
	uint64_t events;
	const char *ending;
};

struct record_plan {
	uint64_t duration_ns; /* 0: no limit */
	uint64_t size;	      /* likewise */
	uint64_t index_rows;  /* between checkpoints. 0: as is best */
	bool without_index;
	bool compress;
	bool plain_writes;
	bool live; /* it cannot be had again, so the file appears at once and is never dropped */
	bool following;		  /* a freeze ends it */
	bool ends_with_writer;	  /* it ends when the last process that traces into it has gone */
	bool commands_own;	  /* nothing wrote to the source before the command */
	struct program *program;  /* its end ends it. It is started here unless it has been */
	struct record_copy *copy; /* if set, in place of -o */
};

/* cli->out is open. Shows progress, and ends with a summary. Returns a status. */
int capture(struct cli *cli, const struct record_plan *plan);

#endif
