/*
 * A finding is the effect of another if the two meet in time and have the same culprit. It is the
 * effect's worst case that counts, and any case of the cause.
 */
#include "reader/analysis/check/stories.h"

#include <stdlib.h>

#include "reader/base/must.h"

#define MOST_CASES 4096u
#define NO_CAUSE SIZE_MAX

static uint64_t id_of(const struct tb_thread *thread)
{
	return thread ? thread->id : TB_UNKNOWN;
}

void stories_note(struct findings *findings, const struct finding *finding, size_t order)
{
	enum story_depth depth = findings->rules[finding->kind].depth;

	if (depth == STORY_NONE || depth == STORY_SYMPTOM)
		return;
	*must(array_at(&findings->causes, findings->cause_count % MOST_CASES)) =
		(struct cause_case){ order,
				     { finding->time_ns, finding->until_ns },
				     id_of(finding->dispatch.thread),
				     finding->cpu };
	findings->cause_count++;
}

/* They share at least half of the shorter one. */
static bool meet(const struct time_range *cause, const struct finding *effect)
{
	uint64_t from_ns = later(cause->from_ns, effect->time_ns);
	uint64_t until_ns = earlier(cause->until_ns, effect->until_ns);

	return from_ns <= until_ns &&
	       until_ns - from_ns >= earlier(cause->until_ns - cause->from_ns,
					     effect->until_ns - effect->time_ns) /
					     2;
}

static bool is_deadlocked(const struct finding *deadlock, const struct tb_thread *thread)
{
	for (size_t i = 0; i < deadlock->cycle.count; i++)
		if (deadlock->cycle.items[i].thread == thread)
			return true;
	return false;
}

static bool same_culprit(const struct finding *cause, const struct cause_case *instance,
			 const struct finding *effect)
{
	const struct part *blame = &effect->blame;
	const struct tb_thread *thread = blame->ns ? blame->thread : effect->dispatch.thread;

	if (cause->cycle.count)
		return is_deadlocked(cause, effect->dispatch.thread) ||
		       is_deadlocked(cause, thread);
	if (cause->kind == FINDING_INVERSION)
		return instance->thread == id_of(effect->dispatch.thread);
	if (instance->thread != TB_UNKNOWN)
		return instance->thread == id_of(thread) &&
		       (!blame->ns || blame->cause != CAUSE_WAIT);

	/* The cause is an interrupt, or lies within one. */
	if (!blame->ns)
		return !thread && effect->cpu == instance->cpu;
	return blame->cause == CAUSE_IRQ && blame->cpu == instance->cpu &&
	       (cause->subject_kind != TB_NAME_IRQ || cause->subject == blame->irq);
}

/* The place in the list of the deepest cause. `places` gives each order's, plus 1. */
static size_t cause_of(const struct findings *findings, const size_t *places,
		       const struct finding *effect)
{
	enum story_depth depth = findings->rules[effect->kind].depth;
	size_t found = NO_CAUSE;

	/* An inversion is a fault of its own, whatever the intruder was doing. */
	if (effect->kind == FINDING_INVERSION)
		return NO_CAUSE;

	for (size_t i = 0; i < findings->causes.count; i++) {
		const struct cause_case *instance = &findings->causes.items[i];
		size_t place = places[instance->order];
		const struct finding *cause = place ? &findings->list.items[place - 1] : NULL;

		if (cause && findings->rules[cause->kind].depth < depth &&
		    meet(&instance->range, effect) && same_culprit(cause, instance, effect)) {
			found = place - 1;
			depth = findings->rules[cause->kind].depth;
		}
	}
	return found;
}

/* For each finding, the place of the one at the root of its story, which may be its own. */
static size_t *find_roots(struct findings *findings)
{
	struct finding *list = findings->list.items;
	size_t *places = must(calloc(findings->places.count + 1, sizeof(*places)));
	size_t *roots = must(calloc(findings->list.count, sizeof(*roots)));

	for (size_t i = 0; i < findings->list.count; i++)
		places[list[i].order] = i + 1;
	for (size_t i = 0; i < findings->list.count; i++) {
		size_t cause = cause_of(findings, places, &list[i]);

		roots[i] = cause == NO_CAUSE ? i : cause;
	}
	for (size_t i = 0; i < findings->list.count; i++)
		while (roots[i] != roots[roots[i]])
			roots[i] = roots[roots[i]];
	free(places);
	return roots;
}

/* A story stands where the worst of its findings stood. What may be a stall begins none. */
void stories_gather(struct findings *findings)
{
	size_t count = findings->list.count;
	struct finding *ranked;
	size_t *roots;
	size_t told = 0;

	if (!count)
		return;
	roots = find_roots(findings);
	ranked = must(calloc(count, sizeof(*ranked)));
	memcpy(ranked, findings->list.items, count * sizeof(*ranked));

	for (size_t i = 0; i < count; i++) {
		size_t root = roots[i];
		struct finding *head = &findings->list.items[told];

		if (root == NO_CAUSE)
			continue;
		roots[root] = NO_CAUSE;
		if (ranked[root].may_be_stall) {
			finding_free(&ranked[root]);
			findings->excused++;
			continue;
		}
		findings->list.items[told++] = ranked[root];
		for (size_t effect = i; effect < count; effect++) {
			if (roots[effect] != root)
				continue;
			roots[effect] = NO_CAUSE;
			ranked[effect].cause = head;
			findings->list.items[told++] = ranked[effect];
			head->effects++;
		}
	}
	findings->list.count = told;
	free(ranked);
	free(roots);
}
