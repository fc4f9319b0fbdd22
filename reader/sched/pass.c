/* A pass, and the streams that it makes from the entries as they were logged. */
#include "reader/sched/pass.h"

#include "reader/event/branch.h"
#include "reader/event/payload.h"
#include "reader/sched/streams/compact.h"
#include "reader/sched/streams/legacy.h"
#include "reader/time/merge.h"

#define LOGGED_STREAMS                                                      \
	(1u << TB_STREAM_SWITCH_EVENTS | 1u << TB_STREAM_COMPACT_SWITCHES | \
	 1u << TB_STREAM_READY_EVENTS | 1u << TB_STREAM_LEGACY_READY_DATA | \
	 1u << TB_STREAM_BRANCHES)

struct pass {
	const struct pass_plan *plan;
	struct scheduler *scheduler;
	struct consumers *consumers;
	struct compactor compactor;
	struct legacy legacy;
	uint64_t items_left;
};

static const struct tb_thread *find(struct pass *pass, const struct tb_record *record, uint64_t id)
{
	const struct thread *thread = scheduler_find(pass->scheduler, record->cpu, id);

	return thread ? &thread->public : NULL;
}

static const struct tb_thread *context_of(struct pass *pass, const struct tb_record *record)
{
	return record->flags & TB_RECORD_NO_CTX ? NULL : find(pass, record, record->ctx);
}

static void give_switch(struct pass *pass, const struct tb_switch_data *row)
{
	if (consumers_want(pass->consumers, TB_STREAM_COMPACT_SWITCHES))
		compact_switch(&pass->compactor, row);
	if (consumers_want(pass->consumers, TB_STREAM_LEGACY_READY_DATA))
		legacy_switch_in(&pass->legacy, row->next, row->time_ns);
	if (consumers_want(pass->consumers, TB_STREAM_SWITCH_EVENTS))
		consumers_event(pass->consumers, TB_STREAM_SWITCH_EVENTS,
				&(struct tb_switch_event){
					.time_ns = row->time_ns,
					.number = row->number,
					.cpu = row->cpu,
					.flags = row->flags,
					.prev = row->prev,
					.next = row->next,
					.prev_priority = row->prev_priority,
					.next_priority = row->next_priority,
					.prev_state = row->prev_state,
				});
}

static void give_ready(struct pass *pass, const struct cpu *cpu, const struct tb_record *record)
{
	struct tb_ready_event event = {
		.time_ns = record->time_ns,
		.number = record_number(record),
		.cpu = record->cpu,
		.flags = record->flags,
		.thread = find(pass, record, record_thread(record)),
		.readier = context_of(pass, record),
		.irq = interrupts_innermost(&cpu->interrupts),
		.in_irq = (record->kind & TB_ENTRY_IN_IRQ) || cpu->interrupts.depth,
	};

	/* The switch has ended the interrupts, and may have ended the readier's life. */
	if (record_is_switch(record)) {
		event.readier = cpu->row.prev;
		event.in_irq |= cpu->interrupts.cut_count;
		if (cpu->interrupts.cut_count)
			event.irq = cpu->interrupts.cut[cpu->interrupts.cut_count - 1];
	}

	consumers_event(pass->consumers, TB_STREAM_READY_EVENTS, &event);
	if (consumers_want(pass->consumers, TB_STREAM_LEGACY_READY_DATA))
		legacy_ready(&pass->legacy, &event);
}

static NEVER_INLINE void give_branches(struct pass *pass, const struct tb_record *record)
{
	struct tb_branch branches[RECORD_MAX_BRANCHES];
	struct tb_branch_event event = {
		.time_ns = record->flags & TB_RECORD_NO_TIME ? TB_UNKNOWN : record->time_ns,
		.number = record_number(record),
		.cpu = record->flags & TB_RECORD_NO_CPU ? TB_ALL_CPUS : record->cpu,
		.flags = record->flags,
		.thread = context_of(pass, record),
		.ip = record_sampled_ip(record) ? record_sampled_ip(record) : TB_UNKNOWN,
		.branches = branches,
		.count = record_branch_count(record),
	};

	for (uint32_t i = 0; i < event.count; i++)
		branches[i] = record_branch(record, i);
	consumers_event(pass->consumers, TB_STREAM_BRANCHES, &event);
}

