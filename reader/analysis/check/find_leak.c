/*
 * A heap that only grows. Growth counts only if it is steady and goes on to the end of the trace,
 * so a heap that fills at start-up, or in one burst, is no leak.
 */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/base/must.h"

#define LEAK_STEPS 6u /* blocks, or rises of the level */
#define LEAK_NS 20000000u
#define QUARTERS 4u
#define SLICES (QUARTERS * QUARTERS) /* of the trace, so that its last quarter has quarters too */
#define LIFETIME_FACTOR 2u
#define MOST_GROWERS 65536u

struct site_growth {
	uint64_t heap;
	uint64_t ip;
	uint64_t lifetime_ns; /* of the longest-lived block that was released */

	/* Of its blocks that are live at the end, and far older than that. */
	const struct tb_thread *thread;
	struct {
		uint64_t blocks;
		uint64_t bytes;
		uint64_t first_ns;
	} slices[SLICES];
};

struct heap_growth {
	uint64_t heap;
	uint64_t allocations;
	uint64_t releases;
	uint64_t used; /* or unknown */
	uint64_t capacity;

	/* Since the level last fell. */
	uint64_t floor;
	uint64_t rises;
	struct time_range rising;
	uint64_t longest_pause_ns;
};

struct leak_watch {
	struct map heaps;
	struct map sites;
};

/* From the scheduler's start to the end. */
static struct time_range judged_range(const struct history *history)
{
	const struct tb_trace_info *info = tb_trace_info(history->trace);

	return (struct time_range){
		earlier(later(info->first_ns, history->start_ns), info->last_ns), info->last_ns
	};
}

static void take_level(struct leak_watch *watch, const struct interval *reading)
{
	struct heap_growth *heap = map_get(&watch->heaps, reading->subject.id);
	uint64_t used = is_at_least(reading) ? TB_UNKNOWN : reading->least;

	if (!heap && watch->heaps.count == MOST_GROWERS)
		return;
	if (!heap) {
		heap = must(map_make(&watch->heaps, reading->subject.id, sizeof(*heap)));
		*heap = (struct heap_growth){ .heap = reading->subject.id, .used = TB_UNKNOWN };
	}
	heap->allocations += reading->outcome == OUTCOME_ADDED;
	heap->releases += reading->outcome == OUTCOME_REMOVED;
	heap->capacity = reading->detail.level.capacity;

	if (used < heap->used || used == TB_UNKNOWN) {
		heap->floor = used;
		heap->rises = 0;
		heap->longest_pause_ns = 0;
	} else if (used > heap->used) {
		if (!heap->rises++)
			heap->rising = (struct time_range){ reading->from_ns, reading->from_ns };
		heap->longest_pause_ns =
			later(heap->longest_pause_ns, reading->from_ns - heap->rising.until_ns);
		heap->rising.until_ns = reading->from_ns;
	}
	heap->used = used;
}

/* NULL if there is no room. */
static struct site_growth *site_of(struct leak_watch *watch, const struct interval *block)
{
	uint64_t key = map_mix(block->subject.id, block->ip);
	struct site_growth *site;

	for (; (site = map_get(&watch->sites, key)); key++)
		if (site->heap == block->subject.id && site->ip == block->ip)
			return site;
	if (watch->sites.count == MOST_GROWERS)
		return NULL;

	site = must(map_make(&watch->sites, key, sizeof(*site)));
	site->heap = block->subject.id;
	site->ip = block->ip;
	return site;
}

static void take_block(struct findings *findings, struct site_growth *site,
		       const struct interval *block)
{
	const struct time_range range = judged_range(findings->history);
	size_t slice;

	if (!block->open)
		site->lifetime_ns = later(site->lifetime_ns, block->least);
	if (!block->open || !findings->ending || block->most == TB_UNKNOWN ||
	    block->from_ns < range.from_ns ||
	    (range.until_ns - block->from_ns) / LIFETIME_FACTOR < site->lifetime_ns)
		return;

	slice = (block->from_ns - range.from_ns) / ((range.until_ns - range.from_ns) / SLICES + 1);
	if (!site->slices[slice].blocks++ || block->from_ns < site->slices[slice].first_ns)
		site->slices[slice].first_ns = block->from_ns;
	site->slices[slice].bytes += block->amount;
	site->thread = block->thread;
}

