/* Starting helpers of our own, which must outlive neither their asker nor this program. */
#include "reader/os/self.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOURCE_FD 3
#define SIGNALLED 128
#define NOT_STARTED 127
#define STATM_BYTES 64

/*
 * Between fork() and exec, so it makes only system calls. It leaves the terminal's process group,
 * so that a Ctrl-C cannot make it give part of an answer as the whole.
 */
static void become(const struct self_run *run, int notes_fd)
{
	int source_fd = fcntl(run->source_fd, F_DUPFD_CLOEXEC, SOURCE_FD + 1);
	sigset_t none;

	setpgid(0, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (dup2(run->output_fd, STDOUT_FILENO) >= 0 && dup2(notes_fd, STDERR_FILENO) >= 0 &&
	    dup2(source_fd, SOURCE_FD) >= 0)
		execv("/proc/self/exe", run->words);
	_exit(NOT_STARTED);
}

/* Until the process closes its end. False if the watched connection closes first. */
static bool read_notes(const struct self_run *run, int fd)
{
	struct pollfd watched[] = { { fd, POLLIN, 0 }, { run->watched_fd, POLLRDHUP, 0 } };
	char bytes[BUFSIZ];
	ssize_t size = 1;

	while (size > 0) {
		if (poll(watched, 2, -1) < 0 && errno != EINTR)
			return false;
		if (watched[1].revents)
			return false;
		if (watched[0].revents && (size = read(fd, bytes, sizeof(bytes))) > 0)
			text_bytes(run->notes, bytes, (size_t)size);
	}
	return true;
}

int self_run(const struct self_run *run, struct tb_error *error)
{
	int notes[2];
	pid_t process;
	int ending;

	if (pipe2(notes, O_CLOEXEC))
		return error_errno(error, "cannot make a pipe");
	process = fork();
	if (!process)
		become(run, notes[1]);
	ending = process < 0 ? error_errno(error, "cannot start a process") : TB_OK;
	close(notes[1]);
	if (process > 0 && !read_notes(run, notes[0]))
		kill(process, SIGKILL);
	close(notes[0]);
	if (process < 0)
		return ending;

	while (waitpid(process, &ending, 0) < 0)
		if (errno != EINTR)
			return error_errno(error, "cannot wait for a process");
	return WIFSIGNALED(ending) ? SIGNALLED + WTERMSIG(ending) : WEXITSTATUS(ending);
}

/* As a batch job, it does not preempt us when it wakes. */
static void become_job(const struct self_run *run, int input_fd)
{
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	dup2(input_fd, STDIN_FILENO);
	become(run, open("/dev/null", O_WRONLY | O_CLOEXEC));
}

bool self_job_start(struct self_job *job, char *const *words, int source_fd, int output_fd)
{
	const struct self_run run = { words, source_fd, output_fd, -1, NULL };
	int input[2];
	pid_t process;

	if (pipe2(input, O_CLOEXEC))
		return false;
	process = fork();
	if (!process)
		become_job(&run, input[0]);
	close(input[0]);
	if (process < 0)
		close(input[1]);
	else
		*job = (struct self_job){ process, input[1] };
	return process > 0;
}

void self_job_pause(const struct self_job *job, bool paused)
{
	if (job->process)
		kill(job->process, paused ? SIGSTOP : SIGCONT);
}

uint64_t self_job_memory(const struct self_job *job)
{
	char text[STATM_BYTES];
	const char *resident;
	ssize_t size;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/statm", job->process);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);

	text[size > 0 ? size : 0] = '\0';
	resident = strchr(text, ' ');
	return resident ? (uint64_t)strtoul(resident, NULL, 10) * (uint64_t)getpagesize() : 0;
}

void self_job_close_input(struct self_job *job)
{
	if (job->input_fd)
		close(job->input_fd);
	job->input_fd = 0;
}

bool self_job_has_ended(struct self_job *job)
{
	if (job->process && waitpid(job->process, NULL, WNOHANG))
		job->process = 0;
	return !job->process;
}

void self_job_end(struct self_job *job)
{
	self_job_close_input(job);
	if (!job->process)
		return;
	kill(job->process, SIGKILL);
	while (waitpid(job->process, NULL, 0) < 0 && errno == EINTR)
		continue;
	job->process = 0;
}

/* In a session of its own, so that the Ctrl-C which ends tbuf leaves the browser. */
bool browser_open(const char *address)
{
	char *words[] = { "xdg-open", (char *)address, NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t process;
	bool started;

	posix_spawn_file_actions_init(&files);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);

	started = !posix_spawnp(&process, words[0], &files, &attributes, words, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return started;
}

int secret_make(char *text, size_t size, struct tb_error *error)
{
	if (getentropy(text, size - 1))
		return error_errno(error, "cannot get random bytes");
	for (size_t i = 0; i + 1 < size; i++)
		text[i] = "0123456789abcdef"[text[i] & 0xf];
	text[size - 1] = '\0';
	return TB_OK;
}
