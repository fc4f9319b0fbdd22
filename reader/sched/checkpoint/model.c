/* Saving and loading the scheduler's threads and CPUs. */
#include "reader/sched/checkpoint/model.h"

#include <stdlib.h>

#include "reader/sched/checkpoint/threads.h"
#include "reader/sched/kernel_calls.h"
#include "reader/sched/locks.h"
#include "reader/sched/spaces.h"
#include "reader/sched/thread_table.h"

static void carry_counter_reading(struct carrier *carrier, struct counter_reading *reading)
{
	CARRIES(struct counter_reading);
	CARRY(carrier, reading->total[0], reading->total[1], reading->breaks[0],
	      reading->breaks[1]);
}

static void carry_counters(struct carrier *carrier, struct counters *counters)
{
	CARRIES(struct counters);
	carry_counter_reading(carrier, &counters->now);
	CARRY(carrier, counters->last[0], counters->last[1], counters->last_flags,
	      counters->last_tsc);
	carry_counter_pace(carrier, &counters->pace[0]);
	carry_counter_pace(carrier, &counters->pace[1]);
}

static void carry_interrupts(struct carrier *carrier, struct interrupts *all)
{
	CARRIES(struct interrupts);
	CARRIES(struct open_irq);
	CARRY(carrier, all->total_ns, all->doubts, all->depth_known, all->masked, all->muted,
	      all->sliced_ns, all->last_claimant, all->cut_ns);

	CARRY_BELOW(carrier, all->depth, MAX_IRQ_DEPTH + 1);
	for (struct open_irq *irq = all->open; irq < all->open + all->depth; irq++) {
		CARRY(carrier, irq->irq, irq->since_ns, irq->nested_ns, irq->nested_pmc[0],
		      irq->nested_pmc[1]);
		CARRY_THREAD(carrier, irq->thread);
		carry_counter_reading(carrier, &irq->counters);
	}

	CARRY_BELOW(carrier, all->unclaimed_count, MAX_IRQ_DEPTH + 2);
	for (uint32_t i = 0; i < all->unclaimed_count && i < MAX_IRQ_DEPTH; i++) {
		carry_time_range(carrier, &all->unclaimed[i]);
		CARRY(carrier, all->ended_by[i]);
	}

	CARRY_BELOW(carrier, all->cut_count, MAX_IRQ_DEPTH + 1);
	for (uint32_t i = 0; i < all->cut_count; i++)
		CARRY(carrier, all->cut[i]);
}

static void carry_switch(struct carrier *carrier, struct tb_switch_data *row)
{
	CARRIES(struct tb_switch_data);
	CARRY(carrier, row->index, row->time_ns, row->number, row->flags, row->prev_priority,
	      row->next_priority, row->readied_in_irq, row->readier_irq);
	CARRY(carrier, row->prev_state, row->wait_state, row->end_state, row->wait_ns,
	      row->ready_ns, row->run_ns, row->irq_ns);
	CARRY(carrier, row->pmc[0], row->pmc[1], row->counter_set);
	CARRY_CPU(carrier, row->cpu);
	CARRY_THREAD(carrier, row->prev);
	CARRY_THREAD(carrier, row->next);
	CARRY_THREAD(carrier, row->readier);
	row->prev_name = carry_text(carrier, row->prev_name);
	row->next_name = carry_text(carrier, row->next_name);
	row->readier_name = carry_text(carrier, row->readier_name);
}

static void carry_cpu_info(struct carrier *carrier, struct tb_cpu_info *info)
{
	CARRIES(struct tb_cpu_info);
	CARRY(carrier, info->events, info->delivered, info->lost, info->gaps, info->first_ns,
	      info->last_ns);
	NOT_CARRIED(info->running, info->irq_depth, info->irq);
}

