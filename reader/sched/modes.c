/*
 * What a thread's CPU time is charged to. A charge comes at each change, and is for the time since
 * the one before. So an entry also tells of the past: the time before a system call was the user's.
 */
#include <stdlib.h>

#include "reader/event/payload.h"
#include "reader/sched/kernel_calls.h"
#include "reader/sched/spaces.h"
#include "reader/sched/thread_table.h"

/* A thread that has kept its CPU cannot have logged anything in another CPU's gap. */
static bool is_followed(const struct scheduler *scheduler, const struct thread *thread,
			uint64_t since_ns)
{
	since_ns = later(since_ns, scheduler->first_ns);
	return !is_hidden_since(scheduler, WATCHED_SYSCALL, since_ns) ||
	       (thread->state.status == THREAD_RUNNING && thread->state.since_ns <= since_ns &&
		scheduler->break_ns <= since_ns);
}

static struct cpu_charge charge_of(const struct scheduler *scheduler, const struct thread *thread,
				   enum charged_to to, uint64_t now_ns)
{
	const struct cpu *cpu = known_cpu(scheduler, thread->state.cpu);
	struct cpu_charge charge = { .thread = &thread->public, .to = to, .cpu = TB_ALL_CPUS };

	if (cpu && cpu->running == thread) {
		/* An interrupt that is under way has not been sliced yet. */
		charge.until_ns = later(cpu->run_ns,
					cpu->interrupts.depth ? cpu->interrupts.sliced_ns : now_ns);
		charge.from_ns = cpu->run_ns;
		charge.cpu = cpu->index;
	}
	return charge;
}

/* Modes */

static enum charged_to present_mode(const struct thread_activity *activity)
{
	if (activity->in_syscall || activity->fault_depth)
		return CHARGED_KERNEL;
	return activity->has_left_kernel ? CHARGED_USER : CHARGED_NO_MODE;
}

/* The mode that the thread was in before this entry, and the state after it. */
static enum charged_to change_mode(struct thread_activity *activity, uint32_t type)
{
	enum charged_to before = present_mode(activity);

	switch (type) {
	case TB_EV_SYSCALL_ENTER:
		activity->in_syscall = true;
		activity->fault_depth = 0;
		/* After an entry with no exit, it is not known when the thread left the kernel. */
		return before == CHARGED_KERNEL ? CHARGED_NO_MODE : CHARGED_USER;
	case TB_EV_SYSCALL_EXIT:
		activity->in_syscall = false;
		activity->fault_depth = 0;
		activity->has_left_kernel = true;
		return before == CHARGED_USER ? CHARGED_NO_MODE : CHARGED_KERNEL;
	case TB_EV_FAULT_ENTER:
		activity->fault_depth++;
		return before;
	default:
		activity->fault_depth -= activity->fault_depth > 0;
		return before == CHARGED_USER ? CHARGED_NO_MODE : CHARGED_KERNEL;
	}
}

static void on_mode(struct scheduler *scheduler, struct thread *thread,
		    const struct tb_record *record)
{
	struct thread_activity *activity = activity_of(scheduler, thread);
	struct cpu_charge charge;
	enum charged_to mode;
	bool followed;

	if (!activity)
		return;
	followed = is_followed(scheduler, thread, activity->mode_ns);
	if (!followed) {
		activity->in_syscall = activity->has_left_kernel = false;
		activity->fault_depth = 0;
	}

	mode = change_mode(activity, record_type(record));
	activity->mode_ns = record->time_ns;
	charge = charge_of(scheduler, thread, followed ? mode : CHARGED_NO_MODE, record->time_ns);
	consumers_event(scheduler->consumers, STREAM_CHARGES, &charge);
}

/* Loans */

static struct cpu_charge loan_charge(const struct scheduler *scheduler,
				     const struct thread *borrower, uint64_t now_ns)
{
	const struct thread_activity *activity = borrower->activity;
	struct cpu_charge charge = charge_of(scheduler, borrower, CHARGED_NO_LENDER, now_ns);

	if (activity->lender && is_followed(scheduler, borrower, activity->loan_ns) &&
	    scheduler->gap_end_ns[WATCHED_IPC] <= activity->loan_ns) {
		charge.to = CHARGED_LENDER;
		charge.lender = &activity->first_lender->public;
	}
	return charge;
}

