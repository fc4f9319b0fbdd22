/*
 * The page's questions. Each is a command of tbuf, which a process of its own answers from one
 * recording. So the page shows what the command line shows, a slow answer holds up no other, and
 * the server keeps nothing of the trace in memory.
 *
 * An answer is the command's output, a form feed, its exit status, a line feed, and its messages.
 */
#ifndef READER_WEB_QUESTION_H
#define READER_WEB_QUESTION_H

#include "reader/os/writer.h"

/* In front of a command, it asks for the output that the page reads. */
#define QUESTION_WORD "--ask"

#define MOST_QUESTION_OPTIONS 24u
#define MOST_GROUPS 7u

/* A command that the page shows as a table. */
struct page_table {
	const char *name; /* NULL ends a list */
	const char *summary;
	bool has_each;
	bool has_histogram;
	const char *groups[MOST_GROUPS + 1]; /* what --by takes, the default first; ended by NULL */
};

/* What the page is about. It does not change while questions are asked. */
struct page_subject {
	const char *title; /* raw */
	int recording_fd;
	char *const *source_options; /* as words, ended by NULL */
	const struct page_table *tables;
};

struct question_option {
	const char *name;  /* NULL ends a list */
	const char *value; /* "" for one that takes none */
};

/*
 * Returns the descriptor of a temporary file with the answer, or a status. That is TB_E_USAGE for a
 * command or an option that the page has no use for: none that is allowed names a file or writes.
 * The answer is abandoned if `watched_fd`, unless that is -1, is closed at its other end.
 */
int question_ask(const struct page_subject *subject, const char *command,
		 const struct question_option *options, int watched_fd, struct tb_error *error);

/* Adds the members of a JSON object that tell the page of its subject, each followed by a comma. */
void subject_write(struct writer *out, const struct page_subject *subject);

#endif
