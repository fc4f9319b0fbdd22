/*
 * The scheduling model.
 *
 * A gap on any CPU may hide a switch or a ready event of any thread that is not running. Rather
 * than visit every thread, a gap steps an epoch, and a thread's state counts only if it has the
 * present one.
 */
#include "reader/model/scheduler.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/base/record.h"

#define NO_EPOCH 0
#define FIRST_EPOCH 1
#define MAX_NAME_BYTES 256

void scheduler_init(struct scheduler *scheduler, struct meta *meta, struct consumers *consumers)
{
	*scheduler = (struct scheduler){ .meta = meta,
					 .consumers = consumers,
					 .epoch = FIRST_EPOCH,
					 .first_ns = TB_UNKNOWN,
					 .last_ns = TB_UNKNOWN };
}

static void free_all_but_threads(struct scheduler *scheduler)
{
	for (size_t i = 0; i < scheduler->cpus.count; i++)
		free(scheduler->cpus.items[i]);
	free(scheduler->cpus.items);
	map_free(&scheduler->by_id, NULL);
}

void scheduler_restart(struct scheduler *scheduler, struct consumers *consumers)
{
	struct scheduler old = *scheduler;

	free_all_but_threads(scheduler);
	scheduler_init(scheduler, old.meta, consumers);
	scheduler->one_clock = old.one_clock;
	scheduler->threads.items = old.threads.items;
	scheduler->threads.capacity = old.threads.capacity;
}

void scheduler_free(struct scheduler *scheduler)
{
	free_all_but_threads(scheduler);
	for (size_t i = 0; i < scheduler->threads.capacity; i++)
		free(scheduler->threads.items[i]);
	free(scheduler->threads.items);
}

/* Threads and CPUs */

static struct thread *new_thread(struct scheduler *scheduler, uint64_t id)
{
	size_t index = scheduler->threads.count;
	struct thread *thread = NULL;

	/* After a restart it is there already. */
	if (array_reserve(&scheduler->threads, index + 1)) {
		if (!scheduler->threads.items[index])
			scheduler->threads.items[index] = malloc(sizeof(*thread));
		thread = scheduler->threads.items[index];
	}
	if (!thread || (id && !map_put(&scheduler->by_id, id, thread))) {
		scheduler->meta->out_of_memory = true;
		return NULL;
	}

	*thread = (struct thread){
		.public = { .id = id,
			    .name = id ? NULL : "idle",
			    .index = (uint32_t)scheduler->threads.count,
			    .priority = TB_UNKNOWN_PRIORITY },
		.state = { .since_ns = TB_UNKNOWN,
			   .cpu = TB_ALL_CPUS,
			   .reason = TB_UNKNOWN_STATE,
			   .object = TB_UNKNOWN },
		.left_ns = TB_UNKNOWN,
	};
	scheduler->threads.count++;
	return thread;
}

static struct cpu *new_cpu(struct scheduler *scheduler, uint32_t index)
{
	struct cpu **place = array_at(&scheduler->cpus, index);
	struct cpu *cpu = place ? calloc(1, sizeof(*cpu)) : NULL;

	if (!cpu) {
		scheduler->meta->out_of_memory = true;
		return NULL;
	}
	cpu->info.first_ns = TB_UNKNOWN;
	cpu->info.last_ns = TB_UNKNOWN;
	*place = cpu;
	return cpu;
}

static inline struct cpu *known_cpu(const struct scheduler *scheduler, uint32_t index)
{
	return index < scheduler->cpus.count ? scheduler->cpus.items[index] : NULL;
}

struct cpu *scheduler_cpu(struct scheduler *scheduler, uint32_t index)
{
	struct cpu *cpu = known_cpu(scheduler, index);

	return cpu ? cpu : new_cpu(scheduler, index);
}

struct thread *scheduler_find(struct scheduler *scheduler, uint32_t index, uint64_t id)
{
	const struct cpu *cpu = id ? NULL : known_cpu(scheduler, index);

