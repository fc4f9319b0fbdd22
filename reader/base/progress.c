/* Passes progress to the command line, which alone may print. */
#include "reader/base/progress.h"

#include <stdatomic.h>
#include <stddef.h>

static const struct progress_watcher *watching;

/* The `this_thread` of the one whose reports count; or NULL. */
static const char *_Atomic reporter;
static _Thread_local char this_thread;

void progress_watch(const struct progress_watcher *watcher)
{
	watching = watcher;
	reporter = &this_thread;
}

void progress_report(enum progress_stage stage, uint64_t done, uint64_t total)
{
	const char *current = NULL;

	if (watching && (atomic_compare_exchange_strong(&reporter, &current, &this_thread) ||
			 current == &this_thread))
		watching->report(stage, done, total);
}

void progress_yield(void)
{
	if (reporter == &this_thread)
		reporter = NULL;
}

void progress_before_output(int fd, char last)
{
	if (watching)
		watching->output(fd, last);
}
