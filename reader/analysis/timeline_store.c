/* Collects a schedule's intervals from the scheduler's model, so that both know the same. */
#include "reader/analysis/timeline_store.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/event/record.h"
#include "reader/os/spool.h"
#include "reader/trace/trace.h"

#define BLOCK_INTERVALS 1024u

/* The time that a block of intervals spans, by which most blocks can be passed over. */
struct time_block {
	uint64_t from_ns;
	uint64_t until_ns;
};

struct cpu_gap {
	bool open;
	uint64_t from_ns;
};

/* Where the intervals that are made from slices go: into the store, or straight to a visitor. */
struct interval_sink {
	const struct meta *meta;
	enum tb_next (*take)(void *user, const struct interval *interval);
	void *user;
};

struct timeline_store {
	struct tb_trace *trace;
	const struct selection *kept;
	struct spool spool;
	ARRAY(struct time_block) blocks;
	ARRAY(struct cpu_gap) cpus;
	struct interval_sink sink;
	struct tb_error error;
};

static bool is_kept(const struct timeline_store *all, const struct interval *interval)
{
	uint64_t first_ns;

	if (!all->kept)
		return true;
	first_ns = tb_trace_info(all->trace)->first_ns;
	return interval->until_ns >= selection_since(all->kept, first_ns) &&
	       interval->from_ns <= selection_until(all->kept, first_ns);
}

static void add(struct timeline_store *all, struct interval interval)
{
	size_t index = all->spool.count;
	struct interval *added;
	struct time_block *block;

	if (all->error.status || !is_kept(all, &interval))
		return;
	block = must(array_at(&all->blocks, index / BLOCK_INTERVALS));
	added = spool_push(&all->spool, &all->error);
	if (!added)
		return;

	*added = interval;
	if (index % BLOCK_INTERVALS == 0 || interval.from_ns < block->from_ns)
		block->from_ns = interval.from_ns;
	if (interval.until_ns > block->until_ns)
		block->until_ns = interval.until_ns;
}

static enum tb_next verdict(const struct timeline_store *all)
{
	return all->error.status ? TB_STOP : TB_CONTINUE;
}

static struct interval stretch(enum activity activity, uint64_t from_ns, uint64_t until_ns,
			       const struct tb_thread *thread, uint32_t cpu)
{
	return (struct interval){ .from_ns = from_ns,
				  .until_ns = until_ns,
				  .detail = TB_UNKNOWN,
				  .thread = thread && thread->id ? thread->index : NO_THREAD,
				  .cpu = (uint16_t)cpu,
				  .activity = (uint8_t)activity };
}

/* A slice of no length has a place in the picture only if it is seen whole. */
static enum tb_next give(const struct interval_sink *sink, const struct interval *interval,
			 bool whole)
{
	bool timed = sink->meta->timeless ||
		     elapsed_ns(sink->meta, interval->from_ns, interval->until_ns) != TB_UNKNOWN;

	if (!timed || (!whole && interval->from_ns == interval->until_ns))
		return TB_CONTINUE;
	return sink->take(sink->user, interval);
}

static enum tb_next on_run(void *sink, const void *slice)
{
	const struct run_slice *run = slice;
	const struct interval interval =
		stretch(run->thread->id ? ACTIVITY_RUNNING : ACTIVITY_IDLE, run->from_ns,
			run->until_ns, run->thread, run->cpu);

	return give(sink, &interval, run->begin_seen);
}

static enum tb_next on_wait(void *sink, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct interval interval = stretch(wait->ready ? ACTIVITY_READY : ACTIVITY_WAITING,
					   wait->from_ns, wait->until_ns, wait->thread, wait->cpu);

	if (!wait->ready && !state_is_wait(wait->reason))
		return TB_CONTINUE;
	if (!wait->ready) {
		interval.reason = (uint8_t)wait->reason;
		interval.detail = wait->object;
	}
	return give(sink, &interval, wait->ready && wait->end_seen);
}

static enum tb_next on_irq(void *sink, const void *slice)
{
	const struct irq_slice *irq = slice;
	const struct interval interval =
		stretch(ACTIVITY_IRQ, irq->from_ns, irq->until_ns, NULL, irq->cpu);

	return give(sink, &interval, irq->at_least_ns == TB_UNKNOWN);
}

static enum tb_next on_hold(void *sink, const void *slice)
{
	const struct hold_slice *hold = slice;
	struct interval interval =
		stretch(ACTIVITY_HOLDING, hold->from_ns, hold->until_ns, hold->owner, hold->cpu);

	interval.detail = hold->lock;
	return give(sink, &interval, hold->end_seen);
}

static struct slice_handlers handlers_for(struct interval_sink *sink)
{
	return (struct slice_handlers){ sink, on_run, on_wait, on_irq, on_hold, NULL };
}

static enum tb_next keep(void *all, const struct interval *interval)
{
	add(all, *interval);
	return verdict(all);
}

