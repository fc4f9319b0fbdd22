/* Finding where each loss begins, and which events and which kernel the trace has. */
#include "reader/source/import/ftrace/survey.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/source/import/ftrace/text.h"

struct cpu_so_far {
	uint64_t line; /* of its last event; 0 if it has had none */
	uint64_t time_ns;
	size_t open_gap; /* its index plus one, until the next event ends it */
};

struct surveyor {
	struct survey *survey;
	struct ftrace_text text;
	uint64_t events;
	uint64_t last_ns;
	size_t unread_gap; /* as `open_gap`, for the lines that were not understood */
	uint64_t first_unread;
	const char *advice; /* on the layout of that line */
	bool unitless;
	struct cpu_so_far cpus[TB_MAX_CPUS];
};

static bool note_loss(struct surveyor *surveyor, const struct ftrace_line *line)
{
	struct cpu_so_far *cpu = &surveyor->cpus[line->cpu];
	struct survey *survey = surveyor->survey;
	struct placed_gap *placed;

	if (cpu->open_gap) {
		uint64_t *count = &survey->gaps.items[cpu->open_gap - 1].gap.count;

		if (__builtin_add_overflow(*count, line->lost, count))
			*count = TB_UNKNOWN;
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
	return "save the trace with latency-format off, or with a plain `trace-cmd report`";
}

/* Such a line may be any CPU's, so it is a break in the whole trace. */
static bool note_unread(struct surveyor *surveyor)
{
	struct survey *survey = surveyor->survey;
	struct placed_gap *placed;

	if (!survey->unread++) {
		surveyor->first_unread = surveyor->text.line.number;
		surveyor->advice = advice_on(surveyor->text.line.text);
	}
	if (surveyor->unread_gap) {
		survey->gaps.items[surveyor->unread_gap - 1].gap.count++;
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
		.count = 1,
		.cpu = TB_ALL_CPUS,
		.cause = TB_GAP_TORN,
		.classes = TB_CLASS_ALL,
	};
	return true;
}

static void note_event(struct surveyor *surveyor, const struct ftrace_line *line)
{
	struct cpu_so_far *cpu = &surveyor->cpus[line->cpu];
	struct survey *survey = surveyor->survey;
	struct field fields[PATTERN_MAX_FIELDS];

	if (!surveyor->events++)
		survey->first_ns = line->time_ns;
	if (line->time_ns > cpu->time_ns)
		cpu->time_ns = line->time_ns;
	if (cpu->open_gap)
		survey->gaps.items[cpu->open_gap - 1].gap.until_ns = cpu->time_ns;
	if (line->time_ns > surveyor->last_ns)
		surveyor->last_ns = line->time_ns;
	if (surveyor->unread_gap)
		survey->gaps.items[surveyor->unread_gap - 1].gap.until_ns = surveyor->last_ns;
	cpu->open_gap = surveyor->unread_gap = 0;
	cpu->line = survey->last_line = surveyor->text.line.number;

	surveyor->unitless |= line->unitless;
	survey->has_waking |= field_is(&line->event, "sched_waking");
	survey->has_fork |= field_is(&line->event, "sched_process_fork");
	if (field_is(&line->event, "sched_switch") && ftrace_parse_switch(line->body, fields)) {
		survey->has_switches = true;
		state_learn(&survey->dialect, &fields[PREV_STATE]);
	}
}

static int by_place(const void *left, const void *right)
{
	const struct placed_gap *a = left, *b = right;

	if (a->after_line != b->after_line)
		return a->after_line < b->after_line ? -1 : 1;
	return (a->gap.cpu > b->gap.cpu) - (a->gap.cpu < b->gap.cpu);
}

static int conclude(struct surveyor *surveyor, struct meta *meta, struct tb_error *error)
{
	struct survey *survey = surveyor->survey;

	survey->page = surveyor->text.page;
	if (survey->unread && !surveyor->events)
		return error_set(
			error, TB_E_INPUT,
			"%s: line %" PRIu64
			" names a scheduler event, in a layout that tbuf does not read; %s",
			meta->path, surveyor->first_unread, surveyor->advice);
	if (survey->page && !surveyor->events && !surveyor->text.has_header)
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
	if (survey->gaps.count)
		qsort(survey->gaps.items, survey->gaps.count, ITEM_SIZE(&survey->gaps), by_place);
	return TB_OK;
}

static int walk(struct surveyor *surveyor, struct tb_error *error)
{
	struct ftrace_line line;
	int status;

	while ((status = ftrace_text_next(&surveyor->text, &line, error)) > 0) {
		if (line.kind == FTRACE_EVENT)
			note_event(surveyor, &line);
		else if (line.kind == FTRACE_UNREAD ? !note_unread(surveyor)
						    : !note_loss(surveyor, &line))
			return error_memory(error);
	}
	return status;
}

int ftrace_survey(struct input *input, struct meta *meta, struct survey *survey,
		  struct tb_error *error)
{
	struct surveyor *surveyor = calloc(1, sizeof(*surveyor));
	int status;

	if (!surveyor)
		return error_memory(error);
	surveyor->survey = survey;

	status = ftrace_text_open(&surveyor->text, input, meta, error);
	if (!status)
		status = walk(surveyor, error);
	if (!status)
		status = conclude(surveyor, meta, error);

	lines_close(surveyor->text.lines);
	free(surveyor);
	return status;
}