	return id ? map_get(&scheduler->by_id, id) : cpu ? cpu->idle : NULL;
}

/* The thread that is doing something. Even one that has exited may, until it is switched out. */
static inline struct thread *actor(struct scheduler *scheduler, struct cpu *cpu, uint64_t id)
{
	struct thread *thread;

	if (cpu->running && cpu->running->public.id == id)
		return cpu->running;
	thread = id ? map_get(&scheduler->by_id, id) : cpu->idle;
	if (!thread)
		thread = new_thread(scheduler, id);
	if (!id)
		cpu->idle = thread;
	return thread;
}

/* The thread that something is done to: after an exit, its id belongs to a new one. */
static inline struct thread *target(struct scheduler *scheduler, struct cpu *cpu, uint64_t id)
{
	struct thread *thread = actor(scheduler, cpu, id);

	return thread && thread->state.status == THREAD_EXITED && id ? new_thread(scheduler, id)
								     : thread;
}

static inline enum thread_status status_of(const struct scheduler *scheduler,
					   const struct thread *thread)
{
	enum thread_status status = thread->state.status;

	if ((status == THREAD_READY || status == THREAD_WAITING) &&
	    thread->epoch != scheduler->epoch)
		return THREAD_UNKNOWN;
	return status;
}

struct thread_state scheduler_state(const struct scheduler *scheduler, const struct thread *thread)
{
	struct thread_state state = thread->state;

	state.status = status_of(scheduler, thread);
	if (state.status == THREAD_UNKNOWN)
		state.since_ns = TB_UNKNOWN;
	if (state.status != THREAD_WAITING && state.status != THREAD_RUNNING)
		state.object = TB_UNKNOWN;
	return state;
}

static inline void become(struct scheduler *scheduler, struct thread *thread,
			  enum thread_status status, uint64_t now_ns)
{
	thread->state.status = status;
	thread->state.since_ns = now_ns;
	thread->epoch = scheduler->open_gaps ? NO_EPOCH : scheduler->epoch;
}

/* Whether anyone takes joined rows. If not, the states are kept and most of each row is spared. */
static inline bool joins(const struct scheduler *scheduler)
{
	return scheduler->consumers->streams &
	       (1u << TB_STREAM_SWITCH_DATA | 1u << TB_STREAM_READY_DATA);
}

/* Ready events */

static inline void make_ready(struct scheduler *scheduler, struct thread *thread,
			      enum thread_status status, uint64_t now_ns)
{
	if (status != THREAD_WAITING)
		thread->left_ns = TB_UNKNOWN;
	become(scheduler, thread, THREAD_READY, now_ns);
}

static void finish_wake(struct scheduler *scheduler, struct thread *thread)
{
	if (!thread->has_wake)
		return;
	thread->has_wake = false;
	consumers_event(scheduler->consumers, TB_STREAM_READY_DATA, &thread->wake);
}

static void credit_readier(struct tb_switch_data *row, const struct tb_ready_data *wake)
{
	row->readier = wake->readier;
	row->readier_name = wake->readier_name;
	row->readied_in_irq = wake->in_irq;
	row->readier_irq = wake->irq;
}

/* A wake-up that comes after the switch that it caused shows that two CPUs' clocks differ. */
static bool pair_across_skew(struct scheduler *scheduler, struct thread *thread,
			     struct tb_ready_data *wake)
{
	struct cpu *other = known_cpu(scheduler, thread->state.cpu);

	if (scheduler->one_clock || wake->cpu == thread->state.cpu || !other || !other->lacks_wake)
		return false;

	other->lacks_wake = false;
	credit_readier(&other->row, wake);
	wake->effect = TB_READY_WOKE;
	meta_warn(
		scheduler->meta,
		"a thread runs on CPU %u before CPU %u makes it ready: that CPU's clock is behind by at least %" PRIu64
		" ns (--clock-offset %u=+%" PRIu64 "ns), or a wake-up path lacks tb_ready()",
		thread->state.cpu, wake->cpu, wake->time_ns - other->row.time_ns, thread->state.cpu,
		wake->time_ns - other->row.time_ns);
	return true;
}

