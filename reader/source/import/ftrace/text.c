/* Telling a trace's lines from its wrapping, and from damage. */
#include "reader/source/import/ftrace/text.h"

#include <inttypes.h>
#include <strings.h>

#define OPENING_LINES 3u

static bool starts_with(const char *text, const char *start)
{
	return !strncasecmp(text, start, strlen(start));
}

static bool opens_page(const struct line *line)
{
	const char *text = skip_blanks(line->text);

	return line->number <= OPENING_LINES &&
	       (starts_with(text, "<!doctype html") || starts_with(text, "<html"));
}

static bool is_header(const char *text)
{
	return starts_with(skip_blanks(text), "# tracer:");
}

bool ftrace_owns_line(const struct line *line)
{
	struct ftrace_line parsed;

	ftrace_parse(line->text, &parsed);
	return parsed.kind == FTRACE_EVENT ||
	       (parsed.kind == FTRACE_UNREAD && strstr(line->text, " next_pid=")) ||
	       is_header(line->text) || opens_page(line);
}

int ftrace_text_rewind(struct ftrace_text *text, struct meta *meta, struct tb_error *error)
{
	int status;

	lines_close(text->lines);
	*text = (struct ftrace_text){ .input = text->input, .runs = text->runs, .meta = meta };
	if (text->runs) {
		ftrace_runs_rewind(text->runs);
		return TB_OK;
	}
	status = input_rewind(text->input, error);
	return status ? status : lines_open(text->input, &text->lines, error);
}

int ftrace_text_sort(struct ftrace_text *text, struct tb_error *error)
{
	struct ftrace_runs *runs = NULL;
	struct ftrace_line line;
	int status = ftrace_text_rewind(text, NULL, error);

	if (!status)
		status = ftrace_runs_open(&runs, error);
	while (!status && (status = ftrace_text_next(text, &line, error)) > 0)
		status = ftrace_runs_add(runs, &text->line, &line, error);
	text->runs = runs;
	return status;
}

void ftrace_text_close(struct ftrace_text *text)
{
	lines_close(text->lines);
	ftrace_runs_close(text->runs);
}

static bool cut_suffix(struct line *line, const char *suffix)
{
	size_t length = strlen(suffix);

	if (line->length < length || memcmp(line->text + line->length - length, suffix, length))
		return false;

	line->length -= length;
	line->text[line->length] = 0;
	return true;
}

/*
 * A page keeps the trace in a script element of class "trace-data", or, if it is old, in a string
 * whose lines end in an escaped newline. False for a line that is the page's own.
 */
static bool unwrap(struct ftrace_text *text)
{
	struct line *line = &text->line;
	char *closing;

	if (text->outside && !is_header(line->text)) {
		text->outside = !strstr(line->text, "<script class=\"trace-data\"") &&
				!strstr(line->text, "linuxPerfData = \"");
		return false;
	}

	closing = strstr(line->text, "</script>");
	if (closing) {
		*closing = 0;
		line->length = (size_t)(closing - line->text);
	}
	text->outside = closing || cut_suffix(line, "\\n\";");
	cut_suffix(line, "\\n\\");
	if (text->outside)
		text->begun = false;
	return true;
}

static void note_header(struct ftrace_text *text, const char *comment)
{
	struct field counts[PATTERN_MAX_FIELDS];

	text->has_header |= is_header(comment);
	if (text->meta &&
	    pattern_match(comment, "# entries-in-buffer/entries-written: %d/%d%*", counts) &&
	    counts[0].number >= 0 && counts[1].number > counts[0].number)
		meta_warn(text->meta,
			  "the kernel overwrote %" PRId64 " of its %" PRId64
			  " events before the trace was read",
			  counts[1].number - counts[0].number, counts[1].number);
}

/* The frames of a stack trace follow their event: after a tab from perf, else after an arrow. */
static bool is_frame(const char *text)
{
	return *text == '\t' || starts_with(skip_blanks(text), "=> ");
}

static void note_other(struct ftrace_text *text)
{
	const struct line *line = &text->line;
	const char *start = skip_blanks(line->text);
	bool suspect = text->begun && !text->in_log;

	suspect |= !text->page && strstr(start, " sched_") && !strstr(start, " sched_clock");
	if (text->has_header && !text->first_stray && *start && *start != '#' && !text->page)
		text->first_stray = line->number;
	if (*start == '#' || strstr(start, " # entries-in-buffer")) {
		note_header(text, strchr(start, '#'));
	} else if (text->meta && suspect && start < line->text + line->length &&
		   !is_frame(line->text)) {
		text->meta->cut_short |= line->unended;
		meta_warn(text->meta, "line %" PRIu64 " is %s, and was skipped", line->number,
			  line->unended ? "cut short" : "not an event");
	}
}

int ftrace_text_next(struct ftrace_text *text, struct ftrace_line *line, struct tb_error *error)
{
	int status;

	text->position++;
	if (text->runs) {
		status = ftrace_runs_next(text->runs, &text->line, error);
		if (status > 0)
			ftrace_parse(text->line.text, line);
		return status;
	}

	while ((status = lines_next(text->lines, &text->line, error)) > 0) {
		if (opens_page(&text->line))
			text->page = text->outside = true;
		if (text->page && !unwrap(text))
			continue;

		while (cut_suffix(&text->line, " "))
			;
		ftrace_parse(text->line.text, line);
		if (line->kind == FTRACE_EVENT)
			text->in_log = line->in_log;
		if (line->kind != FTRACE_OTHER && (line->kind != FTRACE_LOG_LOST || text->begun)) {
			text->begun =
				!text->outside && (text->begun || line->kind != FTRACE_UNREAD);
			break;
		}
		note_other(text);
	}
	return status;
}