/* The model has seen the entry, so its CPU and its threads are there. */
static void give_logged(struct pass *pass, const struct tb_record *record)
{
	const uint32_t readies = 1u << TB_STREAM_READY_EVENTS | 1u << TB_STREAM_LEGACY_READY_DATA;
	const struct cpu *cpu = pass->scheduler->cpus.items[record->cpu];

	if (record_makes_ready(record) && (pass->consumers->streams & readies))
		give_ready(pass, cpu, record);
	if (record_is_switch(record))
		give_switch(pass, &cpu->row);
	else if (record_type(record) == TB_EV_BRANCHES)
		give_branches(pass, record);
}

/* One entry at a time: these streams read the model's state after each entry. */
static void give_each(struct pass *pass, const struct tb_record *const *records, size_t count)
{
	for (size_t i = 0; i < count && !pass->consumers->stopped; i++) {
		scheduler_entry(pass->scheduler, records[i]);
		if (!pass->scheduler->meta->out_of_memory)
			give_logged(pass, records[i]);
		consumers_event(pass->consumers, TB_STREAM_ENTRIES, records[i]);
	}
}

static bool on_entries(void *user, const struct tb_record *const *records, size_t count)
{
	struct pass *pass = user;

	count = count < pass->items_left ? count : (size_t)pass->items_left;
	if (pass->scheduler->by_id.count >= LEAST_THREADS_TO_PREFETCH)
		upcoming_announce(pass->scheduler, records, count);
	if (pass->consumers->streams & LOGGED_STREAMS)
		give_each(pass, records, count);
	else
		scheduler_entries(pass->scheduler, records, count);
	if (sweep_is_due(&pass->scheduler->sweeper)) {
		legacy_pin(&pass->legacy);
		sweep_run(pass->scheduler);
	}
	pass->items_left -= count;
	return !pass->consumers->stopped && pass->items_left;
}

static bool on_gap(void *user, const struct tb_gap *gap)
{
	struct pass *pass = user;

	if (gap->classes & TB_CLASS_SCHED)
		compact_flush(&pass->compactor, gap->cpu, true);
	scheduler_gap(pass->scheduler, gap);
	consumers_gap(pass->consumers, gap);
	return !pass->consumers->stopped && --pass->items_left;
}

static bool on_idle(void *user)
{
	struct pass *pass = user;

	compact_flush(&pass->compactor, TB_ALL_CPUS, false);
	consumers_idle(pass->consumers);
	return !pass->consumers->stopped;
}

static bool on_pause(void *user, struct merge *merge)
{
	struct pass *pass = user;

	pass->plan->paused(pass->plan->user, merge);
	return !pass->consumers->stopped;
}

int pass_run(const struct pass_plan *plan, struct tb_error *error)
{
	struct scheduler *scheduler = plan->scheduler;
	struct pass pass = {
		.plan = plan,
		.scheduler = scheduler,
		.consumers = scheduler->consumers,
		.compactor = { .meta = scheduler->meta, .consumers = scheduler->consumers },
		.legacy = { .scheduler = scheduler },
		.items_left = plan->limited ? plan->items : UINT64_MAX,
	};
	const struct merge_sink sink = { &pass, on_entries, on_gap, on_idle, on_pause };
	int status = TB_OK;

	consumers_begin(pass.consumers);
	if (!pass.consumers->stopped && pass.items_left)
		status = merge_run(plan->source, plan->meta, &sink, plan->stop, error);

	scheduler_end(scheduler);
	compact_flush(&pass.compactor, TB_ALL_CPUS, false);
	compact_free(&pass.compactor);
	legacy_end(&pass.legacy);
	consumers_end(pass.consumers);

	if (!status && (plan->meta->out_of_memory || scheduler->meta->out_of_memory))
		return error_memory(error);
	return status;
}