static void on_ready(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	const struct interrupts *interrupts = &cpu->interrupts;
	struct thread *readier =
		record->flags & TB_RECORD_NO_CTX ? NULL : actor(scheduler, cpu, record->ctx);
	struct thread *thread = target(scheduler, cpu, record->words[0]);
	enum thread_status status;
	struct tb_ready_data wake;

	if (!thread)
		return;
	status = status_of(scheduler, thread);
	if (!joins(scheduler) && status != THREAD_RUNNING) {
		if (thread->public.id && status != THREAD_READY)
			make_ready(scheduler, thread, status, record->time_ns);
		return;
	}

	wake = (struct tb_ready_data){
		.index = scheduler->readies++,
		.time_ns = record->time_ns,
		.number = record->flags & TB_RECORD_NO_NUMBER ? TB_UNKNOWN : record->number,
		.cpu = record->cpu,
		.flags = record->flags,
		.thread = &thread->public,
		.readier = readier ? &readier->public : NULL,
		.name = thread->public.name,
		.readier_name = readier ? readier->public.name : NULL,
		.effect = TB_READY_REDUNDANT,
		.in_irq = (record->kind & TB_ENTRY_IN_IRQ) || interrupts->depth,
		.irq = interrupts->depth ? interrupts->open[interrupts->depth - 1].irq : TB_UNKNOWN,
		.latency_ns = TB_UNKNOWN,
	};

	if (!thread->public.id || status == THREAD_READY ||
	    (status == THREAD_RUNNING && pair_across_skew(scheduler, thread, &wake))) {
		consumers_event(scheduler->consumers, TB_STREAM_READY_DATA, &wake);
		return;
	}

	/* For a running thread it is only remembered, and counts as redundant until it is used. */
	finish_wake(scheduler, thread);
	if (status != THREAD_RUNNING) {
		wake.effect = TB_READY_WOKE;
		make_ready(scheduler, thread, status, record->time_ns);
	}
	thread->wake = wake;
	thread->has_wake = true;
}

/* Switches */

/* Ends the CPU's run with nothing known of its end. */
static void abandon_run(struct scheduler *scheduler, struct cpu *cpu)
{
	struct thread *thread = cpu->running;

	if (!thread)
		return;
	cpu->running = NULL;
	cpu->lacks_wake = false;
	if (thread->state.status == THREAD_RUNNING && thread->state.cpu == cpu->row.cpu) {
		thread->state.status = THREAD_UNKNOWN;
		finish_wake(scheduler, thread);
	}
	consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, &cpu->row);
}

static void end_run(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct tb_switch_data *row = &cpu->row;

	if (!cpu->running)
		return;
	if (cpu->running->public.id != record->ctx) {
		meta_warn(scheduler->meta,
			  "CPU %u: thread %#" PRIx64 " is switched out, but %#" PRIx64
			  " was the last switched in; a switch path lacks tb_switch()",
			  record->cpu, record->ctx, cpu->running->public.id);
		abandon_run(scheduler, cpu);
		return;
	}

	if (!joins(scheduler))
		return;

	row->end_state = TB_KIND_DETAIL(record->kind);
	row->run_ns = elapsed_ns(scheduler->meta, row->time_ns, record->time_ns);
	if (cpu->irq_doubts_then == cpu->interrupts.doubts && row->run_ns != TB_UNKNOWN)
		row->irq_ns = cpu->interrupts.total_ns - cpu->irq_ns_then;
	row->pmc[0] = counters_gain(&cpu->counters, &cpu->counters_then, 0);
	row->pmc[1] = counters_gain(&cpu->counters, &cpu->counters_then, 1);
	row->counter_set = counters_set(&cpu->counters);
	consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, row);
}

