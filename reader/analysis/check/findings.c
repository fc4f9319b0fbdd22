/* Keeps the worst case of each finding, and ranks them. */
#include "reader/analysis/check/findings.h"

#include <stdlib.h>

#include "reader/analysis/check/stories.h"
#include "reader/base/must.h"

/* So many occupants may be read for breakdowns, however short the history is. */
#define FREE_READS (1u << 20)

/* So many of the worst findings keep the parts of their breakdowns. */
#define KEPT_BREAKDOWNS 32u

static const struct tb_thread *telling_thread(const struct finding *finding)
{
	return finding->any_thread ? NULL : finding->dispatch.thread;
}

static bool is_same(const struct finding *a, const struct finding *b)
{
	return a->kind == b->kind && telling_thread(a) == telling_thread(b) &&
	       a->owner.thread == b->owner.thread && a->intruder.thread == b->intruder.thread &&
	       a->subject == b->subject && a->variant == b->variant && a->text == b->text;
}

static uint64_t hash_finding(const struct finding *finding)
{
	uint64_t hash =
		map_mix((uintptr_t)telling_thread(finding), (uintptr_t)finding->owner.thread);

	hash = map_mix(map_mix(hash, (uintptr_t)finding->intruder.thread), finding->subject);
	return map_mix(map_mix(hash, (uintptr_t)finding->text), finding->variant);
}

/* The earlier finding that is the same, or a new one with no case. NULL if there is no room. */
static struct finding *place_of(struct findings *findings, const struct finding *finding)
{
	uint64_t key = hash_finding(finding);
	struct finding *place;

	for (uintptr_t known; (known = (uintptr_t)map_get(&findings->places, key)); key++)
		if (is_same(&findings->list.items[known - 1], finding))
			return &findings->list.items[known - 1];

	if (findings->list.count >= MAX_FINDINGS && finding->rank != RANK_STOPPED &&
	    finding->rank != RANK_FAULT) {
		findings->left_out++;
		return NULL;
	}
	place = must(array_push(&findings->list));
	must(map_put(&findings->places, key, (void *)(uintptr_t)findings->list.count));
	return place;
}

void findings_add(struct findings *findings, struct finding finding, const struct window *window)
{
	struct finding *place = NULL;

	finding.rank = findings->rules[finding.kind].rank;
	finding.unfinished |= finding.dispatch.open;
	if (!finding.severity)
		finding.severity = finding.duration_ns;
	if (!finding.until_ns)
		finding.until_ns = window ? window->until_ns : finding.time_ns;
	if (finding.rank == RANK_FAULT ||
	    scope_meets(findings->scope, finding.time_ns, finding.until_ns))
		place = place_of(findings, &finding);
	if (place)
		stories_note(findings, &finding, (size_t)(place - findings->list.items));
	if (place && place->cases && finding.severity <= place->severity) {
		place->cases += !finding.continues;
		place = NULL;
	}
	if (!place) {
		finding_free(&finding);
		return;
	}

	finding.cases = later(place->cases + !finding.continues, 1);
	finding.order = (size_t)(place - findings->list.items);
	if (window)
		breakdown_choose(&finding.breakdown, *window);
	finding_free(place);
	*place = finding;
	findings->unpinned = finding.dispatch.thread;
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left;
	const struct finding *b = right;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	if (a->severity != b->severity)
		return a->severity > b->severity ? -1 : 1;
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static int compare_pointed(const void *left, const void *right)
{
	return compare_findings(*(struct finding *const *)left, *(struct finding *const *)right);
}

static void settle_one(struct findings *findings, struct finding *finding, size_t place)
{
	struct journal *occupants = &findings->history->occupants;
	uint64_t reads = occupants->reads;

	if (!finding->breakdown.settled &&
	    (!place || findings->explaining < occupants->count + FREE_READS)) {
		breakdown_settle(&finding->breakdown, findings->history);
		finding->blame = breakdown_blame(&finding->breakdown);
		if (finding->breakdown.chain.count) {
			finding->wait = finding->breakdown.chain.items->dispatch.left;
			finding->wait_ns = finding->breakdown.chain.items->ns;
		}
	}
	if (place >= KEPT_BREAKDOWNS && finding->breakdown.settled)
		breakdown_drop_parts(&finding->breakdown);
	if (place)
		findings->explaining += occupants->reads - reads;
}

void findings_settle(struct findings *findings)
{
	size_t count = findings->list.count;
	struct finding **ranked;

	if (!count)
		return;
	ranked = must(calloc(count, sizeof(struct finding *)));
	for (size_t i = 0; i < count; i++)
		ranked[i] = &findings->list.items[i];
	qsort(ranked, count, sizeof(struct finding *), compare_pointed);
	for (size_t i = 0; i < count; i++)
		settle_one(findings, ranked[i], i);
	free(ranked);
}

static bool is_confirmed(struct findings *findings, struct finding *finding)
{
	const struct detector *detector = findings->rules[finding->kind].detector;

	if (!detector)
		return true;
	finding->may_be_stall = detector->by_time_alone && findings->cpu_stalls;
	if (detector->confirm &&
	    !detector->confirm(findings, findings->runs[finding->kind].state, finding))
		return false;
	finding->may_be_stall &= !finding->every;

	/* A symptom may yet prove to have a cause. */
	if (!finding->may_be_stall || findings->rules[finding->kind].depth == STORY_SYMPTOM)
		return true;
	findings->excused++;
	return false;
}

void findings_rank(struct findings *findings)
{
	size_t kept = 0;

	findings->cpu_stalls |= masking_cpu_stalls(findings->history);
	for (size_t i = 0; i < findings->list.count; i++) {
		if (is_confirmed(findings, &findings->list.items[i]))
			findings->list.items[kept++] = findings->list.items[i];
		else
			finding_free(&findings->list.items[i]);
	}
	findings->list.count = kept;

	findings_settle(findings);
	if (findings->list.count)
		qsort(findings->list.items, findings->list.count, sizeof(struct finding),
		      compare_findings);
	stories_gather(findings);
}

void findings_keep(struct findings *findings)
{
	const struct keeping keeping = { .history = findings->history };

	findings->unpinned = NULL;
	for (size_t i = 0; i < findings->list.count; i++) {
		struct finding *finding = &findings->list.items[i];

		history_keep_dispatch(&keeping, &finding->dispatch);
		history_keep(&keeping, &finding->owner.thread, &finding->owner.name);
		history_keep(&keeping, &finding->intruder.thread, &finding->intruder.name);
		for (size_t step = 0; step < finding->cycle.count; step++)
			history_keep(&keeping, &finding->cycle.items[step].thread, NULL);
		history_keep(&keeping, &finding->victim.thread, &finding->victim.name);
		history_keep(&keeping, &finding->blame.thread, &finding->blame.name);
		history_keep(&keeping, &finding->blame.awaited, &finding->blame.awaited_name);
		breakdown_keep(&keeping, &finding->breakdown);
	}
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->list.count; i++)
		finding_free(&findings->list.items[i]);
	free(findings->list.items);
	free(findings->causes.items);
	map_free(&findings->places, NULL);

	for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
		struct detector_run *run = &findings->runs[kind];

		if (run->state && run->detector->free)
			run->detector->free(run->state);
		free(run->state);
	}
}
