/*
 * The columns in front of an event:
 *
 *   comm-pid (tgid) [cpu] flags time: event: body      the tgid and the flags are optional
 *   comm pid/tid [cpu] time: period system:event: body   perf; so are the pid and the period
 *
 * A comm may hold anything, so the parse starts at a bracket and works outwards.
 */
#include "reader/source/ftrace/line.h"

#include <tbuf/reader.h>

#define MAX_COMM_COLUMNS 160u /* the first bracket is never further in than this */
#define IRQ_FLAG_COLUMN 2u
#define IRQ_FLAGS "hHszZ" /* hard, hard within soft, soft, NMI, NMI within hard */

static const char *back_over(const char *start, const char *at, const char *set)
{
	while (at > start && strchr(set, at[-1]))
		at--;
	return at;
}

static const char *back_over_digits(const char *start, const char *at)
{
	while (at > start && is_digit(at[-1]))
		at--;
	return at;
}

static bool parse_task(const char *start, const char *end, struct ftrace_line *line)
{
	const char *digits, *at;

	end = back_over(start, end, " ");
	if (end > start && end[-1] == ')') {
		end = back_over(start, end - 1, "0123456789 -");
		if (end == start || end[-1] != '(')
			return false;
		end = back_over(start, end - 1, " ");
	}

	at = digits = back_over_digits(start, end);
	if (digits == start || !scan_decimal(&at, &line->pid) || !strchr("-/ ", digits[-1]))
		return false;

	end = digits - 1;
	if (*end == '-' && line->pid == 1 && !strncmp(start, ":-1 ", strlen(":-1 ")))
		line->pid = TB_UNKNOWN; /* perf's word for a thread that is past its exit */
	if (*end == '/')
		end = back_over_digits(start, end);
	if (*end != '-')
		end = back_over(start, end, " ");
	line->comm = (struct field){ .text = start, .length = (size_t)(end - start) };
	return true;
}

static bool parse_time(const char **text, struct ftrace_line *line)
{
	const char *at = *text;

	line->unitless = !scan_seconds(&at, &line->time_ns);
	if (line->unitless && !scan_decimal(&at, &line->time_ns))
		return false;
	if (*at != ':' || line->time_ns == TB_UNKNOWN)
		return false;
	*text = at + 1;
	return true;
}

static bool parse_flags_and_time(const char **text, struct ftrace_line *line)
{
	const char *flags = skip_blanks(*text);
	size_t length = strcspn(flags, " ");

	line->in_irq = false;
	*text = flags;
	if (parse_time(text, line))
		return true;

	line->in_irq = length > IRQ_FLAG_COLUMN && strchr(IRQ_FLAGS, flags[IRQ_FLAG_COLUMN]);
	*text = skip_blanks(flags + length);
	return parse_time(text, line);
}

static bool parse_event(const char *at, struct ftrace_line *line)
{
	const char *after_period = at = skip_blanks(at);
	const char *end, *colon;
	uint64_t period;

	if (scan_decimal(&after_period, &period) && *after_period == ' ')
		at = skip_blanks(after_period);

	end = at + strcspn(at, " (");
	line->body = skip_blanks(end);
	if (end > at && end[-1] == ':')
		end--;
	colon = memchr(at, ':', (size_t)(end - at));
	if (colon)
		at = colon + 1;

	line->event = (struct field){ .text = at, .length = (size_t)(end - at) };
	return *at;
}

static bool parse_at(const char *start, const char *bracket, struct ftrace_line *line)
{
	const char *at = bracket + 1;
	uint64_t cpu;

	if (!scan_decimal(&at, &cpu) || *at++ != ']' || cpu >= TB_MAX_CPUS)
		return false;

	line->cpu = (uint32_t)cpu;
	return parse_flags_and_time(&at, line) && parse_task(start, bracket, line) &&
	       parse_event(at, line);
}

static enum ftrace_line_kind parse_loss(const char *text, struct ftrace_line *line)
{
	struct field fields[PATTERN_MAX_FIELDS];
	enum ftrace_line_kind kind = FTRACE_LOST;

	line->lost = TB_UNKNOWN;
	if (pattern_match(text, "CPU:%d [LOST %d EVENTS]", fields) ||
	    pattern_match(text, "CPU:%d [%d EVENTS DROPPED]", fields))
		line->lost = fields[1].number < 0 ? TB_UNKNOWN : (uint64_t)fields[1].number;
	else if (pattern_match(text, "##### CPU %d buffer started ####%*", fields))
		kind = FTRACE_STARTED;
	else if (!pattern_match(text, "CPU:%d [LOST EVENTS]", fields) &&
		 !pattern_match(text, "CPU:%d [EVENTS DROPPED]", fields))
		return FTRACE_OTHER;

	line->cpu = (uint32_t)fields[0].number;
	return (uint64_t)fields[0].number < TB_MAX_CPUS ? kind : FTRACE_OTHER;
}

static enum ftrace_line_kind event_or_perf_loss(struct ftrace_line *line)
{
	struct field count;

	if (!field_is(&line->event, "PERF_RECORD_LOST") ||
	    !pattern_match(line->body, "lost %d", &count) || count.number < 0)
		return FTRACE_EVENT;

	line->lost = (uint64_t)count.number;
	return FTRACE_LOST;
}

void ftrace_parse(const char *text, struct ftrace_line *line)
{
	const char *start = skip_blanks(text);

	for (const char *bracket = strchr(start, '[');
	     bracket && bracket - start < MAX_COMM_COLUMNS; bracket = strchr(bracket + 1, '[')) {
		if (parse_at(start, bracket, line)) {
			line->kind = event_or_perf_loss(line);
			return;
		}
	}
	line->kind = parse_loss(start, line);
}