static void carry_cpu(struct carrier *carrier, struct cpu *cpu)
{
	CARRIES(struct cpu);
	NOT_CARRIED(cpu->index);
	carry_cpu_info(carrier, &cpu->info);
	cpu->idle = carry_own_thread(carrier, cpu->idle);
	cpu->context = carry_own_thread(carrier, cpu->context);
	cpu->running = carry_own_thread(carrier, cpu->running);
	cpu->switched_in = carry_own_thread(carrier, cpu->switched_in);
	CARRY_BELOW(carrier, cpu->status, CPU_IN_GAP + 1);
	CARRY(carrier, cpu->full, cpu->run_ns, cpu->shown_ns, cpu->has_row, cpu->irq_ns_then,
	      cpu->irq_doubts_then, cpu->lacks_wake, cpu->may_have_wake);

	carry_switch(carrier, &cpu->row);
	carry_require(carrier, !cpu->has_row || (cpu->running && cpu->row.prev &&
						 cpu->row.next == &cpu->running->public &&
						 cpu->row.cpu == cpu->index));
	carry_counter_reading(carrier, &cpu->counters_then);
	carry_counters(carrier, &cpu->counters);
	carry_interrupts(carrier, &cpu->interrupts);
}

static void drop_cpu(struct scheduler *scheduler, uint32_t index)
{
	if (!known_cpu(scheduler, index))
		return;
	free(scheduler->cpus.items[index]);
	scheduler->cpus.items[index] = NULL;
}

static void carry_cpus(struct carrier *carrier, struct scheduler *scheduler)
{
	uint32_t count = (uint32_t)carry_below(carrier, scheduler->cpus.count, TB_MAX_CPUS + 1);

	for (uint32_t index = 0; index < count; index++) {
		struct cpu *cpu = carry_number(carrier, !!known_cpu(scheduler, index))
					  ? scheduler_cpu(scheduler, index)
					  : NULL;

		if (cpu)
			carry_cpu(carrier, cpu);
		else
			drop_cpu(scheduler, index);
	}
	for (uint32_t index = count; index < scheduler->cpus.count; index++)
		drop_cpu(scheduler, index);
}

static void carry_wake(struct carrier *carrier, struct tb_ready_data *wake)
{
	CARRIES(struct tb_ready_data);
	CARRY(carrier, wake->index, wake->time_ns, wake->number, wake->flags, wake->in_irq,
	      wake->irq, wake->latency_ns);
	CARRY_BELOW(carrier, wake->effect, TB_READY_REDUNDANT + 1);
	CARRY_CPU(carrier, wake->cpu);
	carry_require(carrier, CARRY_THREAD(carrier, wake->thread));
	CARRY_THREAD(carrier, wake->readier);
	wake->name = carry_text(carrier, wake->name);
	wake->readier_name = carry_text(carrier, wake->readier_name);
}

static void carry_activity(struct carrier *carrier, struct thread_activity *activity)
{
	CARRIES(struct thread_activity);
	CARRY(carrier, activity->mode_ns, activity->fault_depth, activity->in_syscall,
	      activity->has_left_kernel, activity->has_space, activity->has_moved,
	      activity->loan_ns);
	if (activity->has_space)
		carry_space(carrier, &activity->space);
	activity->lender = carry_own_thread(carrier, activity->lender);
	activity->first_lender = carry_own_thread(carrier, activity->first_lender);
	activity->borrower = carry_own_thread(carrier, activity->borrower);

	CARRY_BELOW(carrier, activity->call_depth, MAX_NESTED_CALLS + 1);
	for (uint32_t i = 0; i < activity->call_depth; i++)
		carry_ipc_call(carrier, &activity->calls[i]);
}

static void carry_thread_state(struct carrier *carrier, struct thread_state *state)
{
	CARRIES(struct thread_state);
	CARRIES(struct block_call);
	CARRY_BELOW(carrier, state->status, THREAD_EXITED + 1);
	CARRY_ANY_CPU(carrier, state->cpu);
	CARRY(carrier, state->since_ns, state->reason, state->object, state->block.time_ns,
	      state->block.ip, state->block.reason);
	carry_require(carrier, state->status != THREAD_RUNNING || state->cpu != TB_ALL_CPUS);
}

