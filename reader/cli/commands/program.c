/* Running the command that is recorded. */
#include "reader/cli/commands/program.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/cli/command.h"
#include "reader/os/monotonic.h"
#include "shared/buffer_file.h"

#define SHARED_MEMORY "/dev/shm"

/* A ring of 2^20 entries gives the recorder 100 ms to spare at 10 M events a second. */
#define MOST_SLOTS (1u << 20)
#define LEAST_SLOTS 1024u
#define BUFFER_BYTES (256ull << 20)

/* A daemon traces only some time after the command that starts it has ended. */
#define LINGER_NS (2 * NS_PER_S)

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

int program_await_buffer(const char *path, uint32_t stale_boot, struct tb_error *error)
{
	char *folder = *path == '/' ? NULL : get_current_dir_name();
	char *value;
	int failed = asprintf(&value, "%u:%s%s%s", stale_boot, folder ? folder : "",
			      folder ? "/" : "", path) < 0;

	if (!failed) {
		failed = setenv(TB_AWAITED_VARIABLE, value, true);
		free(value);
	}
	free(folder);
	return failed ? error_memory(error) : TB_OK;
}

/* Takes the keeper's next report. One that was killed has no more to tell: all then read 0. */
static bool take_report(struct program *program, int flags)
{
	ptrdiff_t got;

	if (!program->keeper || program->report_count == KEEPER_REPORTS)
		return false;
	do
		got = recv(program->socket, &program->reports[program->report_count], sizeof(int),
			   flags);
	while (got < 0 && errno == EINTR);

	if (got < 0 && errno == EAGAIN)
		return false;
	program->report_count++;
	return true;
}

static pid_t fork_keeper(const int sockets[2], char **words, bool quiet_output, const char *folder)
{
	sigset_t former;
	sigset_t all;
	pid_t pid;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &former);
	pid = fork();
	if (!pid) {
		keeper_run(sockets[1], words, quiet_output, folder);
		_exit(0);
	}
	sigprocmask(SIG_SETMASK, &former, NULL);
	return pid;
}

int program_start(struct program *program, char **words, bool quiet_output, struct tb_error *error)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return error_errno(error, "cannot run %s", words[0]);

	pid = fork_keeper(sockets, words, quiet_output, program->folder);
	program->reports[KEEPER_STARTED] = pid < 0 ? errno : 0;
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
	} else {
		program->name = words[0];
		program->keeper = pid;
		program->socket = sockets[0];
		take_report(program, 0);
	}

	errno = program->reports[KEEPER_STARTED];
	return errno ? error_errno(error, "cannot run %s", words[0]) : TB_OK;
}

bool program_has_ended(struct program *program)
{
	while (take_report(program, MSG_DONTWAIT))
		continue;
	return program->report_count > KEEPER_ENDED;
}

bool program_has_failed(const struct program *program)
{
	return program->reports[KEEPER_ENDED];
}

bool program_has_left_processes(const struct program *program)
{
	return program->report_count == KEEPER_ALL_GONE;
}

bool program_is_over(struct program *program, bool tracing)
{
	if (!program_has_ended(program))
		return false;
	if (tracing || !program->active_ns)
		program->active_ns = monotonic_ns();

	program->left_tracer = tracing && program_has_left_processes(program);
	return !program_has_left_processes(program) ||
	       monotonic_ns() - program->active_ns > LINGER_NS;
}

static void report(const struct program *program)
{
	int status = program->reports[KEEPER_ENDED];

	if (WIFSIGNALED(status))
		cli_warn("%s was ended by signal %d (%s)", program->name, WTERMSIG(status),
			 strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		cli_warn("%s ended with status %d", program->name, WEXITSTATUS(status));
}

static void dismiss_keeper(struct program *program)
{
	bool ended = program_has_ended(program);

	if (ended && !cli_interrupted())
		report(program);
	if (ended && !program->left_tracer)
		send(program->socket, "", 1, MSG_NOSIGNAL);

	/* Not close(): with a report unread, that would reset the connection and drop the byte. */
	shutdown(program->socket, SHUT_WR);
	while (waitpid(program->keeper, NULL, 0) < 0 && errno == EINTR)
		continue;
	close(program->socket);
}

void program_finish(struct program *program)
{
	if (program->keeper)
		dismiss_keeper(program);

	if (program->buffer)
		unlink(program->buffer); /* which needs no memory, as listing the folder does */
	if (program->folder)
		keeper_remove_folder(program->folder);
	free(program->folder);
	free(program->buffer);
	*program = (struct program){ 0 };
}