static void leave(struct scheduler *scheduler, struct thread *thread,
		  const struct tb_record *record)
{
	uint32_t state = TB_KIND_DETAIL(record->kind);
	bool was_running = thread->state.status == THREAD_RUNNING;

	/* It has been switched in elsewhere already, by a CPU whose clock is behind. */
	if (was_running && thread->state.cpu != record->cpu)
		return;

	if (was_running)
		thread->maybe_woken = thread->epoch != scheduler->epoch;
	else
		thread->maybe_woken = thread->has_wake || scheduler->epoch != FIRST_EPOCH;
	if (!was_running || !state_is_wait(state))
		finish_wake(scheduler, thread);
	thread->left_ns = record->time_ns;
	thread->state.reason = state;
	thread->state.cpu = record->cpu;
	become(scheduler, thread,
	       state == TB_EXITED     ? THREAD_EXITED
	       : state_is_wait(state) ? THREAD_WAITING
				      : THREAD_READY,
	       record->time_ns);
}

/* Fills in what came before the run. */
static void arrive(struct scheduler *scheduler, struct cpu *cpu, struct thread *thread)
{
	enum thread_status status = status_of(scheduler, thread);
	struct tb_switch_data *row = &cpu->row;

	if (status == THREAD_READY || (status == THREAD_WAITING && thread->has_wake)) {
		row->ready_ns = elapsed_ns(scheduler->meta, thread->state.since_ns, row->time_ns);
		if (thread->left_ns != TB_UNKNOWN) {
			row->wait_ns = elapsed_ns(scheduler->meta, thread->left_ns,
						  thread->state.since_ns);
			row->wait_state = thread->state.reason;
		}
		if (thread->has_wake) {
			credit_readier(row, &thread->wake);
			thread->wake.latency_ns = row->ready_ns;
			if (status == THREAD_WAITING)
				thread->wake.effect = TB_READY_DEFERRED;
		}
	} else if (status == THREAD_WAITING) {
		row->wait_state = thread->state.reason;
		cpu->lacks_wake = !thread->maybe_woken;
	}
	finish_wake(scheduler, thread);
}

static struct irq_scene scene_of(struct scheduler *scheduler, struct cpu *cpu,
				 const struct tb_record *record)
{
	return (struct irq_scene){ scheduler->meta, scheduler->consumers, &cpu->counters,
				   record->cpu, record->time_ns };
}

/* The part of the row that the switch itself gives, and that the compact form needs. */
static inline void log_switch(struct tb_switch_data *row, const struct tb_record *record,
			      const struct tb_thread *prev, const struct tb_thread *next)
{
	row->time_ns = record->time_ns;
	row->number = record->flags & TB_RECORD_NO_NUMBER ? TB_UNKNOWN : record->number;
	row->cpu = record->cpu;
	row->flags = record->flags;
	row->prev = prev;
	row->next = next;
	row->prev_priority = (int16_t)record->words[1];
	row->next_priority = next->priority;
	row->prev_state = TB_KIND_DETAIL(record->kind);
	row->wait_ns = TB_UNKNOWN;
}

static inline void start_join(struct scheduler *scheduler, struct tb_switch_data *row)
{
	row->index = scheduler->switches++;
	row->readier = NULL;
	row->prev_name = row->prev->name;
	row->next_name = row->next->name;
	row->readier_name = NULL;
	row->wait_state = TB_UNKNOWN_STATE;
	row->end_state = TB_UNKNOWN_STATE;
	row->readied_in_irq = false;
	row->readier_irq = TB_UNKNOWN;
	row->ready_ns = TB_UNKNOWN;
	row->run_ns = TB_UNKNOWN;
	row->irq_ns = TB_UNKNOWN;
	row->pmc[0] = TB_UNKNOWN;
	row->pmc[1] = TB_UNKNOWN;
}