static void carry_whole_thread(struct carrier *carrier, struct thread *thread)
{
	CARRIES(struct thread);
	CARRIES(struct tb_thread);
	NOT_CARRIED(thread->public.index, thread->listed, thread->next_off_cpu);
	NOT_CARRIED(thread->pinned, thread->found_dead, thread->forgotten);
	CARRY(carrier, thread->public.id, thread->public.priority);
	thread->public.name = carry_text(carrier, thread->public.name);
	carry_thread_state(carrier, &thread->state);
	CARRY(carrier, thread->epoch, thread->block_epoch, thread->left_ns, thread->unwoken_ns,
	      thread->adopted_until_ns, thread->doubted_wakes, thread->left_state);
	CARRY_CPU(carrier, thread->left_cpu);
	CARRY_ANY_CPU(carrier, thread->woken_on);
	CARRY(carrier, thread->has_wake, thread->maybe_woken, thread->scheduled,
	      thread->exit_logged);
	if (thread->has_wake)
		carry_wake(carrier, &thread->wake);

	if (!carry_number(carrier, !!thread->activity)) {
		free(thread->activity);
		thread->activity = NULL;
	} else if (carry_require(carrier, activity_of(carrier->scheduler, thread))) {
		carry_activity(carrier, thread->activity);
	}
}

static bool has_sound_loans(const struct thread *thread)
{
	const struct thread_activity *activity = thread->activity;

	return !activity ||
	       ((!activity->lender || (activity->lender->activity && activity->first_lender)) &&
		(!activity->borrower || activity->borrower->activity));
}

static void carry_threads(struct carrier *carrier, struct scheduler *scheduler)
{
	size_t count = carry_count(carrier, scheduler->threads.count);

	while (scheduler->threads.count < count &&
	       carry_require(carrier, thread_table_add(scheduler, 0)))
		continue;
	for (; scheduler->threads.count > count; scheduler->threads.count--) {
		struct thread *thread = scheduler->threads.items[scheduler->threads.count - 1];

		free(thread->activity);
		thread->activity = NULL;
	}

	for (size_t i = 0; i < scheduler->threads.count; i++)
		carry_whole_thread(carrier, scheduler->threads.items[i]);
	for (size_t i = 0; i < scheduler->threads.count; i++)
		carry_require(carrier, has_sound_loans(scheduler->threads.items[i]));
}

static void carry_off_cpu(struct carrier *carrier, struct scheduler *scheduler)
{
	struct thread **link = &scheduler->off_cpu;

	for (size_t i = 0; i < scheduler->threads.count; i++)
		scheduler->threads.items[i]->listed = false;

	while ((*link = carry_own_thread(carrier, *link))) {
		if (!carry_require(carrier, !(*link)->listed))
			continue;
		(*link)->listed = true;
		link = &(*link)->next_off_cpu;
	}
}

static void *carry_named_thread(struct carrier *carrier, void *user, uint64_t id, void *value)
{
	struct thread *thread = carry_own_thread(carrier, value);

	(void)user;
	return thread && thread->public.id == id ? thread : NULL;
}

void carry_scheduler(struct carrier *carrier)
{
	struct scheduler *all = carrier->scheduler;

	CARRIES(struct scheduler);
	NOT_CARRIED(all->meta, all->consumers, all->one_clock, all->sweeper);
	NOT_CARRIED(all->released); /* it lasts for one entry */
	/* These follow below. */
	NOT_CARRIED(all->threads, all->cpus, all->off_cpu, all->locks, all->servers, all->spaces);
	CARRY(carrier, all->epoch, all->lock_epoch, all->open_gaps, all->has_freeze, all->has_break,
	      all->has_unwoken_runs, all->has_readies, all->has_ipc_calls);
	CARRY(carrier, all->switches, all->readies, all->first_ns, all->last_ns, all->common_ns,
	      all->full_ns, all->break_ns);
	CARRY_BELOW(carrier, all->sched_class, CLASS_OFF + 1);
	for (size_t i = 0; i < WATCHED_CLASSES; i++)
		CARRY(carrier, all->gap_end_ns[i]);

	carry_threads(carrier, all);
	carry_off_cpu(carrier, all);
	carry_map(carrier, &all->by_id, carry_named_thread, NULL, NULL);
	carry_cpus(carrier, all);
	locks_carry(carrier, all);
	ipc_carry(carrier, all);
	spaces_carry(carrier, all);
}
