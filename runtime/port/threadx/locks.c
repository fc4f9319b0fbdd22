/* ThreadX's mutexes and semaphores. */
#include "kernel.h"

/* A mutex is recursive: only the outermost get and put are logged. Start-up code owns nothing. */
TB_UNTRACED void tb_threadx_mutex_get_(void *object, uintptr_t ip)
{
	const TX_MUTEX *mutex = object;

	if (!mutex->tx_mutex_ownership_count && _tx_thread_current_ptr)
		tb_lock_acquire_at(caller_or(ip), mutex);
}

/* With preemption disabled, the kernel puts a mutex for an owner that has ended. */
TB_UNTRACED void tb_threadx_mutex_put_(void *object, uintptr_t ip)
{
	const TX_MUTEX *mutex = object;
	const TX_THREAD *owner = mutex->tx_mutex_owner;

	if (mutex->tx_mutex_ownership_count == 1 && owner &&
	    (owner == _tx_thread_current_ptr || _tx_thread_preempt_disable))
		tb_lock_release_at(caller_or(ip), mutex);
}

TB_UNTRACED void tb_threadx_finish_mutex_wait(TX_THREAD *thread, uintptr_t ip)
{
	const TX_MUTEX *mutex = thread->tx_thread_suspend_control_block;

	if (thread->tx_thread_suspend_status == TX_SUCCESS && mutex->tx_mutex_owner == thread)
		tb_lock_acquire_at(ip, mutex);
}

TB_UNTRACED void tb_threadx_semaphore_get_(void *object, uintptr_t ip)
{
	const TX_SEMAPHORE *semaphore = object;
	bool implied = imply_irq();

	if (semaphore->tx_semaphore_count)
		tb_ipc_receive_at(caller_or(ip), semaphore, 0);
	end_implied_irq(implied);
}

/*
 * A put that goes straight to a waiter has it as its message, so that no other get pairs with it.
 */
TB_UNTRACED void tb_threadx_semaphore_put_(void *object, uintptr_t ceiling, uintptr_t ip)
{
	const TX_SEMAPHORE *semaphore = object;
	const TX_THREAD *waiter = semaphore->tx_semaphore_suspension_list;
	bool implied = imply_irq();

	if (waiter || semaphore->tx_semaphore_count < ceiling)
		tb_ipc_send_at(caller_or(ip), semaphore, (uintptr_t)waiter);
	end_implied_irq(implied);
}

TB_UNTRACED void tb_threadx_finish_semaphore_wait(TX_THREAD *thread, uintptr_t ip)
{
	if (thread->tx_thread_suspend_status == TX_SUCCESS)
		tb_ipc_receive_at(ip, thread->tx_thread_suspend_control_block, (uintptr_t)thread);
}
