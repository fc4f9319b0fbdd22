/* Passes progress to the command line, which alone may print. */
#include "reader/base/progress.h"

static const struct progress_watcher *watching;

void progress_watch(const struct progress_watcher *watcher)
{
	watching = watcher;
}

void progress_report(enum progress_stage stage, uint64_t done, uint64_t total)
{
	if (watching)
		watching->report(stage, done, total);
}

void progress_before_output(int fd, char last)
{
	if (watching)
		watching->output(fd, last);
}
