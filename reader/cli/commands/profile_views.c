/* The rows of `tbuf profile`: functions, callers, the tree and frames. */
#include "reader/cli/commands/profile.h"

#include <inttypes.h>

#include "reader/analysis/call_selection.h"

#define NAME_BYTES 1024
#define INDENT 2u
#define MAX_INDENTED_DEPTH 32u

static void set_thread(union cell *row, const struct call_stack *stack)
{
	row[PROFILE_THREAD].number = stack ? stack->ctx : TB_UNKNOWN;
	row[PROFILE_THREAD_NAME].text = stack ? stack_name(stack) : NULL;
}

/* Functions */

enum {
	FUNCTION = PROFILE_OWN_COLUMNS,
	ID,
	CALLS,
	TOTAL,
	SELF,
	CPU,
	SELF_CPU,
	MIN,
	MEDIAN,
	P99,
	MAX,
	INCOMPLETE,
	TOTAL_TICKS,
	SELF_TICKS,
	PMC1,
	PMC2,
	ADDRESS,
	SOURCE,
	LINE,
};

const struct column function_columns[FUNCTION_COLUMN_COUNT] = {
	PROFILE_THREAD_COLUMNS,
	[FUNCTION] = { "function", COLUMN_TEXT, 0 },
	[ID] = { "id", COLUMN_SIGNED, COLUMN_DETAIL },
	[CALLS] = { "calls", COLUMN_NUMBER, 0 },
	[TOTAL] = { "total_ns", COLUMN_DURATION, 0 },
	[SELF] = { "self_ns", COLUMN_DURATION, 0 },
	[CPU] = { "cpu_ns", COLUMN_DURATION, 0 },
	[SELF_CPU] = { "self_cpu_ns", COLUMN_DURATION, COLUMN_DETAIL },
	[MIN] = { "min_ns", COLUMN_DURATION, COLUMN_DETAIL },
	[MEDIAN] = { "median_ns", COLUMN_DURATION, 0 },
	[P99] = { "p99_ns", COLUMN_DURATION, 0 },
	[MAX] = { "max_ns", COLUMN_DURATION, 0 },
	[INCOMPLETE] = { "incomplete", COLUMN_NUMBER, COLUMN_DETAIL },
	[TOTAL_TICKS] = { "total_ticks", COLUMN_NUMBER, COLUMN_DETAIL },
	[SELF_TICKS] = { "self_ticks", COLUMN_NUMBER, COLUMN_DETAIL },
	[PMC1] = { "pmc1", COLUMN_NUMBER, COLUMN_DETAIL },
	[PMC2] = { "pmc2", COLUMN_NUMBER, COLUMN_DETAIL },
	[ADDRESS] = { "address", COLUMN_HEX, COLUMN_DETAIL },
	[SOURCE] = { "source", COLUMN_TEXT, COLUMN_DETAIL },
	[LINE] = { "line", COLUMN_NUMBER, COLUMN_DETAIL },
	[PROFILE_MAX_UNFINISHED] = { "max_unfinished", COLUMN_FLAG, COLUMN_DETAIL },
};

static void set_figures(union cell *row, const struct tb_profile_figures *figures)
{
	row[CALLS].number = figures->calls;
	row[TOTAL].number = figures->total_ns;
	row[SELF].number = figures->self_ns;
	row[CPU].number = figures->cpu_ns;
	row[SELF_CPU].number = figures->self_cpu_ns;
	row[MIN].number = figures->min_ns;
	row[MEDIAN].number = figures->median_ns;
	row[P99].number = figures->p99_ns;
	row[MAX].number = figures->max_ns;
	row[PROFILE_MAX_UNFINISHED].number =
		figures->max_ns == TB_UNKNOWN ? TB_UNKNOWN : figures->max_unfinished;
	row[INCOMPLETE].number = figures->incomplete;
	row[TOTAL_TICKS].number = figures->total_ticks;
	row[SELF_TICKS].number = figures->self_ticks;
	row[PMC1].number = figures->pmc[0];
	row[PMC2].number = figures->pmc[1];
}