static void on_switch(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *prev = actor(scheduler, cpu, record->ctx);
	struct thread *next;

	if (cpu->interrupts.depth || cpu->interrupts.cut_count) {
		struct irq_scene scene = scene_of(scheduler, cpu, record);

		interrupts_switch(&cpu->interrupts, &scene);
	}
	cpu->interrupts.depth_known = true;
	end_run(scheduler, cpu, record);
	cpu->running = NULL;
	if (prev)
		leave(scheduler, prev, record);
	next = target(scheduler, cpu, record->words[0]);
	if (!prev || !next)
		return;

	prev->public.priority = (int16_t)record->words[1];
	next->public.priority = (int16_t)(record->words[1] >> 16);
	log_switch(&cpu->row, record, &prev->public, &next->public);
	if (joins(scheduler))
		start_join(scheduler, &cpu->row);
	cpu->lacks_wake = false;
	if (next->public.id)
		arrive(scheduler, cpu, next);

	become(scheduler, next, THREAD_RUNNING, record->time_ns);
	next->state.cpu = record->cpu;
	next->state.object = TB_UNKNOWN;
	cpu->running = next;
	cpu->counters_then = cpu->counters.now;
	cpu->irq_ns_then = cpu->interrupts.total_ns;
	cpu->irq_doubts_then = cpu->interrupts.doubts;
}

/* The lives of threads */

static void take_name(struct scheduler *scheduler, struct thread *thread,
		      const struct tb_record *record)
{
	char name[MAX_NAME_BYTES];

	record_bytes(record, TB_FIRST_WORDS * sizeof(uint64_t), name, sizeof(name));
	if (thread->public.id && name[0])
		thread->public.name = meta_text(scheduler->meta, name, sizeof(name));
}

static void on_create(struct scheduler *scheduler, const struct tb_record *record)
{
	struct thread *thread = scheduler_find(scheduler, record->cpu, record->words[0]);
	bool implied = record->flags & TB_RECORD_IMPLIED;
	enum thread_status status = thread ? status_of(scheduler, thread) : THREAD_UNKNOWN;

	if (!record->words[0])
		return;

	/* A kernel may announce the thread that it booted on, or one that it has just made ready.
	 */
	if (status != THREAD_RUNNING &&
	    !(status == THREAD_READY && thread->state.cpu == TB_ALL_CPUS)) {
		if (thread)
			finish_wake(scheduler, thread);
		thread = new_thread(scheduler, record->words[0]);
		if (thread && !implied && record->ctx != record->words[0])
			become(scheduler, thread, THREAD_WAITING, record->time_ns);
	}
	if (!thread)
		return;

	take_name(scheduler, thread, record);
	if (!implied && record->words[1] != RECORD_NO_PRIORITY)
		thread->public.priority = (int16_t)record->words[1];
}

static void on_name(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	bool fallback = (record->flags & TB_RECORD_IMPLIED) &&
			TB_KIND_DETAIL(record->kind) == RECORD_FALLBACK_NAME;
	struct thread *thread = fallback ? actor(scheduler, cpu, record->words[0])
					 : target(scheduler, cpu, record->words[0]);

	if (thread && !(fallback && thread->public.name))
		take_name(scheduler, thread, record);
}

/* A thread that ends itself lives on until its last switch. */
static void on_exit_of(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *thread = actor(scheduler, cpu, record->words[0]);

	if (thread && thread->state.status != THREAD_RUNNING && record->ctx != record->words[0]) {
		finish_wake(scheduler, thread);
		become(scheduler, thread, THREAD_EXITED, record->time_ns);
	}
}

static void on_other(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct irq_scene scene = scene_of(scheduler, cpu, record);
	struct thread *thread =
		record->flags & TB_RECORD_NO_CTX ? NULL : actor(scheduler, cpu, record->ctx);

	switch (record_type(record)) {
	case TB_EV_IRQ_ENTER:
		interrupts_enter(&cpu->interrupts, &scene, record->words[0],
				 thread ? &thread->public : NULL);
		break;
	case TB_EV_IRQ_EXIT:
		interrupts_exit(&cpu->interrupts, &scene, record->words[0]);
		break;
	case TB_EV_BLOCK:
		if (thread)
			thread->state.object = record->words[0];
		break;
	case TB_EV_THREAD_CREATE:
		on_create(scheduler, record);
		break;
	case TB_EV_THREAD_NAME:
		on_name(scheduler, cpu, record);
		break;
	case TB_EV_THREAD_EXIT:
		on_exit_of(scheduler, cpu, record);
		break;
	case TB_EV_THREAD_PRIORITY:
		thread = actor(scheduler, cpu, record->words[0]);
		if (thread)
			thread->public.priority = (int16_t)record->words[1];
		break;
	default:
		break;
	}
}

