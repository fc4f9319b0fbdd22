/*
 * The scheduling model's part for the events of tbuf/kernel.h. A trace without them pays nothing:
 * no switch and no interrupt comes through here.
 */
#ifndef READER_SCHED_KERNEL_CALLS_H
#define READER_SCHED_KERNEL_CALLS_H

#include "reader/event/carry.h"
#include "reader/sched/scheduler.h"

/* modes.c: user and kernel mode, and lent time */

/* Takes the entry or the exit of a system call or a fault, a loan, or a thread's space. */
void modes_entry(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);

/* The call of `lender` has been answered, or it has exited. */
void modes_end_loan(struct scheduler *scheduler, struct thread *lender, uint64_t now_ns);

/* Gives the last charges of a thread that has exited. */
void modes_exit(struct scheduler *scheduler, struct thread *thread, uint64_t now_ns);

void modes_visit_open(struct scheduler *scheduler, const struct slice_handlers *handlers);

/* ipc_calls.c: who calls whom */

/* Takes a call, a delivery, a reply or a block. */
void ipc_entry(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);

/* False if the thread has no open call, or if a gap may hide its reply. */
bool ipc_innermost(const struct scheduler *scheduler, const struct thread *thread,
		   struct ipc_call *call);

/* For a sweep: gives the threads that open calls and loans refer to, which may be NULL. */
void ipc_pin(struct scheduler *scheduler,
	     void (*pin)(struct scheduler *scheduler, const struct tb_thread *thread));

/* Whether a gap in those classes may hide an event since `since_ns`, on any CPU. */
static inline bool is_hidden_since(const struct scheduler *scheduler, enum watched_class class,
				   uint64_t since_ns)
{
	return scheduler->open_gaps || scheduler->gap_end_ns[class] > since_ns;
}

/* NULL only if memory ran out. */
struct thread_activity *activity_of(struct scheduler *scheduler, struct thread *thread);

void ipc_carry(struct carrier *carrier, struct scheduler *scheduler);

#endif
