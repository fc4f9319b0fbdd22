/*
 * The kernel's own declarations, and what the parts of the ThreadX port share.
 *
 * ThreadX hands a mutex, a message or memory straight to the thread that waits for it, and has no
 * hook in that thread afterwards. An entry belongs to the context that writes it, so the result of
 * a wait is logged when the thread next runs: see tb_threadx_finish_wait().
 */
#ifndef TB_THREADX_KERNEL_H
#define TB_THREADX_KERNEL_H

#include "../rtos/rtos.h"

/* The port calls the kernel's functions by their own names. */
#define TX_SOURCE_CODE
#include "tx_api.h"

#if defined(TX_THREAD_SMP_MAX_CORES)
#error "tbuf traces ThreadX on one core, and not ThreadX SMP"
#elif __has_include("txm_module_port.h")
#error "tbuf does not trace ThreadX with modules"
#elif !defined(THREADX_MAJOR_VERSION) || THREADX_MAJOR_VERSION != 6
#error "tbuf needs ThreadX 6"
#elif !defined(TBUF_THREADX_H)
#error "end tx_user.h with #include <tbuf/threadx.h>, and build all files with -DTX_INCLUDE_USER_DEFINE_FILE"
#elif defined(TX_MISRA_ENABLE)
#error "tbuf does not trace ThreadX with TX_MISRA_ENABLE, which replaces its hooks"
#endif

/* Some ports define the extension again, after the header. Its text then has another length. */
#define TB_THREADX_QUOTED(...) #__VA_ARGS__
#define TB_THREADX_LENGTH(...) sizeof(TB_THREADX_QUOTED(__VA_ARGS__))
_Static_assert(
	/* NOLINTNEXTLINE(misc-redundant-expression): they differ if the user has redefined one. */
	TB_THREADX_LENGTH(TX_TIMER_INTERNAL_EXTENSION) == TB_THREADX_LENGTH(TB_THREADX_EXTENSION_),
	"tbuf does not trace the 64-bit ports of ThreadX, which take TX_TIMER_INTERNAL_EXTENSION");

#include "tx_initialize.h"
#include "tx_thread.h"
#include "tx_timer.h"

/* Where an interrupt, or the start-up code, made its present kernel call; or 0. */
extern uintptr_t tb_threadx_irq_caller;

TB_INLINE struct tb_threadx_extension_ *extension_of(TX_THREAD *thread)
{
	return &thread->tx_thread_timer.tb_;
}

/* The thread that the trace shows on the CPU, or NULL for idle. */
TB_INLINE TX_THREAD *running_thread(void)
{
	return (TX_THREAD *)tb_rtos_here()->thread;
}

TB_INLINE bool in_thread(void)
{
	return !TX_THREAD_GET_SYSTEM_STATE();
}

TB_INLINE uintptr_t *caller_slot(void)
{
	return in_thread() ? &extension_of(_tx_thread_current_ptr)->code.caller
			   : &tb_threadx_irq_caller;
}

/* The application's address for the present kernel call, or `ip` if the call bypassed the port. */
TB_INLINE uintptr_t caller_or(uintptr_t ip)
{
	uintptr_t caller = *caller_slot();

	return caller ? caller : ip;
}

/* Whether a call that cannot be served now will wait, and not fail. */
TB_INLINE bool will_wait(uintptr_t timeout)
{
	return timeout != TX_NO_WAIT && !_tx_thread_preempt_disable;
}

/* Enters the present interrupt unless its handler has, and returns whether an exit is then due. */
bool tb_threadx_enter_unhooked_irq(void);

/* In a handler with no hooks, a kernel call stands for the interrupt while it lasts. */
TB_INLINE bool imply_irq(void)
{
	return !in_thread() && tb_threadx_enter_unhooked_irq();
}

TB_INLINE void end_implied_irq(bool implied)
{
	if (implied)
		_tx_execution_isr_exit();
}

/* The kernel's assembly calls these. */
void _tx_execution_initialize(void);
void _tx_execution_thread_enter(void);
void _tx_execution_thread_exit(void);

/* All that follow need interrupts masked. */

void tb_threadx_start(void);

/* The outermost interrupt has ended. */
void tb_threadx_after_irq(void);

/* Brings the kernel clock up to the kernel's count, and returns whether it moved. */
bool tb_threadx_count_ticks(void);

/* These log the result of the running thread's wait. `ip` is where it called the kernel. */
void tb_threadx_finish_wait(TX_THREAD *thread);
void tb_threadx_finish_mutex_wait(TX_THREAD *thread, uintptr_t ip);
void tb_threadx_finish_semaphore_wait(TX_THREAD *thread, uintptr_t ip);
void tb_threadx_finish_queue_wait(TX_THREAD *thread, uintptr_t ip);
void tb_threadx_finish_byte_wait(TX_THREAD *thread, uintptr_t ip);
void tb_threadx_finish_block_wait(TX_THREAD *thread, uintptr_t ip);

/* `thread` was terminated, and may have been served by a queue since it last ran. */
void tb_threadx_abandon_queue_wait(TX_THREAD *thread);

#endif
