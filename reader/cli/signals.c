/* What signals do to a command. */
#include "reader/cli/signals.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "reader/cli/command.h"
#include "reader/cli/progress_bar.h"
#include "reader/os/file.h"
#include "reader/os/signals.h"

static struct tb_trace *volatile stoppable;
static const struct folder *volatile unfinished;
static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t deferred;
static volatile sig_atomic_t awaits_producer;
static volatile sig_atomic_t may_hurry;
static volatile sig_atomic_t hurried;
static volatile sig_atomic_t has_file;
static char file[PATH_MAX];

void signals_discard_output(void)
{
	if (has_file)
		path_remove(file);
	if (unfinished)
		folder_discard(unfinished);
}

static bool on_interrupt(enum interrupt interrupt)
{
	struct tb_trace *trace = stoppable;

	if (interrupt == INTERRUPT_KEYBOARD && awaits_producer) {
		awaits_producer = 0;
		return true;
	}

	/* A hangup may come twice, from the terminal and from the shell. */
	if (interrupt == INTERRUPT_HANGUP ? deferred : (trace || deferred) && !interrupted) {
		interrupted = 1;
		if (trace)
			tb_trace_stop(trace);
		return true;
	}

	if (deferred && may_hurry && !hurried) {
		hurried = 1;
		return true;
	}

	progress_bar_erase();
	signals_discard_output();
	return false;
}

void signals_start(void)
{
	signals_catch_interrupts(on_interrupt);
}

void signals_stop_trace(struct tb_trace *trace)
{
	stoppable = trace;
}

void signals_defer(void)
{
	deferred = 1;
}

void signals_allow_hurrying(void)
{
	may_hurry = 1;
}

bool signals_hurried(void)
{
	return hurried;
}

void signals_await_producer(bool await)
{
	awaits_producer = await;
}

void signals_remove_file(const char *path)
{
	has_file = 0;
	if (path)
		has_file = snprintf(file, sizeof(file), "%s", path) < (int)sizeof(file);
}

void signals_remove_folder(const struct folder *folder)
{
	unfinished = folder;
}

bool cli_interrupted(void)
{
	return interrupted;
}
