/* Finding where each loss begins, and which events and which kernel the trace has. */
#include "reader/source/import/ftrace/survey.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/source/import/ftrace/processes.h"

struct cpu_so_far {
	uint64_t line; /* of its last event; 0 if it has had none */
	uint64_t time_ns;
	size_t open_gap; /* its index plus one, until the next event ends it */
};

struct surveyor {
	struct ftrace_survey *survey;
	struct ftrace_text *text;
	struct map processes;
	uint64_t events;
	uint64_t last_ns;
	size_t unread_gap; /* as `open_gap`, for the lines that were not understood */
	uint64_t previous_ns;
	uint64_t steps_back; /* events earlier than the one before, but not than their CPU's last */
	uint64_t cpus_seen;
	uint64_t switches;
	uint64_t damaged_switches;
	uint64_t wakeups;
	uint64_t first_unread; /* or first damaged switch */
	const char *advice;    /* on the layout of that line */
	bool unitless;
	struct cpu_so_far cpus[TB_MAX_CPUS];
};

static void add_lost(struct tb_gap *gap, uint64_t lost)
{
	if (__builtin_add_overflow(gap->count, lost, &gap->count))
		gap->count = TB_UNKNOWN;
}

static bool note_loss(struct surveyor *surveyor, const struct ftrace_line *line)
{
	struct cpu_so_far *cpu = &surveyor->cpus[line->cpu];
	struct ftrace_survey *survey = surveyor->survey;
	struct placed_gap *placed;

	if (cpu->open_gap) {
		add_lost(&survey->gaps.items[cpu->open_gap - 1].gap, line->lost);
		return true;
	}

	placed = array_push(&survey->gaps);
	if (!placed)
		return false;
	cpu->open_gap = survey->gaps.count;
	placed->after_line = cpu->line;
	placed->gap = (struct tb_gap){
		.from_ns = cpu->line ? cpu->time_ns : TB_UNKNOWN,
		.until_ns = TB_UNKNOWN,
		.count = line->lost,
		.cpu = line->cpu,
		.cause = line->kind == FTRACE_STARTED ? TB_GAP_OVERWRITTEN : TB_GAP_DROPPED,
		.classes = TB_CLASS_ALL,
	};
	return true;
}

static const char *advice_on(const char *text)
{
	if (strstr(text, "\"systemTraceEvents\""))
		return "it is Chrome's JSON: take the text out with `jq -r .systemTraceEvents`";
	if (strstr(text, "/* sched_"))
		return "it is from the function_graph tracer: record with current_tracer set to nop";
	return "check that no terminal or mailer wrapped its lines, and save the trace with "
	       "options/verbose off and options/context-info on, or with a plain `trace-cmd report`";
}

static void note_first_unread(struct surveyor *surveyor)
{
	if (surveyor->first_unread)
		return;
	surveyor->first_unread = surveyor->text->line.number;
	surveyor->advice = advice_on(surveyor->text->line.text);
}

/* A line that is unread or missing may be of any CPU, so the gap covers all. */
static bool note_unread(struct surveyor *surveyor, const struct ftrace_line *line)
{
	struct ftrace_survey *survey = surveyor->survey;
	uint64_t lost = line->kind == FTRACE_UNREAD ? 1 : TB_UNKNOWN;
	struct placed_gap *placed;

	if (line->kind == FTRACE_UNREAD) {
		survey->unread++;
		note_first_unread(surveyor);
	}
	if (surveyor->unread_gap) {
		add_lost(&survey->gaps.items[surveyor->unread_gap - 1].gap, lost);
		return true;
	}

	placed = array_push(&survey->gaps);
	if (!placed)
		return false;
	surveyor->unread_gap = survey->gaps.count;
	placed->after_line = survey->last_line;
	placed->gap = (struct tb_gap){
		.from_ns = surveyor->events ? surveyor->last_ns : TB_UNKNOWN,
		.until_ns = TB_UNKNOWN,
		.count = lost,
		.cpu = TB_ALL_CPUS,
		.cause = line->kind == FTRACE_UNREAD ? TB_GAP_TORN : TB_GAP_DROPPED,
		.classes = TB_CLASS_ALL,
	};
	return true;
}

static void note_event(struct surveyor *surveyor, const struct ftrace_line *line)
{
	struct cpu_so_far *cpu = &surveyor->cpus[line->cpu];
	struct ftrace_survey *survey = surveyor->survey;
	struct field fields[PATTERN_MAX_FIELDS];

	if (!surveyor->events++)
		survey->first_ns = line->time_ns;
	surveyor->steps_back +=
		line->time_ns < surveyor->previous_ns && line->time_ns >= cpu->time_ns;
	surveyor->cpus_seen += !cpu->line;
	surveyor->previous_ns = line->time_ns;
	if (line->time_ns > cpu->time_ns)
		cpu->time_ns = line->time_ns;
	if (cpu->open_gap)
		survey->gaps.items[cpu->open_gap - 1].gap.until_ns = cpu->time_ns;
	if (line->time_ns > surveyor->last_ns)
		surveyor->last_ns = line->time_ns;
	if (surveyor->unread_gap)
		survey->gaps.items[surveyor->unread_gap - 1].gap.until_ns = surveyor->last_ns;
	cpu->open_gap = surveyor->unread_gap = 0;
	cpu->line = survey->last_line = surveyor->text->position;

	surveyor->unitless |= line->unitless;
	survey->has_waking |= field_is(&line->event, "sched_waking");
	survey->has_fork |= field_is(&line->event, "sched_process_fork");
	survey->nuttx |= line->nuttx;
	syscall_learn(&survey->syscalls, line);
	if (!field_is(&line->event, "sched_switch")) {
		surveyor->wakeups += ftrace_is_scheduler_event(line);
	} else if (ftrace_parse_switch(line->body, fields)) {
		surveyor->switches++;
		survey->has_switches = true;
		state_learn(&survey->dialect, &fields[PREV_STATE]);
	} else {
		surveyor->damaged_switches++;
		note_first_unread(surveyor);
	}
}

