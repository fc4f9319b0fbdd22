/* Turns ThreadX's changes of state and its scheduler's hooks into switches and ready events. */
#include "kernel.h"

static bool is_between_threads; /* the scheduler has left a thread, and entered none yet */
static bool has_yielded;

/* A buffer that the application started itself needs the sense of the priorities too. */
TB_UNTRACED void tb_threadx_start(void)
{
	struct tb_header *header;

	tb_rtos_start(TB_CONFIG_LOW_IS_URGENT);
	header = tb_buffer();
	if (header)
		header->flags |= TB_HEADER_LOW_IS_URGENT;
}

/* The parameter has the name that TX_STACK_FILL uses when each thread has its own pattern. */
static TB_UNTRACED void watch_thread_stack(const TX_THREAD *thread_ptr)
{
#ifndef TX_DISABLE_STACK_FILLING
	tb_rtos_watch_stack((uintptr_t)thread_ptr, thread_ptr->tx_thread_stack_start,
			    thread_ptr->tx_thread_stack_size, (uint32_t)TX_STACK_FILL);
#else
	(void)thread_ptr;
#endif
}

TB_UNTRACED void tb_threadx_create_(void *object)
{
	TX_THREAD *thread = object;
	struct tb_threadx_extension_ *extension = extension_of(thread);

	/* After tx_thread_reset(), these are left from the thread's last life. */
	extension->code.caller = 0;
	extension->woken_from = 0;
	extension->exited = false;
	extension->priority = (uint16_t)thread->tx_thread_priority;

	tb_threadx_start();
	tb_thread_create(thread, thread->tx_thread_name ? thread->tx_thread_name : "",
			 extension->priority);
	watch_thread_stack(thread);
}

/* Each kind of object begins with an id and a name. */
TB_UNTRACED void tb_threadx_name_(void *object)
{
	const char *name = *(CHAR **)((char *)object + offsetof(TX_MUTEX, tx_mutex_name));

	tb_threadx_start();
	(void)tb_name_object(object, name ? name : "");
}

TB_UNTRACED void tb_threadx_delete_(void *object)
{
	tb_rtos_delete(object);
}

static TB_UNTRACED void log_priority(TX_THREAD *thread, UINT priority)
{
	if (extension_of(thread)->priority == priority)
		return;
	extension_of(thread)->priority = (uint16_t)priority;
	tb_thread_priority(thread, priority);
}

/* A thread keeps an inherited priority that is more urgent than its new one. */
TB_UNTRACED void tb_threadx_priority_(void *object, uintptr_t priority)
{
	TX_THREAD *thread = object;
	UINT inherited = thread->tx_thread_inherit_priority;

	if (!extension_of(thread)->exited)
		log_priority(thread, priority < inherited ? (UINT)priority : inherited);
}

TB_UNTRACED void tb_threadx_relinquish_(void)
{
	has_yielded = _tx_thread_execute_ptr != _tx_thread_current_ptr;
}

/* The timer thread suspends itself until a tick has work for it. */
TB_INLINE bool is_timer_thread(const TX_THREAD *thread)
{
#if defined(TX_NO_TIMER) || defined(TX_TIMER_PROCESS_IN_ISR)
	(void)thread;
	return false;
#else
	return thread == &_tx_timer_thread;
#endif
}

static TB_UNTRACED uint8_t leaving_state(TX_THREAD *thread)
{
	switch (thread->tx_thread_state) {
	case TX_READY:
	case TX_PRIORITY_CHANGE:
		return has_yielded ? TB_YIELDED : TB_PREEMPTED;
	case TX_COMPLETED:
	case TX_TERMINATED:
		return TB_EXITED;
	case TX_SUSPENDED:
		return is_timer_thread(thread) ? TB_WAIT_SLEEP : TB_WAIT_SUSPENDED;
	case TX_SLEEP:
		return TB_WAIT_SLEEP;
	case TX_QUEUE_SUSP:
		return extension_of(thread)->sending ? TB_WAIT_SEND : TB_WAIT_RECEIVE;
	case TX_SEMAPHORE_SUSP:
		return TB_WAIT_SEMAPHORE;
	case TX_EVENT_FLAG:
		return TB_WAIT_EVENT;
	case TX_MUTEX_SUSP:
		return TB_WAIT_LOCK;
	default:
		return TB_WAIT;
	}
}

/* This hook comes before the state changes, and after the result of the wait is set. */
TB_UNTRACED void tb_threadx_resume_(void *object)
{
	TX_THREAD *thread = object;
	UINT state = thread->tx_thread_state;

	if (state >= TX_QUEUE_SUSP && state <= TX_MUTEX_SUSP)
		extension_of(thread)->woken_from = (uint8_t)state;

	/* A thread that was suspended in a wait goes from the one to the other with no hook. */
	if (thread->tx_thread_delayed_suspend && thread != running_thread())
		tb_thread_suspend(thread);
}

