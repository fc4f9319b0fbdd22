/* Running the command that is recorded. */
#include "reader/cli/record/program.h"

#include <stdio.h>
#include <stdlib.h>

#include "reader/cli/command.h"
#include "reader/os/file.h"
#include "reader/os/folder.h"
#include "reader/os/monotonic.h"
#include "shared/buffer_file.h"

/* A ring of 2^20 entries gives the recorder 100 ms to spare at 10 M events a second. */
#define MOST_SLOTS (1u << 20)
#define LEAST_SLOTS 1024u
#define BUFFER_BYTES (256ull << 20)

/* A daemon traces only some time after the command that starts it has ended. */
#define LINGER_NS (2 * NS_PER_S)

static uint32_t slots_that_fit(const char *folder)
{
	uint64_t room = folder_free_space(folder) / 2;
	uint32_t slots = MOST_SLOTS;

	room = (room < BUFFER_BYTES ? room : BUFFER_BYTES) / host_cpu_count();
	while (slots > LEAST_SLOTS && slots * sizeof(struct tb_entry) > room)
		slots /= 2;
	return slots;
}

int program_offer_buffer(struct program *program, struct tb_error *error)
{
	char slots[UNIT_TEXT_BYTES];
	char *path;
	int status = shared_folder_make(&program->folder, error);

	if (status)
		return status;
	if (asprintf(&path, "%s/buffer", program->folder) < 0)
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
	char *folder = *path == '/' ? NULL : working_folder();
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

bool program_is_over(struct program *program, bool tracing)
{
	if (!child_has_ended(&program->child))
		return false;
	if (tracing || !program->active_ns)
		program->active_ns = monotonic_ns();

	program->left_tracer = tracing && child_has_left_processes(&program->child);
	return !child_has_left_processes(&program->child) ||
	       monotonic_ns() - program->active_ns > LINGER_NS;
}

static void report(const struct child *child)
{
	int number = child_exit_signal(child);

	if (number)
		cli_warn("%s was ended by signal %d (%s)", child->name, number, strsignal(number));
	else if (child_exit_status(child))
		cli_warn("%s ended with status %d", child->name, child_exit_status(child));
}

void program_finish(struct program *program)
{
	bool ended = child_has_ended(&program->child);

	if (ended && !cli_interrupted())
		report(&program->child);
	child_finish(&program->child, ended && !program->left_tracer);

	if (program->buffer)
		path_remove(
			program->buffer); /* which needs no memory, as listing the folder does */
	if (program->folder)
		shared_folder_remove(program->folder);
	free(program->folder);
	free(program->buffer);
	*program = (struct program){ 0 };
}
