/* Choosing the cases, and summing their parts by name. */
#include "reader/analysis/diff/causes.h"

#include <stdlib.h>

#include "reader/base/text.h"

/* A mean of fewer would be too much that of one case. */
#define FEWEST_BASELINE_CASES 3u
#define MOST_CAUSES 4096u

struct case_list {
	struct sample_case items[MOST_TYPICAL_CASES];
	size_t count;
};

static int slowest_first(const void *left, const void *right)
{
	const struct sample_case *a = left;
	const struct sample_case *b = right;

	if (a->value != b->value)
		return a->value > b->value ? -1 : 1;
	return (a->window.from_ns > b->window.from_ns) - (a->window.from_ns < b->window.from_ns);
}

static void list_cases(struct case_list *list, const struct samples *samples, bool slowest)
{
	const struct sample_batch *batch;

	for (size_t i = 0; !slowest && i < samples->typical.count; i++)
		list->items[list->count++] = samples->typical.items[i];
	for (size_t i = 0; slowest && (batch = samples_batch(samples, i)); i++)
		list->items[list->count++] = batch->greatest;
	if (slowest && samples_max_is_unfinished(samples))
		list->items[list->count++] = samples->at_least;
	qsort(list->items, list->count, sizeof(*list->items), slowest_first);
}

/* AFTER keeps those nearer to its figure than to BEFORE's, and BEFORE as many of its slowest. */
static void keep_slowest(struct case_list lists[SIDES], const struct change *change)
{
	double floor = (change->estimates[BEFORE].value + change->estimates[AFTER].value) / 2;

	while (lists[AFTER].count > 1 &&
	       (double)lists[AFTER].items[lists[AFTER].count - 1].value < floor)
		lists[AFTER].count--;
	lists[BEFORE].count = (size_t)earlier(lists[BEFORE].count,
					      later(lists[AFTER].count, FEWEST_BASELINE_CASES));
}

/* One long stall would outweigh all that moved the median, so the outer quarters are left out. */
static void keep_middle(struct case_list *list)
{
	size_t outer = list->count / 4;

	list->count -= 2 * outer;
	memmove(list->items, list->items + outer, list->count * sizeof(*list->items));
}

static void add_part(struct cause_changes *causes, enum diff_side side, const struct part *part,
		     struct tb_trace *trace)
{
	struct cause_change cause = { .part = *part };
	struct text text = text_in(cause.name, sizeof(cause.name));
	uint64_t id = part->thread ? part->thread->id : part->irq;
	const char *name = part->thread	      ? part->thread->name
			   : id != TB_UNKNOWN ? tb_trace_name(trace, TB_NAME_IRQ, id)
					      : NULL;
	size_t at = 0;

	if (name)
		text_add(&text, name);
	else if (id != TB_UNKNOWN)
		text_id(&text, id);
	text_string(&text);

	while (at < causes->list.count && (causes->list.items[at].part.cause != part->cause ||
					   strcmp(causes->list.items[at].name, cause.name) != 0))
		at++;
	if (at == MOST_CAUSES)
		return;
	if (at == causes->list.count)
		*must(array_push(&causes->list)) = cause;
	causes->list.items[at].mean_ns[side] += (double)part->ns;
}

/* A case that the history has forgotten is left out. */
static void add_case(struct cause_changes *causes, enum diff_side side,
		     const struct sample_case *sample, struct history *history)
{
	struct breakdown breakdown = { 0 };
	bool known = !sample->value;

	if (sample->window.until_ns > sample->window.from_ns) {
		breakdown_choose(&breakdown, sample->window);
		breakdown_settle(&breakdown, history);
	}
	for (size_t i = 0; i < breakdown.parts.count; i++)
		known |= breakdown.parts.items[i].cause != CAUSE_UNKNOWN;
	for (size_t i = 0; known && i < breakdown.parts.count; i++)
		add_part(causes, side, &breakdown.parts.items[i], history->trace);

	if (known && side == AFTER && !causes->cases[AFTER])
		causes->window = sample->window;
	causes->cases[side] += known;
	breakdown_free(&breakdown);
}

static int by_growth(const void *left, const void *right)
{
	const struct cause_change *a = left;
	const struct cause_change *b = right;
	double a_ns = a->mean_ns[AFTER] - a->mean_ns[BEFORE];
	double b_ns = b->mean_ns[AFTER] - b->mean_ns[BEFORE];

	if (a_ns != b_ns)
		return a_ns > b_ns ? -1 : 1;
	return a->part.cause != b->part.cause ? (int)a->part.cause - (int)b->part.cause
					      : strcmp(a->name, b->name);
}

bool causes_compare(struct cause_changes *causes, const struct change *change,
		    struct history *const histories[SIDES])
{
	struct case_list lists[SIDES] = { 0 };

	causes_free(causes);
	if (change->aspect > ASPECT_CPU_TIME)
		return false;
	causes->of_slowest = change->figure != FIGURE_MEDIAN;
	for (enum diff_side side = 0; side < SIDES; side++)
		list_cases(&lists[side], &change->series[side]->values, causes->of_slowest);
	if (causes->of_slowest)
		keep_slowest(lists, change);

	for (enum diff_side side = 0; side < SIDES; side++) {
		if (!causes->of_slowest)
			keep_middle(&lists[side]);
		for (size_t i = 0; i < lists[side].count; i++)
			add_case(causes, side, &lists[side].items[i], histories[side]);
		if (!causes->cases[side])
			return false;
		for (size_t i = 0; i < causes->list.count; i++)
			causes->list.items[i].mean_ns[side] /= (double)causes->cases[side];
	}
	if (causes->list.count)
		qsort(causes->list.items, causes->list.count, sizeof(struct cause_change),
		      by_growth);
	return causes->list.count;
}

void causes_free(struct cause_changes *causes)
{
	free(causes->list.items);
	*causes = (struct cause_changes){ 0 };
}
