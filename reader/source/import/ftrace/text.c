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
	return starts_with(skip_blanks(text), "# tracer: ");
}

static bool is_binary(const struct line *line)
{
	return line->number <= OPENING_LINES && strlen(line->text) < line->length;
}

static bool belongs_to_trace(const struct line *line)
{
	struct ftrace_line parsed;

	ftrace_parse(line->text, &parsed);
	return parsed.kind == FTRACE_EVENT ||
	       (parsed.kind == FTRACE_UNREAD && strstr(line->text, " next_pid=")) ||
	       is_header(line->text) || opens_page(line);
}

/* A memory image may well hold some trace text, but does not begin like text. */
bool ftrace_text_probe(struct meta *meta, const uint8_t *bytes, size_t size)
{
	return lines_any(meta, bytes, size, belongs_to_trace) &&
	       !lines_any(meta, bytes, size, is_binary);
}

int ftrace_text_open(struct ftrace_text *text, struct input *input, struct meta *meta,
		     struct tb_error *error)
{
	int status = input_rewind(input, error);

	*text = (struct ftrace_text){ .meta = meta };
	return status ? status : lines_open(input, &text->lines, error);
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
	bool suspect = text->begun || (!text->page && strstr(start, " sched_"));

	if (*start == '#') {
		note_header(text, start);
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

	while ((status = lines_next(text->lines, &text->line, error)) > 0) {
		if (opens_page(&text->line))
			text->page = text->outside = true;
		if (text->page && !unwrap(text))
			continue;

		while (cut_suffix(&text->line, " "))
			;
		ftrace_parse(text->line.text, line);
		if (line->kind != FTRACE_OTHER) {
			text->begun = !text->outside;
			break;
		}
		note_other(text);
	}
	return status;
}
