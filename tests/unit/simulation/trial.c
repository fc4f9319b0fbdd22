/* Running the program, reading its CSV, and reporting a difference. */
#include "trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "unit.h"

struct trial trial;

static struct output last;
static char command[1024];

void reject(const char *format, ...)
{
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);

	print_error("seed %" PRIu64 ": %s\n  from: %s\n", trial.seed, message, command);
	if (last.line < last.lines.count)
		print_error("  line %zu: %s\n", last.line + 1, last.lines.items[last.line]);
	print_error("%s", last.messages);
	if (!system("cp \"$TRACE\" \"$BUILD/simulation.tbuf\""))
		print_error("  The trace is in %s/simulation.tbuf.\n", getenv("BUILD"));
	fail();
	abort();
}

static void split_lines(struct output *output)
{
	char *rest = output->text.items;

	output->lines.count = 0;
	while (rest && *rest) {
		assert_non_null(array_push(&output->lines));
		output->lines.items[output->lines.count - 1] = strsep(&rest, "\n");
	}
}

static void read_messages(struct output *output)
{
	FILE *file = fopen(getenv("MESSAGES"), "r");

	assert_non_null(file);
	output->messages[fread(output->messages, 1, sizeof(output->messages) - 1, file)] = '\0';
	fclose(file);
}

static struct output *run(unsigned int statuses)
{
	char line[sizeof(command) + 64];
	size_t got;
	FILE *pipe;
	int status;

	snprintf(line, sizeof(line), "exec 2>\"$MESSAGES\"; %s", command);
	pipe = popen(line, "r");
	assert_non_null(pipe);
	last.text.count = 0;
	do {
		assert_true(array_reserve(&last.text, last.text.count + BUFSIZ + 1));
		got = fread(last.text.items + last.text.count, 1, BUFSIZ, pipe);
		last.text.count += got;
	} while (got);
	last.text.items[last.text.count] = '\0';
	split_lines(&last);
	last.line = 0;

	status = pclose(pipe);
	read_messages(&last);
	if (strstr(last.messages, "lacks tb_") || strstr(last.messages, "clock"))
		reject("it blames a hook or a clock, and those were sound");
	last.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	if (last.status < 0 || last.status > 3 || !(statuses & ENDS_WITH(last.status)))
		reject("it ended with status %d", last.status);
	return &last;
}

struct output *run_shell(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	return run(ENDS_WITH(0));
}

struct output *run_view(unsigned int statuses, const char *format, ...)
{
	char words[800];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(words, sizeof(words), format, arguments);
	va_end(arguments);
	snprintf(command, sizeof(command), "exec \"$TBUF\" %s \"$TRACE\" --format csv %s", words,
		 trial.options);
	return run(statuses);
}

void trial_free_output(void)
{
	free(last.text.items);
	free(last.lines.items);
	last = (struct output){ 0 };
}

bool next_row(struct output *output)
{
	return ++output->line < output->lines.count;
}

/* Copies the cell at `*line`, without quotes, and moves on. False after the last. */
static bool take_cell(const char **line, char *cell, size_t size)
{
	bool quoted = false;
	size_t used = 0;

	if (!*line)
		return false;
	for (; **line && (quoted || **line != ','); ++*line) {
		quoted ^= **line == '"';
		if (**line != '"' && used + 1 < size)
			cell[used++] = **line;
	}
	cell[used] = '\0';
	*line = **line ? *line + 1 : NULL;
	return true;
}

const char *cell_text(const struct output *output, const char *column)
{
	const char *heading = output->lines.items[0];
	const char *row = output->lines.items[output->line];
	static char cell[512];
	char name[64];

	while (take_cell(&heading, name, sizeof(name)) && take_cell(&row, cell, sizeof(cell)))
		if (!strcmp(name, column))
			return cell;
	reject("there is no column %s", column);
}

uint64_t number_in(const char *text)
{
	uint64_t value;
	char *end;

	if (!*text)
		return TB_UNKNOWN;
	if (!strcmp(text, "idle"))
		return 0;

	value = strtoull(text + (*text >= 'a'), &end, 10);
	if (*end == '.')
		value = value * 100 + strtoull(end + 1, &end, 10);
	if (*end)
		reject("\"%s\" is no number", text);
	return value;
}

uint64_t cell_number(const struct output *output, const char *column)
{
	return number_in(cell_text(output, column));
}

void expect_within(const char *what, uint64_t printed, struct bounds truth)
{
	if (printed == TB_UNKNOWN && truth.least)
		reject("%s is unknown, and the trace proves %" PRIu64, what, truth.least);
	if (printed != TB_UNKNOWN && (printed < truth.least || printed > truth.most))
		reject("%s is %" PRIu64 ", and must be from %" PRIu64 " to %" PRIu64, what, printed,
		       truth.least, truth.most);
	trial.exact_figures += truth.least && truth.least == truth.most;
}

void expect_equal(const char *what, uint64_t printed, uint64_t truth)
{
	if (printed != truth)
		reject("%s is %" PRId64 ", and must be %" PRId64 " (-1 is unknown)", what,
		       (int64_t)printed, (int64_t)truth);
	trial.exact_figures += truth != TB_UNKNOWN;
}

void expect_loss_is_told(const struct output *output)
{
	static const char words[] = "% of the entries were lost (";
	const char *told = strstr(output->messages, words);
	struct bounds slots = { 0, 0 };
	bool begun[SIM_CPUS] = { false };

	if (trial.options[0])
		return;

	/* What came before a ring's oldest entry lies outside the time that most figures cover. */
	for (size_t i = trial.sim.tracing_began; i < trial.sim.events.count; i++) {
		const struct sim_event *event = &trial.sim.events.items[i];
		uint64_t lost = event->survives ? 0 : event->end_slot - event->first_slot;

		slots.least += begun[event->cpu] ? lost : 0;
		slots.most += lost;
		begun[event->cpu] |= event->survives;
	}
	expect_within("the loss that it tells of",
		      told ? strtoull(told + strlen(words), NULL, 10) : TB_UNKNOWN, slots);
	if (told && strstr(told + 1, words))
		reject("it tells of the loss twice");
}

void expect_true_or_unknown(const char *what, uint64_t printed, uint64_t truth, bool proven)
{
	if (proven || printed != TB_UNKNOWN)
		expect_equal(what, printed, truth);
}
