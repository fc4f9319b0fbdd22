/* A fork and no exec, since loading the libraries would take longer than the run. */
#include "run.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_SECONDS 60
#define PIPE_BYTES (1 << 20)

int __real_main(int count, char **arguments);

/* Apart from any status of the program's own. */
const char *__asan_default_options(void)
{
	return "exitcode=99:malloc_context_size=8";
}

/* The checker knows the loader's blocks by their caller, which allocator.c hides. */
const char *__lsan_default_suppressions(void)
{
	return "leak:dl_open_worker";
}

const char *__lsan_default_options(void)
{
	return "print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
	return "exitcode=99";
}

static void fill_standard_input(const char *path)
{
	struct bytes content = bytes_load(path);
	int ends[2];

	if (pipe2(ends, O_NONBLOCK) || fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES) < 0 ||
	    write(ends[1], content.start, content.size) != (ssize_t)content.size)
		abort();
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
	free(content.start);
}

static void play(const struct sweep *sweep, const struct fault *fault, struct tally *tally)
{
	int count = 0;

	while (sweep->arguments[count])
		count++;
	if (sweep->piped)
		fill_standard_input(sweep->piped);
	alarm(HANG_SECONDS);
	inject_arm(&sweep->stage, fault, tally);
	count = __real_main(count, sweep->arguments);
	allocator_is_armed = false;
	exit(count);
}

static struct bytes view(const char *command)
{
	FILE *viewer = popen(command, "r");
	struct bytes seen = bytes_drain(dup(fileno(viewer)));

	pclose(viewer);
	return seen;
}

/* Standard output is a file, and so can fill up. Messages go through a pipe, and cannot. */
struct outcome run(const struct sweep *sweep, const struct fault *fault)
{
	struct tally *tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int output = memfd_create("output", MFD_CLOEXEC);
	struct outcome outcome;
	int messages[2];
	pid_t child;

	if (tally == MAP_FAILED || output < 0 || pipe2(messages, O_CLOEXEC))
		abort();
	fflush(NULL);
	child = fork();
	if (!child) {
		dup2(output, STDOUT_FILENO);
		dup2(messages[1], STDERR_FILENO);
		play(sweep, fault, tally);
	}

	close(messages[1]);
	outcome.messages = bytes_drain(messages[0]);
	if (waitpid(child, &outcome.status, 0) != child)
		abort();
	lseek(output, 0, SEEK_SET);
	outcome.output = bytes_drain(output);
	outcome.tally = *tally;
	munmap(tally, sizeof(*tally));

	if (sweep->stage.victim)
		bytes_store(sweep->stage.victim, sweep->victim);
	outcome.results = folder_pack(RESULTS);
	if (!bytes_equal(outcome.results, sweep->results)) {
		if (sweep->viewer) {
			free(outcome.results.start);
			outcome.results = view(sweep->viewer);
		}
		folder_unpack(RESULTS, sweep->results);
	}
	return outcome;
}

void outcome_free(struct outcome *outcome)
{
	free(outcome->output.start);
	free(outcome->messages.start);
	free(outcome->results.start);
}
