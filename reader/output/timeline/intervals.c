/* Collects a schedule's intervals from the scheduler's model, so that both know the same. */
#include "reader/output/timeline/intervals.h"

#include <stdlib.h>

#include "reader/base/record.h"
#include "reader/base/spool.h"
#include "reader/model/pairing.h"
#include "reader/model/trace.h"

#define BLOCK_INTERVALS 1024u

/* The time that a block of intervals spans, by which most blocks can be passed over. */
struct block {
	uint64_t from_ns;
	uint64_t until_ns;
};

struct thread_note {
	bool has_object;
	bool had_object;
	uint64_t object;      /* what it has said it will wait for */
	uint64_t last_object; /* what it waited for before its present run */
};

struct cpu_note {
	bool in_gap;
	uint64_t gap_from_ns;
	const struct tb_thread *running; /* by its last switch, unless a gap came after that */
	uint64_t run_from_ns;
};

struct intervals {
	struct tb_trace *trace;
	const struct selection *kept;
	struct spool spool;
	ARRAY(struct block) blocks;
	ARRAY(struct thread_note) threads;
	ARRAY(struct cpu_note) cpus;
	struct pairing *pairing;
	struct tb_error error;
};

static bool is_kept(const struct intervals *all, const struct interval *interval)
{
	uint64_t first_ns;

	if (!all->kept)
		return true;
	first_ns = tb_trace_info(all->trace)->first_ns;
	return interval->until_ns >= selection_since(all->kept, first_ns) &&
	       interval->from_ns <= selection_until(all->kept, first_ns);
}

static void add(struct intervals *all, struct interval interval)
{
	size_t index = all->spool.count;
	struct interval *added;
	struct block *block;

	if (all->error.status || !is_kept(all, &interval))
		return;
	block = array_at(&all->blocks, index / BLOCK_INTERVALS);
	if (!block) {
		(void)error_memory(&all->error);
		return;
	}
	added = spool_push(&all->spool, &all->error);
	if (!added)
		return;

	*added = interval;
	if (index % BLOCK_INTERVALS == 0 || interval.from_ns < block->from_ns)
		block->from_ns = interval.from_ns;
	if (interval.until_ns > block->until_ns)
		block->until_ns = interval.until_ns;
}

static enum tb_next verdict(const struct intervals *all)
{
	return all->error.status ? TB_STOP : TB_CONTINUE;
}

static enum tb_next out_of_memory(struct intervals *all)
{
	(void)error_memory(&all->error);
	return TB_STOP;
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

static enum tb_next on_switch(void *user, const void *event)
{
	const struct tb_switch_data *data = event;
	const struct tb_thread *thread = data->next;
	uint64_t ready_at = data->time_ns - data->ready_ns;
	struct intervals *all = user;
	struct interval wait;

	if (data->run_ns != TB_UNKNOWN)
		add(all, stretch(thread->id ? ACTIVITY_RUNNING : ACTIVITY_IDLE, data->time_ns,
				 data->time_ns + data->run_ns, thread, data->cpu));
	if (data->ready_ns == TB_UNKNOWN)
		return verdict(all);
	add(all, stretch(ACTIVITY_READY, ready_at, data->time_ns, thread, data->cpu));
	if (data->wait_ns == TB_UNKNOWN || !data->wait_ns)
		return verdict(all);

	wait = stretch(ACTIVITY_WAITING, ready_at - data->wait_ns, ready_at, thread, data->cpu);
	wait.reason = (uint8_t)data->wait_state;
	if (thread->index < all->threads.count && all->threads.items[thread->index].had_object)
		wait.detail = all->threads.items[thread->index].last_object;
	add(all, wait);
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

static enum tb_next on_irq(void *user, const void *event)
{
	const struct tb_irq_data *data = event;

