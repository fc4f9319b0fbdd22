/*
 * footprint FILE COMMAND...: runs the command, ends with its status, and writes to FILE the most
 * anonymous memory that it had, in KiB. The kernel's own peak would count the mapped trace too.
 *
 * Memory only shrinks in a few system calls, so looking just before each of those misses no peak.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)
#define OWN_FAILURE 125

static _Noreturn void give_up(const char *what)
{
	perror(what);
	exit(OWN_FAILURE);
}

static long anonymous_kib(pid_t pid)
{
	char line[256];
	long kib = -1;
	FILE *file;

	/* The figure in "status" is only an estimate. */
	snprintf(line, sizeof(line), "/proc/%d/smaps_rollup", (int)pid);
	file = fopen(line, "r");
	while (file && kib < 0 && fgets(line, sizeof(line), file))
		if (!strncmp(line, "Anonymous:", strlen("Anonymous:")))
			kib = strtol(line + strlen("Anonymous:"), NULL, 10);
	if (kib < 0)
		give_up("smaps_rollup");
	fclose(file);
	return kib;
}

static bool may_shrink(pid_t pid)
{
	struct __ptrace_syscall_info call;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) < 0)
		give_up("PTRACE_GET_SYSCALL_INFO");
	return call.op == PTRACE_SYSCALL_INFO_ENTRY &&
	       (call.entry.nr == SYS_munmap || call.entry.nr == SYS_mremap ||
		call.entry.nr == SYS_brk || call.entry.nr == SYS_madvise ||
		call.entry.nr == SYS_exit_group);
}

static pid_t start(char **command)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		/* A huge page would count whole from its first byte. */
		prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(command[0], command);
		give_up(command[0]);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL))
		give_up("cannot follow the command");
	return pid;
}

int main(int argc, char **argv)
{
	long peak_kib = 0;
	long pending = 0;
	FILE *file;
	int status;
	pid_t pid;

	if (argc < 3) {
		fputs("usage: footprint FILE COMMAND...\n", stderr);
		return OWN_FAILURE;
	}

	pid = start(argv + 2);
	for (;;) {
		long kib;

		if (ptrace(PTRACE_SYSCALL, pid, NULL, pending) || waitpid(pid, &status, 0) < 0)
			give_up("cannot follow the command");
		if (!WIFSTOPPED(status))
			break;
		pending = WSTOPSIG(status) == SYSTEM_CALL_STOP ? 0 : WSTOPSIG(status);
		kib = !pending && may_shrink(pid) ? anonymous_kib(pid) : 0;
		peak_kib = kib > peak_kib ? kib : peak_kib;
	}

	file = fopen(argv[1], "w");
	if (!file || fprintf(file, "%ld\n", peak_kib) < 0 || fclose(file))
		give_up(argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : OWN_FAILURE;
}
