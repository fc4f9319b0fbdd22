/* Running the command that is recorded. */
#include "reader/cli/program.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/base/monotonic.h"
#include "reader/cli/command.h"

#define SHARED_MEMORY "/dev/shm"

/* A ring of 2^20 entries gives the recorder 100 ms to spare at 10 M events a second. */
#define MOST_SLOTS (1u << 20)
#define LEAST_SLOTS 1024u
#define BUFFER_BYTES (256ull << 20)

#define GRACE_NS (5 * NS_PER_S)

static const char *buffer_home(void)
{
	const char *folder = getenv("TMPDIR");

	if (folder && *folder)
		return folder;
	return access(SHARED_MEMORY, W_OK) ? "/tmp" : SHARED_MEMORY;
}

static uint32_t slots_that_fit(const char *folder)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	uint64_t room = BUFFER_BYTES;
	uint32_t slots = MOST_SLOTS;
	struct statvfs space;

	if (!statvfs(folder, &space) && (uint64_t)space.f_bavail * space.f_frsize / 2 < room)
		room = (uint64_t)space.f_bavail * space.f_frsize / 2;
	room /= cpus > 0 ? (uint64_t)cpus : 1;
	while (slots > LEAST_SLOTS && slots * sizeof(struct tb_entry) > room)
		slots /= 2;
	return slots;
}

int program_offer_buffer(struct program *program, struct tb_error *error)
{
	char slots[UNIT_TEXT_BYTES];
	char *path;

	if (asprintf(&path, "%s/tbuf-record-XXXXXX", buffer_home()) < 0)
		return error_memory(error);
	if (!mkdtemp(path)) {
		int status = error_errno(error, "cannot make a buffer in %s (TMPDIR moves it)",
					 buffer_home());

		free(path);
		return status;
	}

	/* The command may change its directory before it starts to trace. */
	program->folder = realpath(path, NULL);
	if (!program->folder)
		rmdir(path);
	free(path);
	if (!program->folder || asprintf(&path, "%s/buffer", program->folder) < 0)
		return error_memory(error);
	program->buffer = path;

	snprintf(slots, sizeof(slots), "%u", slots_that_fit(program->folder));
	if (setenv("TBUF_BUFFER", path, true) || setenv("TBUF_JOIN", "1", true) ||
	    setenv("TBUF_ENTRIES", slots, false))
		return error_memory(error);
	return TB_OK;
}

int program_start(struct program *program, char **words, bool quiet_output, struct tb_error *error)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid = 0;

	/* Signals are blocked here while gdb: holds a target, and the command must not inherit
	 * that. */
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	posix_spawn_file_actions_init(&actions);
	errno = quiet_output
			? posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO)
			: 0;
	if (!errno)
		errno = posix_spawnp(&pid, words[0], &actions, &attributes, words, environ);
	if (!errno) {
		program->pid = pid;
		program->name = words[0];
	} else {
		error_write_errno(error, "cannot run %s", words[0]);
	}

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return program->pid ? TB_OK : TB_E_SYSTEM;
}

bool program_has_ended(struct program *program)
{
	if (program->pid && !program->ended)
		program->ended = waitpid(program->pid, &program->status, WNOHANG) != 0;
	return program->ended;
}

static void stop(struct program *program)
{
	uint64_t limit = monotonic_ns() + GRACE_NS;

	program->was_stopped = true;
	kill(program->pid, SIGTERM);
	while (!program_has_ended(program)) {
		if (monotonic_ns() > limit)
			kill(program->pid, SIGKILL);
		sleep_ns(NS_PER_MS);
	}
}

static void report(const struct program *program)
{
	if (program->was_stopped || cli_interrupted())
		return;
	if (WIFSIGNALED(program->status))
		cli_warn("%s was ended by signal %d (%s)", program->name, WTERMSIG(program->status),
			 strsignal(WTERMSIG(program->status)));
	else if (WEXITSTATUS(program->status))
		cli_warn("%s ended with status %d", program->name, WEXITSTATUS(program->status));
}

/* A command that was killed as it started may have left more than its buffer. */
static void remove_folder(const char *path)
{
	DIR *folder = opendir(path);

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
	rmdir(path);
}

void program_finish(struct program *program)
{
	if (program->pid && !program_has_ended(program))
		stop(program);
	if (program->pid)
		report(program);

	if (program->buffer)
		unlink(program->buffer); /* which needs no memory, as listing the folder does */
	if (program->folder)
		remove_folder(program->folder);
	free(program->folder);
	free(program->buffer);
	*program = (struct program){ 0 };
}
