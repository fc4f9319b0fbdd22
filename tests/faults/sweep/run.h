/* One run of the program under test, in a child process. */
#ifndef RUN_H
#define RUN_H

#include "files.h"
#include "inject.h"

/* Every run finds this folder as the sweep did. It is also TMPDIR. */
#define RESULTS "results"

#define STATUS_TROUBLE 2
#define STATUS_INCONCLUSIVE 3

struct sweep {
	struct stage stage;
	char **arguments;
	const char *piped;  /* the file that comes through a pipe as standard input */
	const char *viewer; /* a command whose output stands for results that differ between runs */
	bool keeps_part;    /* a run that fails may have changed the results */
	bool rows_are_facts; /* whatever happens, no line is printed that a clean run lacks */
	bool is_subtle;	     /* one word is scribbled on, which may pass for a true one */
	struct bytes results;
	struct bytes victim;
};

struct outcome {
	int status; /* as from wait() */
	struct tally tally;
	struct bytes output;
	struct bytes messages;
	struct bytes results;
};

struct outcome run(const struct sweep *sweep, const struct fault *fault);
void outcome_free(struct outcome *outcome);

/* What is wrong with `outcome`, or NULL. */
const char *verdict(const struct sweep *sweep, enum fault_kind kind, const struct outcome *clean,
		    const struct outcome *outcome);

#endif