TB_UNTRACED void tb_threadx_finish_wait(TX_THREAD *thread)
{
	struct tb_threadx_extension_ *extension = extension_of(thread);
	uintptr_t ip = extension->code.caller;
	UINT state = extension->woken_from;

	extension->woken_from = 0;
	if (state == TX_QUEUE_SUSP)
		tb_threadx_finish_queue_wait(thread, ip);
	else if (state == TX_SEMAPHORE_SUSP)
		tb_threadx_finish_semaphore_wait(thread, ip);
	else if (state == TX_MUTEX_SUSP)
		tb_threadx_finish_mutex_wait(thread, ip);
	else if (state == TX_BYTE_MEMORY)
		tb_threadx_finish_byte_wait(thread, ip);
	else if (state == TX_BLOCK_MEMORY)
		tb_threadx_finish_block_wait(thread, ip);
}

static TB_UNTRACED void log_ready(TX_THREAD *thread)
{
	bool implied;

	log_priority(thread, thread->tx_thread_priority);
	if (extension_of(thread)->requeued) {
		extension_of(thread)->requeued = false;
		return;
	}

	implied = imply_irq();
	tb_ready(thread);
	end_implied_irq(implied);
}

/* The kernel reports an end twice. */
static TB_UNTRACED void log_exit(TX_THREAD *thread)
{
	if (extension_of(thread)->exited)
		return;

	extension_of(thread)->exited = true;
	tb_threadx_abandon_queue_wait(thread);
	tb_rtos_forget_stack((uintptr_t)thread);
	tb_thread_exit(thread);
}

/* A mutex's owner has inherited by now. If it is itself waiting, that had no hook. */
static TB_UNTRACED void log_block(TX_THREAD *thread, uintptr_t ip)
{
	void *object = thread->tx_thread_suspend_control_block;

	tb_block_at(caller_or(ip), object, leaving_state(thread));
	if (thread->tx_thread_state == TX_MUTEX_SUSP) {
		TX_THREAD *owner = ((TX_MUTEX *)object)->tx_mutex_owner;

		if (owner)
			log_priority(owner, owner->tx_thread_priority);
	}
}

TB_UNTRACED void tb_threadx_state_(void *object, unsigned int state, uintptr_t ip)
{
	TX_THREAD *thread = object;

	if (state == TX_READY)
		log_ready(thread);
	else if (state == TX_PRIORITY_CHANGE)
		extension_of(thread)->requeued = true;
	else if (state == TX_COMPLETED || state == TX_TERMINATED)
		log_exit(thread);
	else if (thread != running_thread())
		tb_thread_suspend(thread);
	else if (state != TX_SUSPENDED && state != TX_SLEEP)
		log_block(thread, ip);
}

/* NULL is idle, which ThreadX has no thread for. It ranks below every priority. */
TB_INLINE int16_t priority_of(const TX_THREAD *thread)
{
	return (int16_t)(thread ? thread->tx_thread_priority : TX_MAX_PRIORITIES);
}

static TB_UNTRACED void switch_to(TX_THREAD *next)
{
	TX_THREAD *prev = running_thread();

	tb_rtos_switch(tb_rtos_here(), priority_of(prev), prev ? leaving_state(prev) : TB_PREEMPTED,
		       (uintptr_t)next, priority_of(next));
	has_yielded = false;
}

TB_UNTRACED void _tx_execution_initialize(void)
{
}

/*
 * Unless idle follows, the switch waits for the next hook, since an interrupt may change the
 * choice.
 */
TB_UNTRACED void _tx_execution_thread_exit(void)
{
	is_between_threads = true;
	if (!_tx_thread_execute_ptr)
		switch_to(NULL);
}

/* On Cortex-M this is called with interrupts enabled. */
TB_UNTRACED void _tx_execution_thread_enter(void)
{
	TX_INTERRUPT_SAVE_AREA
	TX_THREAD *thread = _tx_thread_current_ptr;

	TX_DISABLE
	is_between_threads = false;
	(void)tb_threadx_count_ticks();
	switch_to(thread);
	if (extension_of(thread)->woken_from)
		tb_threadx_finish_wait(thread);
	TX_RESTORE
}

TB_UNTRACED void tb_threadx_after_irq(void)
{
	TX_THREAD *thread = running_thread();

	if (!thread)
		return;

	/*
	 * The interrupt ended a wait before the thread had left the CPU, so no switch may follow.
	 */
	if (extension_of(thread)->woken_from)
		tb_threadx_finish_wait(thread);

	/*
	 * The scheduler goes idle with no hook if the interrupt took away the thread that it was
	 * about to enter. So do the ports that count interrupts in the system state, and switch at
	 * their end.
	 */
	if (_tx_thread_execute_ptr || _tx_thread_preempt_disable)
		return;
	if (_tx_thread_system_state || (is_between_threads && !_tx_thread_current_ptr))
		switch_to(NULL);
}
