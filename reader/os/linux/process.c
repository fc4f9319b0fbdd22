/* tbuf's side of the keeper: starting it, reading its reports, and dismissing it. */
#include "reader/os/process.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/os/linux/keeper.h"
#include "reader/os/signals.h"

_Static_assert(sizeof(((struct child *)0)->reports) == KEEPER_REPORTS * sizeof(int),
	       "each report has a place");

/* Takes the keeper's next report. If the keeper was killed, the remaining ones read 0. */
static bool take_report(struct child *child, int flags)
{
	ptrdiff_t got;

	if (!child->keeper || child->report_count == KEEPER_REPORTS)
		return false;
	do
		got = recv(child->socket, &child->reports[child->report_count], sizeof(int), flags);
	while (got < 0 && errno == EINTR);

	if (got < 0 && errno == EAGAIN)
		return false;
	child->report_count++;
	return true;
}

static pid_t fork_keeper(const int sockets[2], char **words, bool quiet_output, const char *folder)
{
	struct signal_mask former;
	pid_t pid;

	signals_block_all(&former);
	pid = fork();
	if (!pid) {
		keeper_run(sockets[1], words, quiet_output, folder);
		_exit(0);
	}
	signals_restore(&former);
	return pid;
}

int child_start(struct child *child, char **words, bool quiet_output, const char *folder,
		struct tb_error *error)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return error_errno(error, "cannot run %s", words[0]);

	pid = fork_keeper(sockets, words, quiet_output, folder);
	child->reports[KEEPER_STARTED] = pid < 0 ? errno : 0;
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
	} else {
		child->name = words[0];
		child->keeper = pid;
		child->socket = sockets[0];
		take_report(child, 0);
	}

	errno = child->reports[KEEPER_STARTED];
	return errno ? error_errno(error, "cannot run %s", words[0]) : TB_OK;
}

bool child_has_ended(struct child *child)
{
	while (take_report(child, MSG_DONTWAIT))
		continue;
	return child->report_count > KEEPER_ENDED;
}

bool child_has_failed(const struct child *child)
{
	return child->reports[KEEPER_ENDED];
}

bool child_has_left_processes(const struct child *child)
{
	return child->report_count == KEEPER_ALL_GONE;
}

int child_exit_status(const struct child *child)
{
	return WEXITSTATUS(child->reports[KEEPER_ENDED]);
}

int child_exit_signal(const struct child *child)
{
	int status = child->reports[KEEPER_ENDED];

	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

void child_finish(struct child *child, bool leave_running)
{
	if (!child->keeper)
		return;
	if (leave_running)
		send(child->socket, "", 1, MSG_NOSIGNAL);

	/* Not close(): with a report unread, that would reset the connection and drop the byte. */
	shutdown(child->socket, SHUT_WR);
	while (waitpid(child->keeper, NULL, 0) < 0 && errno == EINTR)
		continue;
	close(child->socket);
}

uint32_t host_cpu_count(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	return cpus > 0 ? (uint32_t)cpus : 1;
}

char *working_folder(void)
{
	return get_current_dir_name();
}
