/* What signals do to a command. */
#include "reader/cli/signals.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "reader/cli/command.h"

static struct tb_trace *volatile stoppable;
static const struct folder *volatile unfinished;
static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t deferred;
static volatile sig_atomic_t awaits_producer;
static volatile sig_atomic_t has_file;
static char file[PATH_MAX];

void signals_discard_output(void)
{
	if (has_file)
		unlink(file);
	if (unfinished)
		folder_discard(unfinished);
}

static void on_interrupt(int number)
{
	struct tb_trace *trace = stoppable;

	if (number == SIGINT && awaits_producer) {
		awaits_producer = 0;
		return;
	}

	/* A hangup may come twice, from the terminal and from the shell. */
	if (number == SIGHUP ? deferred : (trace || deferred) && !interrupted) {
		interrupted = 1;
		if (trace)
			tb_trace_stop(trace);
		return;
	}

	signals_discard_output();
	signal(number, SIG_DFL);
	raise(number);
}

/* The write then fails, and says why. Unlike SIG_IGN, a handler does not pass to a child. */
static void on_failed_write(int number)
{
	(void)number;
}

/* No SA_RESTART: a read that waits for a quiet source must return. */
static void handle(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler };

	sigemptyset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

void signals_start(void)
{
	struct sigaction hangup;

	handle(SIGPIPE, on_failed_write);
	handle(SIGXFSZ, on_failed_write);
	handle(SIGINT, on_interrupt);
	handle(SIGTERM, on_interrupt);
	/* nohup means it. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		handle(SIGHUP, on_interrupt);
}

void signals_stop_trace(struct tb_trace *trace)
{
	stoppable = trace;
}

void signals_defer(void)
{
	deferred = 1;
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