static enum tb_next on_ready(void *user, const void *event)
{
	const struct tb_ready_data *data = event;
	uint64_t latency_ns = data->latency_ns == TB_UNKNOWN ? 0 : data->latency_ns;
	struct interval wake = stretch(ACTIVITY_WAKE, data->time_ns, data->time_ns + latency_ns,
				       data->thread, data->cpu);
	bool by_thread = !data->in_irq && data->readier && data->readier->id;

	wake.detail = by_thread ? data->readier->index : NO_THREAD;
	if (data->effect != TB_READY_REDUNDANT)
		add(user, wake);
	return verdict(user);
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	uint64_t from_ns = gap->from_ns == TB_UNKNOWN ? 0 : gap->from_ns;
	struct timeline_store *all = user;
	struct cpu_gap *cpu;

	if (!(gap->classes & TB_CLASS_SCHED))
		return TB_CONTINUE;
	if (gap->cpu == TB_ALL_CPUS) {
		add(all, stretch(ACTIVITY_GAP, from_ns,
				 gap->until_ns == TB_UNKNOWN ? gap->time_ns : gap->until_ns, NULL,
				 EVERY_CPU));
		return verdict(all);
	}

	cpu = must(array_at(&all->cpus, gap->cpu));
	if (!cpu->open)
		*cpu = (struct cpu_gap){ .open = true, .from_ns = from_ns };
	return TB_CONTINUE;
}

/* A CPU's next entry ends its gap. */
static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct timeline_store *all = user;
	struct cpu_gap *cpu = record->cpu < all->cpus.count ? &all->cpus.items[record->cpu] : NULL;

	if (!cpu || !cpu->open || (record->flags & TB_RECORD_IMPLIED))
		return TB_CONTINUE;
	cpu->open = false;
	add(all, stretch(ACTIVITY_GAP, cpu->from_ns, record->time_ns, NULL, record->cpu));
	return verdict(all);
}

int timeline_store_new(struct tb_trace *trace, const struct selection *kept,
		       struct timeline_store **made, struct tb_error *error)
{
	struct timeline_store *all = must(calloc(1, sizeof(*all)));
	const struct tb_consumer entries = {
		.size = sizeof(entries), .user = all, .event = on_entry, .gap = on_gap
	};
	const struct tb_consumer wakes = { .size = sizeof(wakes), .user = all, .event = on_ready };
	struct slice_handlers handlers;
	int status;

	*made = all;
	all->trace = trace;
	all->kept = kept;
	all->spool = SPOOL_OF(struct interval);
	all->sink = (struct interval_sink){ trace_meta(trace), keep, all };
	handlers = handlers_for(&all->sink);

	status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &entries, error);
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_READY_DATA, &wakes, error);
	return status ? status : trace_on_slices(trace, &handlers, error);
}

void timeline_store_free(struct timeline_store *all)
{
	if (!all)
		return;
	spool_free(&all->spool);
	free(all->blocks.items);
	free(all->cpus.items);
	free(all);
}

int timeline_store_status(const struct timeline_store *all, struct tb_error *error)
{
	if (all->error.status && error)
		*error = all->error;
	return all->error.status;
}

struct visit {
	uint64_t from_ns;
	uint64_t until_ns;
	void (*visit)(void *user, const struct interval *interval);
	void *user;
};

static inline enum tb_next offer(void *user, const struct interval *interval)
{
	const struct visit *visit = user;

	if (interval->until_ns >= visit->from_ns && interval->from_ns <= visit->until_ns)
		visit->visit(visit->user, interval);
	return TB_CONTINUE;
}

void timeline_store_visit(const struct timeline_store *all, uint64_t from_ns, uint64_t until_ns,
			  void (*visitor)(void *user, const struct interval *interval), void *user)
{
	struct visit visit = { from_ns, until_ns, visitor, user };
	struct interval_sink sink = { trace_meta(all->trace), offer, &visit };
	const struct slice_handlers handlers = handlers_for(&sink);
	uint64_t last_ns = tb_trace_info(all->trace)->last_ns;

	for (size_t first = 0; first < all->spool.count; first += BLOCK_INTERVALS) {
		const struct time_block *block = &all->blocks.items[first / BLOCK_INTERVALS];

		if (block->until_ns < from_ns || block->from_ns > until_ns)
			continue;
		for (size_t i = first; i < first + BLOCK_INTERVALS && i < all->spool.count; i++)
			offer(&visit, spool_at(&all->spool, i));
	}

	trace_visit_open(all->trace, &handlers);
	for (uint32_t cpu = 0; cpu < all->cpus.count; cpu++) {
		struct interval gap =
			stretch(ACTIVITY_GAP, all->cpus.items[cpu].from_ns, last_ns, NULL, cpu);

		if (all->cpus.items[cpu].open)
			offer(&visit, &gap);
	}
}