static inline void count_entry(struct scheduler *scheduler, struct cpu *cpu,
			       const struct tb_record *record)
{
	if (!cpu->info.events++) {
		cpu->info.first_ns = record->time_ns;
		if (scheduler->first_ns == TB_UNKNOWN)
			scheduler->first_ns = record->time_ns;
	}
	cpu->info.delivered += record->slots ? record->slots : 1;
	cpu->info.last_ns = record->time_ns;
	scheduler->last_ns = record->time_ns;

	if (cpu->in_gap) {
		cpu->in_gap = false;
		scheduler->open_gaps--;
	}
	if ((record->kind & COUNTER_FLAGS) | cpu->counters.last_flags)
		counters_advance(&cpu->counters, record);
}

void scheduler_entry(struct scheduler *scheduler, const struct tb_record *record)
{
	struct cpu *cpu = known_cpu(scheduler, record->cpu);

	if (!cpu)
		cpu = new_cpu(scheduler, record->cpu);
	if (!cpu)
		return;
	if (!(record->flags & TB_RECORD_IMPLIED))
		count_entry(scheduler, cpu, record);

	if (record_type(record) == TB_EV_SWITCH)
		on_switch(scheduler, cpu, record);
	else if (record_type(record) == TB_EV_READY)
		on_ready(scheduler, cpu, record);
	else
		on_other(scheduler, cpu, record);
}

/* Gaps */

static void break_cpu(struct scheduler *scheduler, struct cpu *cpu, uint32_t classes)
{
	if (classes & TB_CLASS_IRQ)
		interrupts_gap(&cpu->interrupts);
	if (classes & TB_CLASS_SCHED) {
		abandon_run(scheduler, cpu);
		cpu->counters.last_flags = 0;
	}
}

void scheduler_gap(struct scheduler *scheduler, const struct tb_gap *gap)
{
	struct cpu *cpu = gap->cpu == TB_ALL_CPUS ? NULL : scheduler_cpu(scheduler, gap->cpu);
	bool lasts = cpu && gap->cause != TB_GAP_CLEARED && gap->cause != TB_GAP_PAUSED;

	if (cpu) {
		cpu->info.gaps++;
		cpu->info.lost += gap->count == TB_UNKNOWN ? 0 : gap->count;
		break_cpu(scheduler, cpu, gap->classes);
	}
	for (size_t i = 0; !cpu && i < scheduler->cpus.count; i++)
		if (scheduler->cpus.items[i])
			break_cpu(scheduler, scheduler->cpus.items[i], gap->classes);

	if (!(gap->classes & TB_CLASS_SCHED))
		return;
	scheduler->epoch++;
	if (lasts && !cpu->in_gap) {
		cpu->in_gap = true;
		scheduler->open_gaps++;
	}
	if (lasts && !cpu->info.events && gap->until_ns > scheduler->common_ns)
		scheduler->common_ns = gap->until_ns;
}

void scheduler_end(struct scheduler *scheduler)
{
	for (uint32_t i = 0; i < scheduler->cpus.count; i++) {
		struct cpu *cpu = scheduler->cpus.items[i];

		if (cpu && cpu->running)
			consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, &cpu->row);
		if (cpu)
			interrupts_check_cut(&cpu->interrupts, scheduler->meta, i);
	}
	for (size_t i = 0; i < scheduler->threads.count; i++)
		finish_wake(scheduler, scheduler->threads.items[i]);
}