	if (!data->depth && data->total_ns != TB_UNKNOWN)
		add(user, stretch(ACTIVITY_IRQ, data->time_ns, data->time_ns + data->total_ns, NULL,
				  data->cpu));
	return verdict(user);
}

/* Ends a run of which the model gives no length, since it meets a gap or is timed in mere ticks. */
static void cut_run(struct intervals *all, uint32_t index, uint64_t until_ns)
{
	struct cpu_note *cpu = &all->cpus.items[index];

	if (cpu->running && cpu->run_from_ns < until_ns)
		add(all, stretch(cpu->running->id ? ACTIVITY_RUNNING : ACTIVITY_IDLE,
				 cpu->run_from_ns, until_ns, cpu->running, index));
	cpu->running = NULL;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	uint64_t from_ns = gap->from_ns == TB_UNKNOWN ? 0 : gap->from_ns;
	struct intervals *all = user;
	struct cpu_note *cpu;

	pairing_gap(all->pairing, gap);
	if (!(gap->classes & TB_CLASS_SCHED))
		return TB_CONTINUE;
	for (uint32_t i = 0; i < all->cpus.count; i++)
		if (gap->cpu == i || gap->cpu == TB_ALL_CPUS)
			cut_run(all, i, from_ns);
	if (gap->cpu == TB_ALL_CPUS) {
		add(all, stretch(ACTIVITY_GAP, from_ns,
				 gap->until_ns == TB_UNKNOWN ? gap->time_ns : gap->until_ns, NULL,
				 EVERY_CPU));
		return verdict(all);
	}

	cpu = array_at(&all->cpus, gap->cpu);
	if (!cpu)
		return out_of_memory(all);
	if (!cpu->in_gap)
		*cpu = (struct cpu_note){ .in_gap = true, .gap_from_ns = from_ns };
	return TB_CONTINUE;
}

/* A switch's data comes when its run ends, and by then the thread may have named another object. */
static bool note_object(struct intervals *all, const struct tb_record *record)
{
	bool blocks = record_type(record) == TB_EV_BLOCK;
	const struct tb_thread *thread =
		tb_trace_thread(all->trace, record->cpu, blocks ? record->ctx : record->words[0]);
	struct thread_note *note;

	if (!thread)
		return true;
	note = array_at(&all->threads, thread->index);
	if (!note)
		return false;

	if (blocks) {
		note->object = record->words[0];
	} else {
		note->last_object = note->object;
		note->had_object = note->has_object;
	}
	note->has_object = blocks;
	return true;
}

static bool note_cpu(struct intervals *all, const struct tb_record *record)
{
	struct cpu_note *cpu = array_at(&all->cpus, record->cpu);

	if (!cpu)
		return false;
	if (cpu->in_gap)
		add(all,
		    stretch(ACTIVITY_GAP, cpu->gap_from_ns, record->time_ns, NULL, record->cpu));
	cpu->in_gap = false;

	if (record_type(record) == TB_EV_SWITCH) {
		if (trace_meta(all->trace)->timeless && cpu->running &&
		    cpu->running->id == record->ctx)
			cut_run(all, record->cpu, record->time_ns);
		cpu->running = tb_trace_thread(all->trace, record->cpu, record->words[0]);
		cpu->run_from_ns = record->time_ns;
	}
	return true;
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	uint32_t type = record_type(record);
	struct intervals *all = user;
	struct partner partner;
	int paired;

	if (record->flags & TB_RECORD_IMPLIED)
		return TB_CONTINUE;
	if (!note_cpu(all, record))
		return out_of_memory(all);

	paired = pairing_entry(all->pairing, record, 0, &partner);
	if (paired < 0 ||
	    ((type == TB_EV_SWITCH || type == TB_EV_BLOCK) && !note_object(all, record)))
		return out_of_memory(all);
	if (paired && type == TB_EV_LOCK_RELEASE && partner.duration_ns != TB_UNKNOWN) {
		struct interval hold =
			stretch(ACTIVITY_HOLDING, partner.time_ns, record->time_ns,
				tb_trace_thread(all->trace, record->cpu, record->ctx), record->cpu);

		hold.detail = record->words[0];
		add(all, hold);
	}
	return verdict(all);
}

int intervals_new(struct tb_trace *trace, const struct selection *kept, struct intervals **made,
		  struct tb_error *error)
{
	static enum tb_next (*const handlers[])(void *, const void *) = {
		[TB_STREAM_ENTRIES] = on_entry,
		[TB_STREAM_SWITCH_DATA] = on_switch,
		[TB_STREAM_READY_DATA] = on_ready,
		[TB_STREAM_IRQ_DATA] = on_irq,
	};
	struct intervals *all = calloc(1, sizeof(*all));
	int status = TB_OK;