static int show_functions(struct cli *cli, struct tb_profile *profile)
{
	union cell row[FUNCTION_COLUMN_COUNT];

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct profile_row *of = profile->rows.items[id];

		if (!tb_profile_calls(profile, id, TB_FRAME_TOTAL))
			continue;
		set_thread(row, of->stack);
		set_figures(row, tb_profile_figures(profile, id, TB_FRAME_TOTAL));
		row[FUNCTION].text = function_label(profile->meta, of->function);
		row[ID].integer = of->function->id;
		row[ADDRESS].number = tb_profile_address(profile, id);
		row[SOURCE].text = tb_profile_source(profile, id);
		row[LINE].number = tb_profile_line(profile, id);
		if (table_add(cli->table, row) != TB_CONTINUE)
			break;
	}
	return TB_OK;
}

const struct profile_view functions_view = { function_columns, FUNCTION_COLUMN_COUNT,
					     "-self_ns,-self_ticks,id", show_functions };

/* Callers */

enum {
	CALLER = PROFILE_OWN_COLUMNS,
	CALLEE,
	CALLER_CALLS,
	CALLER_TOTAL,
	CALLER_SELF,
	CALLER_COLUMNS,
};

static const struct column caller_columns[CALLER_COLUMNS] = {
	PROFILE_THREAD_COLUMNS,
	[CALLER] = { "caller", COLUMN_TEXT, 0 },
	[CALLEE] = { "function", COLUMN_TEXT, 0 },
	[CALLER_CALLS] = { "calls", COLUMN_NUMBER, 0 },
	[CALLER_TOTAL] = { "total_ns", COLUMN_DURATION, 0 },
	[CALLER_SELF] = { "self_ns", COLUMN_DURATION, 0 },
};

/*
 * A C++ name may be given without its parameters, and then means every overload. A template's
 * label begins with its return type, which may be left out too.
 */
static bool label_names(const char *label, const char *wanted)
{
	size_t length = strlen(wanted);

	for (const char *at = label; length && (at = strstr(at, wanted)); at++)
		if ((at == label || at[-1] == ' ') && (!at[length] || at[length] == '('))
			return at == label || strchr(at, '(');
	return false;
}

static bool is_called(struct meta *meta, const struct function *function, const char *wanted)
{
	uint64_t id;

	return label_names(function_label(meta, function), wanted) ||
	       (parse_number(wanted, &id) && (int64_t)id == function->id);
}

static void add_callers(struct cli *cli, struct tb_profile *profile, const struct profile_row *of)
{
	const struct tb_profile_caller *caller;
	union cell row[CALLER_COLUMNS];
	size_t cursor = 0;

	set_thread(row, of->stack);
	row[CALLEE].text = function_label(profile->meta, of->function);
	while ((caller = tb_profile_callers(profile, of->id, TB_FRAME_TOTAL, &cursor))) {
		row[CALLER].text = NULL;
		if (caller->id != TB_PROFILE_NO_ID)
			row[CALLER].text = function_label(
				profile->meta, profile->rows.items[caller->id]->function);
		row[CALLER_CALLS].number = caller->calls;
		row[CALLER_TOTAL].number = caller->total_ns;
		row[CALLER_SELF].number = caller->self_ns;
		table_add(cli->table, row);
	}
}

static int show_callers(struct cli *cli, struct tb_profile *profile)
{
	const char *wanted = cli_value(cli, "callers");
	bool found = false;

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		if (tb_profile_calls(profile, id, TB_FRAME_TOTAL) &&
		    is_called(profile->meta, profile->rows.items[id]->function, wanted)) {
			add_callers(cli, profile, profile->rows.items[id]);
			found = true;
		}
	}
	return found ? TB_OK
		     : cli_usage(
			       cli,
			       "no call of \"%s\" is in the profile; without --callers it lists the functions",
			       wanted);
}

const struct profile_view callers_view = { caller_columns, CALLER_COLUMNS,
					   "-total_ns,-calls,caller", show_callers };

/* The tree */

enum {
	NODE_DEPTH = PROFILE_OWN_COLUMNS,
	NODE_CALLS,
	NODE_TOTAL,
	NODE_SELF,
	NODE_CPU,
	NODE_FUNCTION,
	NODE_COLUMNS,
};

