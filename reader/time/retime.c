/* A recording holds each entry's TSC and kernel clock, so a user can still correct its clocks. */
#include "reader/time/retime.h"

#include <string.h>

#include "reader/os/monotonic.h"

/* The least time between rounds, beyond what the corrections can move one CPU past another. */
#define ROUND_NS (100 * NS_PER_MS)

void retime_init(struct retiming *retiming, const struct clock *clock, struct meta *meta)
{
	*retiming = (struct retiming){ .clock = clock, .cpus = meta->header.cpus };
	feed_init(&retiming->recorded, meta);
}

void retime_free(struct retiming *retiming)
{
	feed_free(&retiming->recorded);
}

static void pass_gap(struct retiming *retiming, struct feed *feed, const struct tb_gap *gap)
{
	struct queue *queue;

	/* The merge recreates these from the entries that report them. */
	if (gap->cause == TB_GAP_PAUSED)
		return;
	queue = feed_queue(feed, gap->cpu < retiming->cpus ? gap->cpu : retiming->last_cpu);
	if (queue)
		queue_push_gap(feed, queue, gap);
}

static void pass_record(struct retiming *retiming, struct feed *feed,
			const struct tb_record *record)
{
	bool implied = record->flags & TB_RECORD_IMPLIED;
	struct queue *queue = record->cpu < retiming->cpus ? feed_queue(feed, record->cpu) : NULL;
	struct tb_record *copy;
	uint64_t *words;

	if (record->cpu >= retiming->cpus)
		meta_warn(feed->meta, "an entry of a CPU that has no ring is left out");
	copy = queue ? queue_push(feed, queue, record->word_count, &words) : NULL;
	if (!copy)
		return;

	*copy = *record;
	copy->words = memcpy(words, record->words, record->word_count * sizeof(*words));
	copy->flags &= ~(TB_RECORD_LATE | TB_RECORD_NO_TSC);
	copy->flags |= implied ? TB_RECORD_NO_TSC : 0;
	retiming->last_cpu = record->cpu;
}

/* The greatest distance in time between two entries that the corrections can reorder. */
static double reach_ns(const struct retiming *retiming)
{
	const struct clock *clock = retiming->clock;
	uint64_t stated = clock->meta->header.tsc_hz;
	double hz = clock->hz ? (double)clock->hz : NS_PER_S;
	double most = 0;

	for (size_t cpu = 0; cpu < clock->cpus.count; cpu++) {
		const struct cpu_clock *queue = &clock->cpus.items[cpu];
		double ns =
			__builtin_fabs((double)queue->offset_ns) + (double)queue->skew / hz * 1e9;

		most = ns > most ? ns : most;
	}
	return ROUND_NS + 2 * most * hz / (stated ? (double)stated : NS_PER_S);
}

int retime_pull(struct retiming *retiming, struct source *source, struct feed *feed,
		struct tb_error *error)
{
	int pulled = source->pull(source, &retiming->recorded, 0, error);
	struct queue *queue = feed_queue(&retiming->recorded, 0);
	uint64_t now_ns = retiming->round_ns;

	for (; queue && queue->first; queue_drop_batch(&retiming->recorded, queue)) {
		for (uint32_t i = 0; i < queue->first->count; i++) {
			const struct tb_record *record = &queue->first->records[i];

			if (record->kind == KIND_GAP) {
				pass_gap(retiming, feed, record_gap(record));
				continue;
			}
			pass_record(retiming, feed, record);
			if (record->time_ns > now_ns && record->time_ns != TB_UNKNOWN)
				now_ns = record->time_ns;
		}
	}

	/* Without rounds, a silent CPU would keep all that the others log in memory. */
	if (pulled == PULL_IDLE || (double)(now_ns - retiming->round_ns) > reach_ns(retiming)) {
		retiming->round_ns = now_ns;
		feed_round(feed);
	}
	return pulled;
}
