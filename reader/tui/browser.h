/* A trace browser in the terminal. */
#ifndef READER_TUI_BROWSER_H
#define READER_TUI_BROWSER_H

#include "reader/table/table.h"

enum tab_id {
	TAB_ENTRIES,
	TAB_SWITCHES,
	TAB_READY,
	TAB_THREADS,
	TAB_PROFILE,
	TAB_TIMELINE,
	TABS,
};

extern const char *const tab_names[TABS];

/* The rows of a tab that sums the trace up. */
struct summary {
	const struct column *columns;
	size_t column_count;
	const char *sort;
	const char *const *shown; /* the names of the columns on the screen, ended by NULL */
	const char *key; /* the column that holds the cursor's thread id, or its function's name */
	/* Adds the rows so far. `ended`: the trace is read. An error's message is shown instead. */
	int (*fill)(void *user, struct table *table, bool ended, struct tb_error *error);
	void *user;
};

struct browser_options {
	const char *title;
	enum tab_id tab;
	struct moment at;
	const char *where; /* the entries' filter, or NULL */
	bool all;
	bool follow;
	bool write; /* hiding marks the source too */
	bool colour;
	struct summary threads;
	struct summary profile;
};

/* Processes the trace, showing it meanwhile, and returns a status when the user leaves. */
int browse(struct tb_trace *trace, const struct browser_options *options, struct tb_error *error);

#endif
