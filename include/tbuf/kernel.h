/*
 * The tracing calls of a kernel that has a user mode: system calls, faults, address spaces, direct
 * switches, and IPC by call and reply. tbuf.h includes this file, and its rules hold here too.
 *
 * None of them needs a token or a counter in the kernel. The reader pairs a system call, a fault
 * and an IPC call by the thread that made it.
 */
#include "tbuf.h"

#ifndef TBUF_KERNEL_H
#define TBUF_KERNEL_H

#ifdef __cplusplus
extern "C" {
#endif

/* System calls and faults */

/*
 * tb_syscall_enter(number, argument...): the present thread has entered the kernel. It takes up to
 * seven arguments, of which one fits one slot. System calls do not nest: one that never returns
 * ends at its thread's exit, or at its next system call.
 */
#define tb_syscall_enter(...)                                                                     \
	do {                                                                                      \
		TB_CHECK_NOT_EMPTY_(__VA_ARGS__);                                                 \
		if (tb_enabled(TB_CLASS_SYSCALL)) {                                               \
			uint32_t tb_kind_ = TB_KIND(TB_EV_SYSCALL_ENTER, TB_COUNT_(__VA_ARGS__)); \
			TB_WORDS_(~, __VA_ARGS__)                                                 \
			if (TB_COUNT_(~, __VA_ARGS__) <= 2)                                       \
				tb_put_values_(tb_kind_, tb_words_[0], tb_words_[1]);             \
			else                                                                      \
				tb_put_words_(tb_kind_, tb_words_, TB_COUNT_(~, __VA_ARGS__));    \
			TB_NO_TAIL_CALL_();                                                       \
		}                                                                                 \
	} while (0)

/*
 * The present thread returns to user mode. A negative `result` is an error, and a machine word is
 * read as signed whatever its type. A thread that entered no call, as fork's child, may log it too.
 */
#define tb_syscall_exit(result) TB_OUTCOME_(TB_CLASS_SYSCALL, TB_EV_SYSCALL_EXIT, 0, result)

/*
 * The present thread has taken a fault or an exception, and the kernel has dealt with it. They may
 * lie within a system call, and may nest. `cause` is the vector or the cause register's value.
 */
#define tb_fault_enter(cause, address) \
	TB_TWO_IDS_(TB_CLASS_SYSCALL, TB_EV_FAULT_ENTER, cause, address)
#define tb_fault_exit() TB_PUT_(TB_CLASS_SYSCALL, TB_EV_FAULT_EXIT, 0, 0)

/* In place of those two, where the end has no hook. It is counted, and has no length. */
#define tb_fault(cause, address) TB_TWO_IDS_(TB_CLASS_SYSCALL, TB_EV_FAULT, cause, address)

/* These return as tb_name_object() does. A label's name holds for all endpoints. */
#define tb_name_syscall(number, name) TB_NAME_(TB_NAME_SYSCALL, number, name)
#define tb_name_fault(cause, name) TB_NAME_(TB_NAME_FAULT, cause, name)
#define tb_name_label(label, name) TB_NAME_(TB_NAME_LABEL, label, name)

/* The scheduler */

/*
 * From now on `thread` lives in the address space or process `space`, whose name is cut at
 * TB_SPACE_NAME_BYTES and may be NULL. Call it after tb_thread_create(). Like that, it always
 * evaluates its arguments, and takes a record of the name table until the thread's exit.
 */
#define tb_thread_space(thread, space, name)                                          \
	do {                                                                          \
		TB_CHECK_ID_(thread);                                                 \
		TB_CHECK_ID_(space);                                                  \
		if ((TB_CLASSES)&TB_CLASS_SCHED) {                                    \
			tb_put_space_((uintptr_t)(thread), (uintptr_t)(space), name); \
			TB_NO_TAIL_CALL_();                                           \
		}                                                                     \
	} while (0)

/* A direct switch, past the run queue: tb_ready(next) and tb_switch() in one entry. */
#define tb_handoff(prev, prev_priority, state, next, next_priority) \
	TB_SWITCH_(TB_EV_HANDOFF, prev, prev_priority, state, next, next_priority)

/*
 * From now on `borrower` runs on the time of `lender`, or with 0 on its own again. The loan also
 * ends with the reply to the lender. Time that a borrower lends on is still the first lender's.
 */
#define tb_lend_time(lender, borrower) \
	TB_TWO_IDS_(TB_CLASS_SCHED, TB_EV_LEND_TIME, borrower, lender)

/*
 * This CPU has sent `irq` to `cpu`, whose next tb_irq_enter(irq) handles it. Log it before sending.
 */
#define tb_ipi_send(cpu, irq) TB_TWO_IDS_(TB_CLASS_IRQ, TB_EV_IPI_SEND, cpu, irq)

/* Call and reply */

/*
 * The present thread, the client, sends a request and will wait for the reply: to an endpoint, or
 * straight to a thread. `label` says what it asks for. A call may nest in another of the same
 * client, as one to its pager does.
 */
#define tb_ipc_call(endpoint, label) TB_TWO_IDS_(TB_CLASS_IPC, TB_EV_IPC_CALL, endpoint, label)
#define tb_ipc_call_thread(server, label) \
	TB_TWO_IDS_(TB_CLASS_IPC, TB_EV_IPC_CALL_THREAD, server, label)

/*
 * `server` has taken the call of `client`. Any context may log it. A second one forwards the call.
 */
#define tb_ipc_deliver(client, server) TB_TWO_IDS_(TB_CLASS_IPC, TB_EV_IPC_DELIVER, client, server)

/*
 * The call of `client` has its answer: an `error` of 0, or any other for a failure. Log it once for
 * each call, in any context: the server's, a timeout's interrupt, or the client's as it returns.
 */
#define tb_ipc_reply(client, error) TB_OUTCOME_(TB_CLASS_IPC, TB_EV_IPC_REPLY, client, error)

/* Internal: what the macros above are made of. */

void tb_put_space_(uintptr_t thread, uintptr_t space, const char *name);

#define TB_TWO_IDS_(class_, type, a, b)      \
	do {                                 \
		TB_CHECK_ID_(b);             \
		TB_PUT_(class_, type, a, b); \
	} while (0)

#define TB_OUTCOME_(class_, type, id, result)                                                     \
	do {                                                                                      \
		TB_CHECK_ID_(id);                                                                 \
		TB_REQUIRE_(!TB_IS_REAL_(result) && TB_SIZE_(result) <= sizeof(uint64_t),         \
			    "tbuf: a result is a pointer, or an integer of up to 64 bits");       \
		TB_CALL_OR_(                                                                      \
			class_,                                                                   \
			tb_put_values_(type, (uintptr_t)(id),                                     \
				       tb_fit_result_(TB_VALUE_WORD_(result), TB_SIZE_(result))), \
			(void)0);                                                                 \
	} while (0)

/* A kernel keeps a result in a register's type, which is mostly unsigned. */
TB_INLINE uint64_t tb_fit_result_(uint64_t word, size_t size)
{
	return size <= sizeof(intptr_t) ? (uint64_t)(int64_t)(intptr_t)word : word;
}

#ifdef __cplusplus
}
#endif

#endif
