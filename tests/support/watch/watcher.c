/*
 * Stands in for tbuf on the PATH of a shell test. It runs the program $WATCHED, ends as that did,
 * and appends a line to the file $FAULTS if the ending was unexpected. The test then fails, even
 * where the shell drops the status.
 *
 * Status 0 is expected, and so are those in $ALLOWED_STATUSES. Death by a signal is expected only
 * if the test or its terminal sent that signal.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FAILURE 125

static const int awaited_signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGTERM };
static const char *faults_path;

static bool is_allowed(int status)
{
	const char *list = getenv("ALLOWED_STATUSES");
	char *end;

	for (; list && *list; list = end) {
		if (strtol(list, &end, 10) == status)
			return true;
		if (end == list)
			break;
	}
	return !status;
}

static void note_fault(char **argv, const char *ending, int number)
{
	FILE *faults = fopen(faults_path, "a");

	/* The test is over, and its folder has gone. */
	if (!faults)
		return;

	fprintf(faults, "unexpected %s %d of: tbuf", ending, number);
	while (*++argv)
		fprintf(faults, " %s", *argv);
	fputc('\n', faults);
	fclose(faults);
}

static pid_t start(char **argv, const sigset_t *mask)
{
	pid_t watcher = getpid();
	pid_t child = fork();

	if (child)
		return child;

	/* SIGKILL cannot be passed on in any other way. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != watcher)
		_exit(OWN_FAILURE);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execv(argv[0], argv);
	perror(argv[0]);
	_exit(OWN_FAILURE);
}

/* Returns the child's wait status, and collects in `sent` the signals that came meanwhile. */
static int pass_signals_on(pid_t child, const sigset_t *awaited, sigset_t *sent)
{
	siginfo_t info;
	int status;

	sigemptyset(sent);
	for (;;) {
		if (sigwaitinfo(awaited, &info) < 0)
			continue;
		if (info.si_signo == SIGCHLD) {
			if (waitpid(child, &status, WNOHANG) == child)
				return status;
			continue;
		}

		sigaddset(sent, info.si_signo);
		/* A terminal signals the whole process group, so the child has those already. */
		if (info.si_code == SI_USER)
			kill(child, info.si_signo);
	}
}

static void die_by(int number)
{
	const struct rlimit no_core = { 0, 0 };
	sigset_t none;

	setrlimit(RLIMIT_CORE, &no_core);
	signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	raise(number);
}

int main(int argc, char **argv)
{
	sigset_t awaited, mask, sent;
	pid_t child;
	int status;

	if (argc < 1 || !(argv[0] = getenv("WATCHED")) || !(faults_path = getenv("FAULTS"))) {
		fputs("the watcher needs WATCHED and FAULTS, which run_tests sets\n", stderr);
		return OWN_FAILURE;
	}

	sigemptyset(&awaited);
	for (size_t i = 0; i < sizeof(awaited_signals) / sizeof(*awaited_signals); i++)
		sigaddset(&awaited, awaited_signals[i]);
	sigprocmask(SIG_BLOCK, &awaited, &mask);

	child = start(argv, &mask);
	if (child < 0) {
		note_fault(argv, "status", OWN_FAILURE);
		return OWN_FAILURE;
	}

	status = pass_signals_on(child, &awaited, &sent);
	if (WIFSIGNALED(status)) {
		if (!sigismember(&sent, WTERMSIG(status)))
			note_fault(argv, "signal", WTERMSIG(status));
		die_by(WTERMSIG(status));
		return OWN_FAILURE;
	}

	if (!is_allowed(WEXITSTATUS(status)))
		note_fault(argv, "status", WEXITSTATUS(status));
	return WEXITSTATUS(status);
}
