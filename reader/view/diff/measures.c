/*
 * The names of measures. A kind takes its own from the table in kinds.c, unless it has a row here.
 */
#include "reader/view/diff/measures.h"

#include "reader/view/tables/kinds.h"

struct compared_kind {
	const char *name;
	const char *measures[ASPECT_SHARE + 1]; /* those that the field has a word for */
};

static const struct compared_kind compared_kinds[INTERVAL_KINDS] = {
	[INTERVAL_READY] = { "ready", { [ASPECT_COUNT] = "switches" } },
	[INTERVAL_JOB] = { "job",
			   { [ASPECT_VALUE] = "response",
			     [ASPECT_CPU_TIME] = "exec",
			     [ASPECT_SHARE] = "share" } },
	[INTERVAL_DEADLINE] = { "deadline", { [ASPECT_FAILURES] = "missed" } },
	[INTERVAL_IRQ] = { "irq", { NULL } },
	[INTERVAL_FUNCTION] = { "function", { NULL } },
	[READING_QUEUE] = { "queue",
			    { [ASPECT_VALUE] = "queue-depth", [ASPECT_FAILURES] = "refused" } },
	[READING_HEAP] = { "heap", { [ASPECT_FAILURES] = "failed-allocs" } },
	[READING_STACK] = { "stack", { NULL } },
};

/* One with no name if there is none. */
static const struct explained_kind *explained(enum interval_kind kind)
{
	const struct explained_kind *row = explained_kinds;

	while (row->name && row->kind != kind)
		row++;
	return row;
}

const char *compared_kind_name(enum interval_kind kind)
{
	return compared_kinds[kind].name ? compared_kinds[kind].name : explained(kind)->name;
}

bool compared_kind_is_by_ends(enum interval_kind kind)
{
	return explained(kind)->by_ends;
}

void add_measure_name(struct text *text, enum interval_kind kind, enum diff_aspect aspect)
{
	static const char *const endings[] = { [ASPECT_VALUE] = "",
					       [ASPECT_CPU_TIME] = "-cpu",
					       [ASPECT_COUNT] = "",
					       [ASPECT_FAILURES] = "-errors",
					       [ASPECT_SHARE] = "-share" };

	if (compared_kinds[kind].measures[aspect])
		text_add(text, compared_kinds[kind].measures[aspect]);
	else
		text_printf(text, "%s%s", compared_kind_name(kind), endings[aspect]);
}