	*made = all;
	if (!all)
		return error_memory(error);
	all->trace = trace;
	all->kept = kept;
	all->spool = SPOOL_OF(struct interval);
	all->pairing = pairing_new();
	if (!all->pairing)
		return error_memory(error);

	for (size_t stream = 0; !status && stream < COUNT_OF(handlers); stream++) {
		struct tb_consumer consumer = { .size = sizeof(consumer),
						.user = all,
						.event = handlers[stream],
						.gap = stream == TB_STREAM_ENTRIES ? on_gap
										   : NULL };

		status = tb_trace_consume(trace, (enum tb_stream)stream, &consumer, error);
	}
	return status;
}

void intervals_free(struct intervals *all)
{
	if (!all)
		return;
	spool_free(&all->spool);
	pairing_free(all->pairing);
	free(all->blocks.items);
	free(all->threads.items);
	free(all->cpus.items);
	free(all);
}

int intervals_status(const struct intervals *all, struct tb_error *error)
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

static inline void offer(const struct visit *visit, const struct interval *interval)
{
	if (interval->until_ns >= visit->from_ns && interval->from_ns <= visit->until_ns)
		visit->visit(visit->user, interval);
}

static void offer_open_state(const struct intervals *all, const struct visit *visit,
			     const struct tb_thread *thread, uint64_t last_ns)
{
	struct thread_state state = trace_thread_state(all->trace, thread);
	struct interval open =
		stretch(ACTIVITY_RUNNING, state.since_ns, last_ns, thread, state.cpu);

	if (state.since_ns > last_ns || state.status == THREAD_UNKNOWN ||
	    state.status == THREAD_EXITED || (!thread->id && state.status != THREAD_RUNNING))
		return;

	if (!thread->id)
		open.activity = ACTIVITY_IDLE;
	else if (state.status != THREAD_RUNNING)
		open.activity = state.status == THREAD_READY ? ACTIVITY_READY : ACTIVITY_WAITING;
	open.reason = (uint8_t)state.reason;
	open.detail = state.object;
	offer(visit, &open);
}

void intervals_visit(const struct intervals *all, uint64_t from_ns, uint64_t until_ns,
		     void (*visitor)(void *user, const struct interval *interval), void *user)
{
	const struct visit visit = { from_ns, until_ns, visitor, user };
	uint64_t last_ns = tb_trace_info(all->trace)->last_ns;
	const struct tb_thread *thread;

	for (size_t first = 0; first < all->spool.count; first += BLOCK_INTERVALS) {
		const struct block *block = &all->blocks.items[first / BLOCK_INTERVALS];

		if (block->until_ns < from_ns || block->from_ns > until_ns)
			continue;
		for (size_t i = first; i < first + BLOCK_INTERVALS && i < all->spool.count; i++)
			offer(&visit, spool_at(&all->spool, i));
	}

	for (uint32_t i = 0; (thread = trace_thread_at(all->trace, i)); i++)
		offer_open_state(all, &visit, thread, last_ns);
	for (uint32_t cpu = 0; cpu < all->cpus.count; cpu++) {
		struct interval gap =
			stretch(ACTIVITY_GAP, all->cpus.items[cpu].gap_from_ns, last_ns, NULL, cpu);

		if (all->cpus.items[cpu].in_gap)
			offer(&visit, &gap);
	}
}
