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

/* Choosing */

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

static bool has_window(const struct sample_case *sample)
{
	return sample->window.until_ns > sample->window.from_ns;
}

/* False if a side has no case that could be explained, or none has any length. */
static bool list_both(struct case_list lists[SIDES], const struct change *change)
{
	bool of_slowest = change->figure != FIGURE_MEDIAN;
	bool usable[SIDES] = { false };
	bool any_window = false;

	for (enum diff_side side = 0; side < SIDES; side++)
		list_cases(&lists[side], &change->series[side]->values, of_slowest);
	if (of_slowest)
		keep_slowest(lists, change);

	for (enum diff_side side = 0; side < SIDES; side++) {
		if (!of_slowest)
			keep_middle(&lists[side]);
		for (size_t i = 0; i < lists[side].count; i++) {
			any_window |= has_window(&lists[side].items[i]);
			usable[side] |=
				has_window(&lists[side].items[i]) || !lists[side].items[i].value;
		}
	}
	return any_window && usable[BEFORE] && usable[AFTER];
}

static void choose_cases(struct causes *causes, const struct change *change)
{
	struct cause_changes *its = &causes->changes[causes->count];
	struct case_list lists[SIDES] = { 0 };

	if (!list_both(lists, change))
		return;
	causes->count++;
	its->change = change;
	its->of_slowest = change->figure != FIGURE_MEDIAN;

	for (enum diff_side side = 0; side < SIDES; side++) {
		causes->chosen[side].kinds |= KIND_BIT(change->series[side]->kind);
		for (size_t i = 0; i < lists[side].count; i++) {
			if (has_window(&lists[side].items[i]))
				*must(array_push(&causes->chosen[side].list)) =
					(struct chosen_case){ lists[side].items[i], its };
			else
				its->cases[side] += !lists[side].items[i].value;
		}
	}
}

static int by_beginning(const void *left, const void *right)
{
	uint64_t a_ns = ((const struct chosen_case *)left)->sample.window.from_ns;
	uint64_t b_ns = ((const struct chosen_case *)right)->sample.window.from_ns;

	return (a_ns > b_ns) - (a_ns < b_ns);
}

void causes_choose(struct causes *causes, const struct comparison *comparison, size_t most)
{
	for (size_t i = 0; i < comparison->changes.count && causes->count < most; i++) {
		const struct change *change = &comparison->changes.items[i];

		if (change->result <= CHANGE_SUSPECT && change->leads &&
		    change->aspect <= ASPECT_CPU_TIME)
			choose_cases(causes, change);
	}

	for (enum diff_side side = 0; side < SIDES; side++) {
		struct chosen_cases *chosen = &causes->chosen[side];

		chosen->side = side;
		chosen->trace = comparison->surveys[side]->intervals.trace;
		if (chosen->list.count)
			qsort(chosen->list.items, chosen->list.count, sizeof(struct chosen_case),
			      by_beginning);
	}
}

/* Summing */

static void add_cause(struct cause_list *list, const struct cause_change *cause)
{
	size_t at = 0;

	while (at < list->count && (list->items[at].part.cause != cause->part.cause ||
				    strcmp(list->items[at].name, cause->name) != 0))
		at++;
	if (at < list->count) {
		list->items[at].mean_ns[BEFORE] += cause->mean_ns[BEFORE];
		list->items[at].mean_ns[AFTER] += cause->mean_ns[AFTER];
	} else if (at < MOST_CAUSES) {
		*must(array_push(list)) = *cause;
	}
}

/* A second reading may not have come to a name yet, but its threads have the same indexes. */
static void add_part(const struct chosen_cases *chosen, struct cause_list *list,
		     const struct part *part)
{
	struct cause_change cause = { .part.cause = part->cause };
	struct text text = text_in(cause.name, sizeof(cause.name));
	const struct tb_thread *thread =
		part->thread ? trace_thread_at(chosen->trace, part->thread->index) : NULL;
	uint64_t id = part->thread ? part->thread->id : part->irq;
	const char *name = thread ? thread->name
			   : !part->thread && id != TB_UNKNOWN
				   ? tb_trace_name(chosen->trace, TB_NAME_IRQ, id)
				   : NULL;

	if (name)
		text_add(&text, name);
	else if (id != TB_UNKNOWN)
		text_id(&text, id);
	text_string(&text);
	cause.mean_ns[chosen->side] = (double)part->ns;
	add_cause(list, &cause);
}

/* A case that the history has forgotten is left out. */
void causes_add_case(const struct chosen_cases *chosen, const struct chosen_case *added,
		     struct history *history)
{
	struct cause_changes *causes = added->causes;
	struct breakdown breakdown = { 0 };
	bool known = !added->sample.value;

	breakdown_choose(&breakdown, added->sample.window);
	breakdown_settle(&breakdown, history);
	for (size_t i = 0; i < breakdown.parts.count; i++)
		known |= breakdown.parts.items[i].cause != CAUSE_UNKNOWN;
	for (size_t i = 0; known && i < breakdown.parts.count; i++)
		add_part(chosen, &causes->sums[chosen->side], &breakdown.parts.items[i]);

	if (known && chosen->side == AFTER &&
	    (!has_window(&causes->slowest) || slowest_first(&added->sample, &causes->slowest) < 0))
		causes->slowest = added->sample;
	causes->cases[chosen->side] += known;
	breakdown_free(&breakdown);
}

/* Comparing */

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

static void compare_sums(struct cause_changes *causes)
{
	struct cause_list *list = &causes->list;

	for (enum diff_side side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < causes->sums[side].count; i++) {
			causes->sums[side].items[i].mean_ns[side] /= (double)causes->cases[side];
			add_cause(list, &causes->sums[side].items[i]);
		}
	}
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), by_growth);
}

void causes_compare(struct causes *causes)
{
	for (size_t i = 0; i < causes->count; i++)
		if (causes->changes[i].cases[BEFORE] && causes->changes[i].cases[AFTER])
			compare_sums(&causes->changes[i]);
}

const struct cause_changes *causes_of(const struct causes *causes, const struct change *change)
{
	for (size_t i = 0; i < causes->count; i++) {
		const struct cause_list *list = &causes->changes[i].list;

		if (causes->changes[i].change == change && list->count &&
		    list->items->mean_ns[AFTER] > list->items->mean_ns[BEFORE])
			return &causes->changes[i];
	}
	return NULL;
}

void causes_free(struct causes *causes)
{
	for (enum diff_side side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < causes->count; i++)
			free(causes->changes[i].sums[side].items);
		free(causes->chosen[side].list.items);
	}
	for (size_t i = 0; i < causes->count; i++)
		free(causes->changes[i].list.items);
	*causes = (struct causes){ 0 };
}
