/*
 * The progress bar. It keeps the cursor at the start of its line, and is erased before anything
 * else of ours reaches the terminal.
 */
#include "reader/cli/progress_bar.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/progress.h"
#include "reader/base/text.h"
#include "reader/base/units.h"
#include "reader/os/file.h"
#include "reader/os/monotonic.h"
#include "reader/os/terminal.h"

#define DELAY_NS NS_PER_S
#define REDRAW_NS (100 * NS_PER_MS)
#define BAR_CELLS 24u
#define LINE_BYTES 128u
#define ERASE_LINE "\r\033[K"

static const char *const stage_names[] = {
	[PROGRESS_READING] = "reading",	    [PROGRESS_COPYING] = "copying",
	[PROGRESS_SEARCHING] = "searching", [PROGRESS_INDEXING] = "indexing",
	[PROGRESS_ANALYSING] = "analysing",
};

struct progress_step {
	enum progress_stage stage;
	uint64_t done;
	uint64_t total;
};

static struct {
	volatile sig_atomic_t shown;
	bool in_row;	 /* standard output has left the cursor within a line */
	uint64_t due_ns; /* of the next drawing; 0 before the first report */
	unsigned int pass;
	struct progress_step last;
	bool output_is_terminal;
	bool output_is_passed_on; /* to a pipe or a socket */
} bar;

static unsigned int part_of(struct progress_step step, unsigned int whole)
{
	return (unsigned int)((double)step.done / (double)step.total * whole);
}

static void describe(struct text *line, struct progress_step step)
{
	text_printf(line, "tbuf: %s", stage_names[step.stage]);
	if (bar.pass > 1)
		text_printf(line, " (pass %u)", bar.pass);

	if (step.stage == PROGRESS_ANALYSING) {
		text_printf(line, ", step %" PRIu64, step.done);
	} else if (!step.total || step.done > step.total) {
		text_printf(line, " %s", size_text(step.done).text);
	} else {
		text_printf(line, " %3u%% [", part_of(step, 100));
		for (unsigned int cell = 0; cell < BAR_CELLS; cell++)
			text_bytes(line, cell < part_of(step, BAR_CELLS) ? "#" : ".", 1);
		text_printf(line, "] %s of %s", size_text(step.done).text,
			    size_text(step.total).text);
	}
}

/* A line that wraps could not be erased, so it is cut to the terminal's width. */
static void draw(struct progress_step step)
{
	unsigned int columns = terminal_size(STANDARD_ERROR).columns;
	char bytes[LINE_BYTES];
	struct text line = text_in(bytes, sizeof(bytes));

	describe(&line, step);
	bar.shown = true;
	fprintf(stderr, ERASE_LINE "%.*s\r", (int)(columns ? columns - 1 : LINE_BYTES),
		text_string(&line));
}

/* A look at the start of a file, and a rewind after it, is no pass. */
static void count_passes(struct progress_step step)
{
	bool was_finished = bar.last.total && part_of(bar.last, 100) >= 99;

	if (step.stage != bar.last.stage)
		bar.pass = 1;
	else if (step.done < bar.last.done && was_finished)
		bar.pass++;
	bar.last = step;
}

static void on_report(enum progress_stage stage, uint64_t done, uint64_t total)
{
	const struct progress_step step = { stage, done, total };
	uint64_t now_ns = monotonic_ns();

	count_passes(step);
	if (!bar.due_ns)
		bar.due_ns = now_ns + DELAY_NS;
	if (now_ns < bar.due_ns || bar.in_row)
		return;

	bar.due_ns = now_ns + REDRAW_NS;
	if (!terminal_is_anothers(STANDARD_ERROR))
		draw(step);
}

static void on_output(int fd, char last)
{
	if (fd != STANDARD_OUTPUT)
		return;

	/* The next program in a pipeline may print to this terminal at any time from now on. */
	if (bar.output_is_passed_on) {
		progress_bar_stop();
	} else if (bar.output_is_terminal) {
		progress_bar_erase();
		bar.in_row = last != '\n';
		bar.due_ns = 0;
	}
}

void progress_bar_start(void)
{
	static const struct progress_watcher watcher = { on_report, on_output };
	const char *terminal = getenv("TERM");
	enum file_kind output = file_info(STANDARD_OUTPUT).kind;

	if (!file_is_terminal(STANDARD_ERROR) || (terminal && !strcmp(terminal, "dumb")))
		return;
	bar.pass = 1;
	bar.output_is_terminal = file_is_terminal(STANDARD_OUTPUT);
	bar.output_is_passed_on = output == FILE_PIPE || output == FILE_OTHER;
	progress_watch(&watcher);
}

void progress_bar_erase(void)
{
	if (bar.shown && !terminal_is_anothers(STANDARD_ERROR))
		write_all(STANDARD_ERROR, ERASE_LINE, strlen(ERASE_LINE));
	bar.shown = false;
}

void progress_bar_stop(void)
{
	progress_bar_erase();
	progress_watch(NULL);
}