static const struct column node_columns[NODE_COLUMNS] = {
	PROFILE_THREAD_COLUMNS,
	[NODE_DEPTH] = { "depth", COLUMN_NUMBER, COLUMN_DETAIL },
	[NODE_CALLS] = { "calls", COLUMN_NUMBER, 0 },
	[NODE_TOTAL] = { "total_ns", COLUMN_DURATION, 0 },
	[NODE_SELF] = { "self_ns", COLUMN_DURATION, 0 },
	[NODE_CPU] = { "cpu_ns", COLUMN_DURATION, 0 },
	[NODE_FUNCTION] = { "function", COLUMN_TEXT, 0 },
};

static void indent(struct text *text, uint32_t depth)
{
	text_repeat(text, ' ',
		    (size_t)INDENT * (depth < MAX_INDENTED_DEPTH ? depth : MAX_INDENTED_DEPTH));
	if (depth > MAX_INDENTED_DEPTH)
		text_printf(text, "[%" PRIu32 "] ", depth);
}

/* A node with no calls is there only as the way to some that were selected. */
static int show_tree(struct cli *cli, struct tb_profile *profile)
{
	bool scheduled = calls_summary(profile->calls)->scheduled;
	union cell row[NODE_COLUMNS];
	char label[NAME_BYTES];

	for (const struct call_node *node = profile->tree.first_root; node;
	     node = call_tree_next(node)) {
		struct text text = text_in(label, sizeof(label));
		bool timed = node->calls && !profile->has_untimed;

		if (!node->function)
			continue;
		if (cli->view.format == FORMAT_TABLE)
			indent(&text, node->depth - 1);
		text_add(&text, function_label(profile->meta, node->function));

		set_thread(row, profile->options.by_thread ? node->stack : NULL);
		row[NODE_DEPTH].number = node->depth - 1;
		row[NODE_CALLS].number = node->calls;
		row[NODE_TOTAL].number = timed ? node->total_ns : TB_UNKNOWN;
		row[NODE_SELF].number = timed ? node->self_ns : TB_UNKNOWN;
		row[NODE_CPU].number = timed && scheduled ? node->cpu_ns : TB_UNKNOWN;
		row[NODE_FUNCTION].text = text_string(&text);
		if (table_add(cli->table, row) != TB_CONTINUE)
			break;
	}
	return TB_OK;
}

const struct profile_view tree_view = { node_columns, NODE_COLUMNS, NULL, show_tree };

/* Frames */

enum {
	FRAME_NAME,
	FRAME_NUMBER,
	FRAME_TIME,
	FRAME_DURATION,
	FRAME_CALLS,
	FRAME_COLUMNS,
};

static const struct column frame_columns[FRAME_COLUMNS] = {
	[FRAME_NAME] = { "frame", COLUMN_TEXT, 0 },
	[FRAME_NUMBER] = { "number", COLUMN_NUMBER, 0 },
	[FRAME_TIME] = { "time_ns", COLUMN_TIME, COLUMN_IS_WHEN },
	[FRAME_DURATION] = { "duration_ns", COLUMN_DURATION, 0 },
	[FRAME_CALLS] = { "calls", COLUMN_NUMBER, 0 },
};

static int show_frames(struct cli *cli, struct tb_profile *profile)
{
	const struct tb_frame *frame;
	union cell row[FRAME_COLUMNS];

	if (!tb_profile_frame(profile, 0))
		cli_note("%s has no frames; mark them with tb_frame_begin() and tb_frame_end()",
			 cli->source);
	for (uint32_t i = 0; (frame = tb_profile_frame(profile, i)); i++) {
		row[FRAME_NAME].text = frame->name;
		row[FRAME_NUMBER].number = frame->number;
		row[FRAME_TIME].number = frame->time_ns;
		row[FRAME_DURATION].number = frame->duration_ns;
		row[FRAME_CALLS].number = frame->calls;
		if (table_add(cli->table, row) != TB_CONTINUE)
			break;
	}
	return TB_OK;
}

const struct profile_view frames_view = { frame_columns, FRAME_COLUMNS, "-duration_ns,time_ns",
					  show_frames };
