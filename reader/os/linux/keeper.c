/* Running a command, and ending it and all its descendants when tbuf has gone. */
#include "reader/os/linux/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/base/array.h"
#include "reader/os/folder.h"
#include "reader/os/monotonic.h"

#define GRACE_NS (5 * NS_PER_S)
#define STOP_POLL_NS (5 * NS_PER_MS)
#define LONGEST_WAIT_MS 1000
#define STAT_BYTES 128 /* of /proc/PID/stat: enough to reach the parent's pid */

struct keeper {
	int socket;
	pid_t command; /* 0 once it has ended */
	bool has_children;
	ARRAY(pid_t) asked; /* to end */
};

static void report(const struct keeper *keeper, int value)
{
	send(keeper->socket, &value, sizeof(value), MSG_NOSIGNAL);
}

/* Returns 0 or an errno. */
static int spawn(pid_t *pid, char **words, bool quiet_output)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int failure;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	posix_spawn_file_actions_init(&actions);
	failure = quiet_output
			  ? posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO)
			  : 0;
	if (!failure)
		failure = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return failure;
}

/* What tbuf has open must close when it goes: a pipe's end, a port, the lock on its recording. */
static void detach(int socket)
{
	for (int fd = 0; fd < socket; fd++)
		close(fd);
	closefrom(socket + 1);

	/* A signal for tbuf's process group, or for all of its name, is not for us. */
	setsid();
	prctl(PR_SET_NAME, "record-keeper");
}

static void reap(struct keeper *keeper)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == keeper->command) {
			keeper->command = 0;
			report(keeper, status);
		}
	}
	if (pid < 0 && keeper->has_children) {
		keeper->has_children = false;
		report(keeper, 0);
	}
}

/* Returns whether what still runs is to be left running. */
static bool watch(struct keeper *keeper)
{
	struct pollfd wanted[] = { { .fd = keeper->socket, .events = POLLIN },
				   { .events = POLLIN } };
	struct signalfd_siginfo signal_info;
	sigset_t child;
	char byte;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	wanted[1].fd = signalfd(-1, &child, SFD_NONBLOCK);

	do {
		while (read(wanted[1].fd, &signal_info, sizeof(signal_info)) > 0)
			continue;
		reap(keeper);
		poll(wanted, COUNT_OF(wanted), LONGEST_WAIT_MS);
	} while (!wanted[0].revents);
	return read(keeper->socket, &byte, 1) == 1;
}

static bool is_our_child(pid_t pid)
{
	char text[STAT_BYTES];
	const char *name_end;
	ptrdiff_t got;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	got = read(fd, text, sizeof(text) - 1);
	close(fd);

	text[got > 0 ? got : 0] = '\0';
	name_end = strrchr(text, ')');
	return name_end && strlen(name_end) > strlen(") S ") &&
	       strtol(name_end + strlen(") S "), NULL, 10) == getpid();
}

/* Only one SIGTERM each: a second ends many programs at once. False if it is beyond our rights. */
static bool signal_child(struct keeper *keeper, pid_t pid, int number)
{
	pid_t *noted;

	for (size_t i = 0; i < keeper->asked.count; i++)
		if (keeper->asked.items[i] == pid)
			return !kill(pid, number == SIGTERM ? 0 : number);

	noted = array_push(&keeper->asked);
	if (noted)
		*noted = pid;
	return !kill(pid, number);
}

/* Returns whether any child took the signal. */
static bool signal_children(struct keeper *keeper, int number)
{
	bool any = keeper->command && signal_child(keeper, keeper->command, number);
	DIR *processes = opendir("/proc");

	for (struct dirent *entry; processes && (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && is_our_child(pid))
			any |= signal_child(keeper, pid, number);
	}
	if (processes)
		closedir(processes);
	return any;
}

/* A process becomes our child when its parent ends, so the tree is ended from the top down. */
static void stop_all(struct keeper *keeper)
{
	uint64_t limit = monotonic_ns() + GRACE_NS;

	for (reap(keeper); keeper->has_children; reap(keeper)) {
		bool late = monotonic_ns() > limit;

		if (!signal_children(keeper, late ? SIGKILL : SIGTERM) && late)
			break;
		sleep_ns(STOP_POLL_NS);
	}
}

void keeper_run(int socket, char **words, bool quiet_output, const char *folder)
{
	struct keeper keeper = { .socket = socket };
	int failure;

	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	failure = spawn(&keeper.command, words, quiet_output);
	keeper.has_children = !failure;
	detach(socket);
	report(&keeper, failure);

	if (!watch(&keeper))
		stop_all(&keeper);
	if (folder)
		shared_folder_remove(folder);
	free(keeper.asked.items);
}
