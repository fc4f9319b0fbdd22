/* The terminal's size and modes, and the signal handler that restores them. */
#include "reader/os/terminal.h"

#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "reader/base/array.h"

/* Not SIGBUS, which belongs to the guard of mappings. */
static const int fatal_signals[] = { SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
				     SIGSEGV, SIGABRT, SIGFPE, SIGILL };

static volatile sig_atomic_t interrupted;
static struct termios saved_modes;
static const char *reset_sequence;
static struct sigaction former[COUNT_OF(fatal_signals)];

struct terminal_size terminal_size(int fd)
{
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size))
		return (struct terminal_size){ 0 };
	return (struct terminal_size){ size.ws_row, size.ws_col };
}

bool terminal_is_anothers(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return foreground > 0 && foreground != getpgrp();
}

FILE *terminal_open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
}

void terminal_save(void)
{
	tcgetattr(STDOUT_FILENO, &saved_modes);
}

static void on_signal(int number)
{
	if (!interrupted && (number == SIGINT || number == SIGTERM || number == SIGHUP)) {
		interrupted = 1;
		return;
	}
	if (write(STDOUT_FILENO, reset_sequence, strlen(reset_sequence)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &saved_modes);
	terminal_unguard();
	raise(number);
}

void terminal_guard(const char *reset)
{
	struct sigaction action = { .sa_handler = on_signal };

	reset_sequence = reset;
	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, &former[i]);
}

void terminal_unguard(void)
{
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &former[i], NULL);
}

bool terminal_was_interrupted(void)
{
	return interrupted;
}