static int by_place(const void *left, const void *right)
{
	const struct placed_gap *a = left, *b = right;

	if (a->after_line != b->after_line)
		return a->after_line < b->after_line ? -1 : 1;
	return (a->gap.cpu > b->gap.cpu) - (a->gap.cpu < b->gap.cpu);
}

/*
 * The few lines that were understood would pass for the whole trace. One bad line is just damage.
 */
static bool is_mostly_unread(const struct surveyor *surveyor)
{
	uint64_t unread = surveyor->survey->unread;

	return (unread && !surveyor->events) ||
	       (unread > 1 && unread > surveyor->switches + surveyor->wakeups) ||
	       (surveyor->damaged_switches > 1 && surveyor->damaged_switches > surveyor->switches);
}

static int conclude(struct surveyor *surveyor, struct meta *meta, struct tb_error *error)
{
	struct ftrace_survey *survey = surveyor->survey;

	survey->page = surveyor->text->page;
	if (is_mostly_unread(surveyor))
		return error_set(
			error, TB_E_INPUT,
			"%s: line %" PRIu64
			" names a scheduler event, in a layout that tbuf does not read; %s",
			meta->path, surveyor->first_unread, surveyor->advice);
	if (!surveyor->events && !survey->gaps.count && surveyor->text->first_stray)
		return error_set(
			error, TB_E_INPUT,
			"%s: has ftrace's header, but no event in a layout that tbuf reads, "
			"from line %" PRIu64 " on; record with current_tracer set to nop, not "
			"function_graph, and with options/raw, hex and bin off",
			meta->path, surveyor->text->first_stray);
	if (survey->page && !surveyor->events && !surveyor->text->has_header)
		return error_set(
			error, TB_E_INPUT,
			"%s: this web page holds no ftrace text; give a page that systrace "
			"wrote, or the trace itself",
			meta->path);

	if (survey->unread)
		meta_warn(meta,
			  "line %" PRIu64
			  " names a scheduler event, in a layout that tbuf does not read",
			  surveyor->first_unread);
	if (surveyor->unitless)
		meta_warn(meta,
			  "the trace's clock counts in no known unit, and each count is shown "
			  "as 1 ns; trace_clock=local gives real time");
	return TB_OK;
}

static int walk(struct surveyor *surveyor, struct meta *meta, struct tb_error *error)
{
	struct ftrace_survey *survey = surveyor->survey;
	struct ftrace_line line;
	int status = ftrace_text_rewind(surveyor->text, meta, error);

	if (status)
		return status;
	while ((status = ftrace_text_next(surveyor->text, &line, error)) > 0) {
		bool of_cpu = line.kind == FTRACE_LOST || line.kind == FTRACE_STARTED;

		if (meta && line.kind == FTRACE_EVENT && line.tgid &&
		    !processes_learn(&surveyor->processes, &line))
			return error_memory(error);
		if (line.kind == FTRACE_EVENT)
			note_event(surveyor, &line);
		else if (of_cpu ? !note_loss(surveyor, &line) : !note_unread(surveyor, &line))
			return error_memory(error);
	}
	if (survey->gaps.count)
		qsort(survey->gaps.items, survey->gaps.count, ITEM_SIZE(&survey->gaps), by_place);
	return status;
}

/* The gaps' places depend on the order of the lines, so they are found again. */
static int sort_and_walk_again(struct surveyor *surveyor, struct tb_error *error)
{
	struct ftrace_survey *survey = surveyor->survey;
	struct ftrace_text *text = surveyor->text;
	int status = ftrace_text_sort(text, error);

	memset(surveyor, 0, sizeof(*surveyor));
	surveyor->survey = survey;
	surveyor->text = text;
	survey->gaps.count = survey->last_line = survey->unread = 0;
	return status ? status : walk(surveyor, NULL, error);
}

int ftrace_survey(struct ftrace_text *text, struct meta *meta, struct ftrace_survey *survey,
		  struct tb_error *error)
{
	struct surveyor *surveyor = calloc(1, sizeof(*surveyor));
	int status;

	if (!surveyor)
		return error_memory(error);
	surveyor->survey = survey;
	surveyor->text = text;

	status = walk(surveyor, meta, error);
	processes_finish(&surveyor->processes, meta);
	if (!status)
		status = conclude(surveyor, meta, error);

	/* Where per-CPU files were concatenated, time steps back at most once between two CPUs. */
	if (!status && surveyor->steps_back && surveyor->steps_back < surveyor->cpus_seen)
		status = sort_and_walk_again(surveyor, error);

	free(surveyor);
	return status;
}
