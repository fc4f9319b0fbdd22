/*
 * The columns in front of an event:
 *
 *   comm-pid (tgid) [cpu] flags time: (+step) event: body   tgid, flags and step are optional
 *   comm pid/tid [cpu] time: period system:event: body      perf; so are the pid and the period
 *   comm-pid cpuflags timeus+: event: body                  latency-format, ftrace_dump_on_oops
 *
 * A comm may hold anything, and a logger may put any prefix before it. The parse therefore starts
 * at the CPU's bracket or the pid's dash, and works outwards.
 */
#include "reader/source/import/ftrace/line.h"

#include <stdio.h>
#include <tbuf/reader.h>

#include "reader/base/array.h"

#define MAX_COMM_COLUMNS 160u /* the task ends no further in than this */
#define LATENCY_COMM_COLUMNS 8u
#define LEAST_FLAGS 3u
#define ALL_FLAGS ".0123456789abcdefBDHLNXZhlnpsz"
#define NS_PER_MICROSECOND 1000u

/*
 * Hard, hard within soft, soft, NMI, NMI within hard. No other flag uses these letters, and
 * PREEMPT_RT moves their column, so they count in any.
 */
#define IRQ_FLAGS "hHszZ"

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

/* The kernel prints dashes for one that it has not kept. */
static void read_tgid(const char *text, struct ftrace_line *line)
{
	text = skip_blanks(text);
	if (!scan_decimal(&text, &line->tgid))
		line->tgid = 0;
}

static bool parse_task(const char *start, const char *end, struct ftrace_line *line)
{
	const char *digits, *at;

	line->tgid = 0;
	end = back_over(start, end, " ");
	if (end > start && end[-1] == ')') {
		end = back_over(start, end - 1, "0123456789 -");
		if (end == start || end[-1] != '(')
			return false;
		read_tgid(end, line);
		end = back_over(start, end - 1, " ");
	}

	at = digits = back_over_digits(start, end);
	if (digits == start || !scan_decimal(&at, &line->pid) || !strchr("-/ ", digits[-1]))
		return false;

	end = digits - 1;
	if (*end == '-' && line->pid == 1 && !strncmp(start, ":-1 ", strlen(":-1 ")))
		line->pid = TB_UNKNOWN; /* perf's word for a thread that is past its exit */
	if (*end == '/') {
		end = back_over_digits(start, end);
		read_tgid(end, line);
	}
	if (*end != '-')
		end = back_over(start, end, " ");
	line->comm = (struct field){ .text = start, .length = (size_t)(end - start) };
	if (line->comm.length > LONGEST_COMM)
		line->in_log = comm_drop_prefix(&line->comm, SIZE_MAX);
	return true;
}

