/*
 * Logs "WORD 0", "WORD 1" ... and takes each further argument as a step:
 *
 *   ender WORD COUNT STEP...
 *
 *   fault   freezes, and aborts        kill    ends by SIGKILL
 *   daemon  goes on in the background  await   waits until the file "go" exists
 *   again   logs the same once more    exec    runs the rest as a command
 *   fork    has a child exit, and another _exit
 *   freeze  freezes as for a fault, and goes on
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tbuf/tbuf.h>

#define POLL_US 10000

static void log_lines(const char *word, long count)
{
	for (long i = 0; i < count; i++)
		TB_LOG("%s %ld", word, i);
}

static void end_child(void (*end)(int))
{
	if (!fork())
		end(0);
	wait(NULL);
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	log_lines(argv[1], count);
	for (int i = 3; i < argc; i++) {
		if (!strcmp(argv[i], "fault")) {
			tb_freeze_fault(7);
			abort();
		} else if (!strcmp(argv[i], "freeze")) {
			tb_freeze_fault(7);
		} else if (!strcmp(argv[i], "kill")) {
			raise(SIGKILL);
		} else if (!strcmp(argv[i], "daemon")) {
			if (daemon(1, 0))
				return 1;
		} else if (!strcmp(argv[i], "await")) {
			while (access("go", F_OK))
				usleep(POLL_US);
		} else if (!strcmp(argv[i], "again")) {
			log_lines(argv[1], count);
		} else if (!strcmp(argv[i], "fork")) {
			end_child(exit);
			end_child(_exit);
		} else {
			execvp(argv[i + 1], argv + i + 1);
			return 1;
		}
	}
	return 0;
}
