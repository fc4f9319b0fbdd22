/* Signal masks and handlers. */
#include "reader/os/signals.h"

#include <signal.h>

#include "reader/base/array.h"

_Static_assert(sizeof(sigset_t) <= sizeof(struct signal_mask), "the mask fits");

static const int ending_signals[] = { SIGINT,  SIGTERM, SIGHUP,	 SIGQUIT, SIGPIPE, SIGTSTP,
				      SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };

static bool (*interrupt_handler)(enum interrupt interrupt);

void signals_block_all(struct signal_mask *former)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, (sigset_t *)former);
}

void signals_block_ending(struct signal_mask *former)
{
	sigset_t ending;

	sigemptyset(&ending);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		sigaddset(&ending, ending_signals[i]);
	pthread_sigmask(SIG_BLOCK, &ending, (sigset_t *)former);
}

bool signals_ending_is_pending(const struct signal_mask *former)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		if (sigismember(&pending, ending_signals[i]) &&
		    !sigismember((const sigset_t *)former, ending_signals[i]))
			return true;
	return false;
}

void signals_restore(const struct signal_mask *former)
{
	pthread_sigmask(SIG_SETMASK, (const sigset_t *)former, NULL);
}

static void on_interrupt(int number)
{
	if (interrupt_handler(number == SIGINT	  ? INTERRUPT_KEYBOARD
			      : number == SIGTERM ? INTERRUPT_TERMINATE
						  : INTERRUPT_HANGUP))
		return;
	signal(number, SIG_DFL);
	raise(number);
}

/* With this handler the write fails with an error. Unlike SIG_IGN, a child does not inherit it. */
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

void signals_catch_interrupts(bool (*handler)(enum interrupt interrupt))
{
	struct sigaction hangup;

	interrupt_handler = handler;
	handle(SIGPIPE, on_failed_write);
	handle(SIGXFSZ, on_failed_write);
	handle(SIGINT, on_interrupt);
	handle(SIGTERM, on_interrupt);
	/* Under nohup, a hangup stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		handle(SIGHUP, on_interrupt);
}