static void stop_borrowing(struct scheduler *scheduler, struct thread *borrower, uint64_t now_ns)
{
	const struct cpu_charge charge = loan_charge(scheduler, borrower, now_ns);
	struct thread_activity *activity = borrower->activity;

	consumers_event(scheduler->consumers, STREAM_CHARGES, &charge);
	if (activity->lender)
		activity->lender->activity->borrower = NULL;
	activity->lender = activity->first_lender = NULL;
}

void modes_end_loan(struct scheduler *scheduler, struct thread *lender, uint64_t now_ns)
{
	if (lender->activity && lender->activity->borrower)
		stop_borrowing(scheduler, lender->activity->borrower, now_ns);
}

static void on_loan(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *borrower = actor(scheduler, cpu, record_thread(record));
	struct thread *lender =
		record_lender(record) ? actor(scheduler, cpu, record_lender(record)) : NULL;
	const struct thread_activity *above;

	if (!borrower || !activity_of(scheduler, borrower))
		return;
	stop_borrowing(scheduler, borrower, record->time_ns);
	if (!lender || lender == borrower || !activity_of(scheduler, lender))
		return;

	modes_end_loan(scheduler, lender, record->time_ns);
	above = lender->activity;
	borrower->activity->first_lender =
		above->lender && !is_hidden_since(scheduler, WATCHED_IPC, above->loan_ns)
			? above->first_lender
			: lender;
	borrower->activity->lender = lender;
	borrower->activity->loan_ns = record->time_ns;
	lender->activity->borrower = borrower;
}

void modes_entry(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	if (record_type(record) == TB_EV_THREAD_SPACE)
		spaces_entry(scheduler, cpu, record);
	else if (record_type(record) == TB_EV_LEND_TIME)
		on_loan(scheduler, cpu, record);
	else if (cpu->context && cpu->context->public.id && !cpu->interrupts.depth &&
		 !(record->kind & TB_ENTRY_IN_IRQ))
		on_mode(scheduler, cpu->context, record);
}

/* The end of a thread, or of the trace */

static struct cpu_charge last_mode_charge(const struct scheduler *scheduler,
					  const struct thread *thread, uint64_t now_ns)
{
	bool followed = is_followed(scheduler, thread, thread->activity->mode_ns);

	return charge_of(scheduler, thread,
			 followed ? present_mode(thread->activity) : CHARGED_NO_MODE, now_ns);
}

void modes_exit(struct scheduler *scheduler, struct thread *thread, uint64_t now_ns)
{
	struct cpu_charge charge;

	if (!thread->activity)
		return;
	charge = last_mode_charge(scheduler, thread, now_ns);
	consumers_event(scheduler->consumers, STREAM_CHARGES, &charge);
	stop_borrowing(scheduler, thread, now_ns);
	modes_end_loan(scheduler, thread, now_ns);
	spaces_exit(scheduler, thread->activity);
	thread->activity->call_depth = 0;
}

/* The open runs have just been given, so these charges come with none. */
void modes_visit_open(struct scheduler *scheduler, const struct slice_handlers *handlers)
{
	for (size_t i = 0; handlers->charge && i < scheduler->threads.count; i++) {
		const struct thread *thread = scheduler->threads.items[i];
		struct cpu_charge charges[2];

		if (!thread->activity || thread->state.status == THREAD_EXITED)
			continue;
		charges[0] = last_mode_charge(scheduler, thread, scheduler->last_ns);
		charges[1] = loan_charge(scheduler, thread, scheduler->last_ns);
		for (size_t each = 0; each < COUNT_OF(charges); each++) {
			charges[each].cpu = TB_ALL_CPUS;
			handlers->charge(handlers->user, &charges[each]);
		}
	}
}