static bool parse_time(const char **text, struct ftrace_line *line)
{
	const char *at = *text;

	line->unitless = !scan_seconds(&at, &line->time_ns);
	if (line->unitless && !scan_decimal(&at, &line->time_ns))
		return false;
	if (line->unitless && at[0] == 'u' && at[1] == 's' && at[2]) {
		if (__builtin_mul_overflow(line->time_ns, NS_PER_MICROSECOND, &line->time_ns))
			return false;
		line->unitless = false;
		at += strlen("us") + (at[2] != ':'); /* a mark for the delay to the next event */
	}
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

	line->in_irq = strcspn(flags, IRQ_FLAGS " ") < length;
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
	else if (at[0] == '(' && at[1] == '+') /* trace-cmd report --ts-diff */
		at = skip_blanks(at + strcspn(at, " "));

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

static bool parse_at_bracket(const char *start, const char *bracket, struct ftrace_line *line)
{
	const char *at = bracket + 1;
	uint64_t cpu;

	if (!scan_decimal(&at, &cpu) || *at++ != ']' || cpu >= TB_MAX_CPUS)
		return false;

	line->cpu = (uint32_t)cpu;
	line->nuttx = bracket[2] == ']';
	return parse_flags_and_time(&at, line) && parse_task(start, bracket, line) &&
	       parse_event(at, line);
}

/* The latency layout. Its flags, of which kernels have from three to eight, touch the CPU. */
static bool parse_at_dash(const char *start, const char *dash, struct ftrace_line *line)
{
	const char *at = dash + 1;
	uint64_t cpu;
	size_t flags;

	if (!scan_decimal(&at, &line->pid) || *at != ' ')
		return false;
	at = skip_blanks(at);
	if (!scan_decimal(&at, &cpu) || cpu >= TB_MAX_CPUS)
		return false;
	flags = strspn(at, ALL_FLAGS);
	if (flags < LEAST_FLAGS || at[flags] != ' ' || !parse_flags_and_time(&at, line))
		return false;

	line->cpu = (uint32_t)cpu;
	line->nuttx = false;
	line->tgid = 0;
	line->comm = (struct field){ .text = start, .length = (size_t)(dash - start) };
	line->in_log = comm_drop_prefix(&line->comm, LATENCY_COMM_COLUMNS);
	return parse_event(at, line);
}

/* As printk, /dev/kmsg's readers and journald report it. */
static bool tells_of_lost_log_lines(const char *text)
{
	return strstr(text, " printk messages dropped") || strstr(text, "kmsg buffer overrun") ||
	       (strstr(text, "Missed ") && strstr(text, " kernel messages"));
}

static enum ftrace_line_kind parse_loss(const char *whole, struct ftrace_line *line)
{
	const char *text = strstr(whole, "CPU:");
	struct field fields[PATTERN_MAX_FIELDS];
	enum ftrace_line_kind kind = FTRACE_LOST;

	if (!text)
		text = strstr(whole, "##### CPU ");
	if (!text)
		return tells_of_lost_log_lines(whole) ? FTRACE_LOG_LOST : FTRACE_OTHER;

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

/* The length of the name, if `text` begins with that of an event that changes a thread's state. */
static size_t scheduler_event_length(const char *text)
{
	static const char *const names[] = { "sched_switch", "sched_waking", "sched_wakeup_new",
					     "sched_wakeup" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strncmp(text, names[i], strlen(names[i])))
			return strlen(names[i]);
	return 0;
}

bool ftrace_is_scheduler_event(const struct ftrace_line *line)
{
	return line->event.length && scheduler_event_length(line->event.text) == line->event.length;
}

/* The name must be followed by a colon, which rules out function names and tracefs paths. */
static bool names_scheduler_event(const char *text)
{
	for (const char *at = text; (at = strstr(at, "sched_")); at++) {
		size_t length = scheduler_event_length(at);

		if (length && (at == text || at[-1] != '_') && !strncmp(at + length, ": ", 2))
			return true;
	}
	return false;
}

static enum ftrace_line_kind kind_of_event(struct ftrace_line *line)
{
	bool is_mark = field_is(&line->event, "tracing_mark_write") ||
		       field_is(&line->event, "print") || field_is(&line->event, "0");
	struct field count;

	/* Two lines were joined, or a column is unknown. Only a mark may quote an event. */
	if (!is_mark && names_scheduler_event(line->body))
		return FTRACE_UNREAD;
	if (!field_is(&line->event, "PERF_RECORD_LOST") ||
	    !pattern_match(line->body, "lost %d", &count) || count.number < 0)
		return FTRACE_EVENT;

	line->lost = (uint64_t)count.number;
	return FTRACE_LOST;
}

/* Tries `parse` at each `anchor` that is near enough to the start. */
static bool parse_at_any(const char *start, char anchor,
			 bool (*parse)(const char *start, const char *at, struct ftrace_line *line),
			 struct ftrace_line *line)
{
	for (const char *at = start; (at = strchr(at, anchor)) && at - start < MAX_COMM_COLUMNS;
	     at++) {
		line->in_log = false;
		if (parse(start, at, line))
			return true;
	}
	return false;
}

void ftrace_parse(const char *text, struct ftrace_line *line)
{
	const char *start = skip_blanks(text);

	if (parse_at_any(start, '[', parse_at_bracket, line) ||
	    parse_at_any(start, '-', parse_at_dash, line))
		line->kind = kind_of_event(line);
	else if (*start != '#' && names_scheduler_event(start))
		line->kind = FTRACE_UNREAD;
	else
		line->kind = parse_loss(start, line);
}

bool ftrace_has_comm(const struct ftrace_line *line)
{
	char comm[PATTERN_MAX_NAME + 1];
	struct field pid;

	snprintf(comm, sizeof(comm), "%.*s", (int)line->comm.length, line->comm.text);
	return strcmp(comm, "<...>") != 0 && !pattern_match(comm, "<%d>", &pid) &&
	       !pattern_match(comm, ":%d", &pid);
}