static void take(struct findings *findings, void *state, const struct interval *interval)
{
	struct site_growth *site =
		interval->kind == INTERVAL_BLOCK ? site_of(state, interval) : NULL;

	if (interval->kind == READING_HEAP)
		take_level(state, interval);
	else if (site)
		take_block(findings, site, interval);
}

static struct finding leak_of(const struct heap_growth *heap, uint64_t until_ns)
{
	return (struct finding){ .kind = FINDING_LEAK,
				 .time_ns = TB_UNKNOWN,
				 .until_ns = until_ns,
				 .duration_ns = TB_UNKNOWN,
				 .subject_kind = TB_NAME_OBJECT,
				 .subject = heap->heap,
				 .variant = TB_UNKNOWN,
				 .leak = { .used = heap->used, .capacity = heap->capacity } };
}

/* Sums the last `count` slices into the finding. False unless each quarter of them has a block. */
static bool sum_slices(const struct site_growth *site, size_t count, struct finding *finding)
{
	uint32_t quarters = 0;

	for (size_t i = 0; i < count; i++) {
		size_t slice = SLICES - count + i;

		if (!site->slices[slice].blocks)
			continue;
		quarters |= 1u << (i * QUARTERS / count);
		finding->time_ns = earlier(finding->time_ns, site->slices[slice].first_ns);
		finding->leak.blocks += site->slices[slice].blocks;
		finding->leak.bytes += site->slices[slice].bytes;
	}
	return quarters == (1u << QUARTERS) - 1;
}

/* A cache that replaces blocks from before the trace keeps its new ones too, but does not grow. */
static void judge_site(struct findings *findings, const struct heap_growth *heap,
		       const struct site_growth *site)
{
	const struct time_range range = judged_range(findings->history);

	for (size_t count = SLICES; count >= QUARTERS; count -= QUARTERS) {
		struct finding finding = leak_of(heap, range.until_ns);

		if (!sum_slices(site, count, &finding) || finding.leak.blocks < LEAK_STEPS ||
		    range.until_ns - finding.time_ns < LEAK_NS ||
		    heap->allocations < heap->releases + finding.leak.blocks / 2)
			continue;
		finding.variant = site->ip;
		finding.severity = finding.leak.bytes;
		finding.dispatch = dispatch_of(site->thread);
		findings_add(findings, finding, NULL);
		return;
	}
}

/* For a heap that logs only its level. */
static void judge_level(struct findings *findings, const struct heap_growth *heap)
{
	const struct time_range range = judged_range(findings->history);
	struct finding finding = leak_of(heap, range.until_ns);
	uint64_t length_ns = range.until_ns - heap->rising.from_ns;

	if (heap->allocations || heap->rises < LEAK_STEPS || range.from_ns == range.until_ns ||
	    length_ns < later(LEAK_NS, (range.until_ns - range.from_ns) / QUARTERS) ||
	    later(heap->longest_pause_ns, range.until_ns - heap->rising.until_ns) >
		    length_ns / QUARTERS)
		return;
	finding.time_ns = heap->rising.from_ns;
	finding.severity = finding.leak.bytes = heap->used - heap->floor;
	findings_add(findings, finding, NULL);
}

static void judge(struct findings *findings, void *state)
{
	struct leak_watch *watch = state;
	const struct heap_growth *heap;
	const struct site_growth *site;

	for (size_t cursor = 0; (site = map_next(&watch->sites, &cursor));)
		if ((heap = map_get(&watch->heaps, site->heap)))
			judge_site(findings, heap, site);
	for (size_t cursor = 0; (heap = map_next(&watch->heaps, &cursor));)
		judge_level(findings, heap);
}

static void free_watch(void *state)
{
	struct leak_watch *watch = state;

	map_free(&watch->heaps, free);
	map_free(&watch->sites, free);
}

const struct detector leak_detector = { .state_size = sizeof(struct leak_watch),
					.intervals =
						KIND_BIT(READING_HEAP) | KIND_BIT(INTERVAL_BLOCK),
					.take = take,
					.finish = judge,
					.free = free_watch };
