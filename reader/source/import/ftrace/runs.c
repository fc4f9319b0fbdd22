/* A merge of sorted runs. Each line is stored as a struct stored_line, and then its text. */
#include "reader/source/import/ftrace/runs.h"

#include <stdlib.h>
#include <string.h>

#include "reader/os/file.h"
#include "reader/os/scratch.h"

struct stored_line {
	uint64_t time_ns;
	struct line line;
};

struct line_run {
	uint64_t start;
	uint64_t end;
	uint64_t at;
	struct stored_line first;
	struct stored_line next; /* the one at `at` */
};

struct ftrace_runs {
	int fd;
	uint64_t size;
	uint64_t last_ns;
	uint64_t cpu_ns[TB_MAX_CPUS];
	size_t count;
	struct line_run runs[FTRACE_MAX_RUNS];
	char bytes[LINE_MAX_BYTES + sizeof(struct stored_line)];
};

int ftrace_runs_open(struct ftrace_runs **runs, struct tb_error *error)
{
	*runs = calloc(1, sizeof(**runs));
	if (!*runs)
		return error_memory(error);

	(*runs)->fd = scratch_open(error);
	return (*runs)->fd < 0 ? (*runs)->fd : TB_OK;
}

void ftrace_runs_close(struct ftrace_runs *runs)
{
	if (runs && runs->fd >= 0)
		file_close(runs->fd);
	free(runs);
}

/* A loss sorts right after its CPU's last event, and a line with no CPU after the line before. */
static uint64_t sort_time(struct ftrace_runs *runs, const struct ftrace_line *line)
{
	if (line->kind == FTRACE_UNREAD || line->kind == FTRACE_LOG_LOST)
		return runs->last_ns;
	if (line->kind == FTRACE_EVENT && line->time_ns > runs->cpu_ns[line->cpu])
		runs->cpu_ns[line->cpu] = line->time_ns;
	return runs->cpu_ns[line->cpu];
}

int ftrace_runs_add(struct ftrace_runs *runs, const struct line *line,
		    const struct ftrace_line *parsed, struct tb_error *error)
{
	const struct stored_line stored = { sort_time(runs, parsed), *line };
	size_t size = sizeof(stored) + line->length;

	if (!runs->count || (stored.time_ns < runs->last_ns && runs->count < FTRACE_MAX_RUNS))
		runs->runs[runs->count++] =
			(struct line_run){ .start = runs->size, .first = stored };

	memcpy(mempcpy(runs->bytes, &stored, sizeof(stored)), line->text, line->length);
	if (!write_at(runs->fd, runs->bytes, size, runs->size))
		return error_errno(error,
				   "cannot sort the trace in a temporary file (TMPDIR moves it)");
	runs->last_ns = stored.time_ns;
	runs->runs[runs->count - 1].end = runs->size += size;
	return TB_OK;
}

void ftrace_runs_rewind(struct ftrace_runs *runs)
{
	for (struct line_run *run = runs->runs; run < runs->runs + runs->count; run++) {
		run->at = run->start;
		run->next = run->first;
	}
}

int ftrace_runs_next(struct ftrace_runs *runs, struct line *line, struct tb_error *error)
{
	struct line_run *earliest = NULL;
	uint64_t text_at;
	size_t size;

	for (struct line_run *run = runs->runs; run < runs->runs + runs->count; run++)
		if (run->at < run->end && (!earliest || run->next.time_ns < earliest->next.time_ns))
			earliest = run;
	if (!earliest)
		return 0;

	/* One read gets this line's text and the next line's struct. */
	*line = earliest->next.line;
	text_at = earliest->at + sizeof(earliest->next);
	earliest->at = text_at + line->length;
	size = line->length + (earliest->at < earliest->end ? sizeof(earliest->next) : 0);
	if (!read_at(runs->fd, runs->bytes, size, text_at))
		return error_errno(error, "cannot read the sorted trace from its temporary file");

	memcpy(&earliest->next, runs->bytes + line->length, sizeof(earliest->next));
	line->text = runs->bytes;
	line->text[line->length] = 0;
	return 1;
}
