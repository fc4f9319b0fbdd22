/*
 * The mock kernel's functions, which fire the hooks in the orders of ThreadX 6.4.2. They schedule
 * nothing: a test says who runs next. A call that waits runs `meanwhile`, if set, and returns.
 */
#ifndef REPLAY_H
#define REPLAY_H

#include <stdio.h>
#include <string.h>

#include "fake.h"
#include "reader/event/payload.h"
#include "reader/view/describe.h"
#include "reading.h"
#include "runtime/port/threadx/kernel.h"
#include "unit.h"

#define FOREVER 0xffffffffu
#define SYSTICK 15
#define HOOK(event, object, b, c, d)                                          \
	do {                                                                  \
		TX_TRACE_IN_LINE_INSERT(TX_TRACE_##event, object, b, c, d, 0) \
	} while (0)

UINT mock_posture, _tx_thread_preempt_disable;
uint32_t mock_irq;
ULONG _tx_thread_system_state, _tx_timer_system_clock;
TX_THREAD *_tx_thread_current_ptr, *_tx_thread_execute_ptr, _tx_timer_thread;
TX_TIMER_INTERNAL *_tx_timer_expired_timer_ptr;

static const char *trace_path;
static void (*meanwhile)(void);
static TX_THREAD low, peer, high;

/* Threads */

static inline void set_state(TX_THREAD *thread, UINT state)
{
	thread->tx_thread_state = state;
	TX_THREAD_STATE_CHANGE(thread, state)
}

static inline void resume(TX_THREAD *thread, UINT status)
{
	thread->tx_thread_suspend_status = status;
	HOOK(THREAD_RESUME, thread, 0, 0, 0);
	set_state(thread, TX_READY);
}

static inline void create(TX_THREAD *thread, CHAR *name, UINT priority)
{
	*thread = (TX_THREAD){ .tx_thread_name = name,
			       .tx_thread_state = TX_SUSPENDED,
			       .tx_thread_priority = priority,
			       .tx_thread_inherit_priority = TX_MAX_PRIORITIES };
	HOOK(THREAD_CREATE, thread, 0, 0, 0);
	resume(thread, TX_SUCCESS);
}

/* The kernel takes a ready thread off its list and puts it back. A waiting one has no hook. */
static inline void move_to_priority(TX_THREAD *thread, UINT priority)
{
	bool ready = thread->tx_thread_state == TX_READY;

	if (ready)
		set_state(thread, TX_PRIORITY_CHANGE);
	thread->tx_thread_priority = priority;
	if (ready)
		resume(thread, thread->tx_thread_suspend_status);
}

static inline void leave_for(TX_THREAD *next)
{
	_tx_thread_execute_ptr = next;
	_tx_execution_thread_exit();
	_tx_thread_current_ptr = NULL;
}

/* With NULL the CPU goes idle. */
static inline void run(TX_THREAD *next)
{
	fake.tsc += 100;
	_tx_thread_execute_ptr = next;
	if (_tx_thread_current_ptr)
		leave_for(next);
	_tx_thread_current_ptr = next;
	if (next)
		_tx_execution_thread_enter();
}

static inline void sleep_and_run(TX_THREAD *next)
{
	set_state(_tx_thread_current_ptr, TX_SLEEP);
	run(next);
}

static inline void mark(void);

/* Starts in `high`, with `low` and `peer` ready. */
static inline void start(void)
{
	trace_path = fake_start(fake_config(1, 256));
	tb_rtos_here()->thread = 0;
	mock_irq = mock_posture = 0;
	meanwhile = NULL;
	_tx_thread_current_ptr = NULL;
	_tx_thread_system_state = TX_INITIALIZE_IN_PROGRESS;
	create(&low, "low", 9);
	create(&peer, "peer", 9);
	create(&high, "high", 2);
	_tx_thread_system_state = 0;
	run(&high);
	mark();
}

static inline void enter_handler(uint32_t irq)
{
	mock_irq = irq;
	_tx_execution_isr_enter();
}

static inline void exit_handler(void)
{
	_tx_execution_isr_exit();
	mock_irq = 0;
}

static inline UINT wait_for(void *object, UINT state, TX_THREAD **list)
{
	TX_THREAD *thread = _tx_thread_current_ptr;
	void (*others)(void) = meanwhile;

	if (list)
		*list = thread;
	thread->tx_thread_suspend_control_block = object;
	set_state(thread, state);
	meanwhile = NULL;
	if (others)
		others();
	return thread->tx_thread_suspend_status;
}

static inline UINT wake(TX_THREAD **list, UINT status)
{
	TX_THREAD *thread = *list;

	*list = NULL;
	resume(thread, status);
	return TX_SUCCESS;
}

/* Mutexes, semaphores and event flags */

UINT _tx_mutex_get(TX_MUTEX *mutex, ULONG timeout)
{
	TX_THREAD *thread = _tx_thread_current_ptr;

	HOOK(MUTEX_GET, mutex, timeout, 0, 0);
	if (!mutex->tx_mutex_ownership_count || mutex->tx_mutex_owner == thread) {
		mutex->tx_mutex_ownership_count++;
		mutex->tx_mutex_owner = thread;
		return TX_SUCCESS;
	}
	if (!timeout)
		return TX_NOT_AVAILABLE;
	if (mutex->tx_mutex_owner->tx_thread_priority > thread->tx_thread_priority)
		move_to_priority(mutex->tx_mutex_owner, thread->tx_thread_priority);
	return wait_for(mutex, TX_MUTEX_SUSP, &mutex->waiter);
}

UINT _tx_mutex_put(TX_MUTEX *mutex)
{
	HOOK(MUTEX_PUT, mutex, 0, 0, 0);
	if (mutex->tx_mutex_owner != _tx_thread_current_ptr)
		return TX_NOT_AVAILABLE;
	if (--mutex->tx_mutex_ownership_count)
		return TX_SUCCESS;
	mutex->tx_mutex_owner = mutex->waiter;
	mutex->tx_mutex_ownership_count = !!mutex->waiter;
	return mutex->waiter ? wake(&mutex->waiter, TX_SUCCESS) : TX_SUCCESS;
}

UINT _tx_semaphore_get(TX_SEMAPHORE *semaphore, ULONG timeout)
{
	HOOK(SEMAPHORE_GET, semaphore, timeout, 0, 0);
	if (!semaphore->tx_semaphore_count)
		return wait_for(semaphore, TX_SEMAPHORE_SUSP,
				&semaphore->tx_semaphore_suspension_list);
	semaphore->tx_semaphore_count--;
	return TX_SUCCESS;
}

static inline UINT give(TX_SEMAPHORE *semaphore, ULONG ceiling)
{
	if (semaphore->tx_semaphore_suspension_list)
		return wake(&semaphore->tx_semaphore_suspension_list, TX_SUCCESS);
	semaphore->tx_semaphore_count += semaphore->tx_semaphore_count < ceiling;
	return TX_SUCCESS;
}

UINT _tx_semaphore_put(TX_SEMAPHORE *semaphore)
{
	HOOK(SEMAPHORE_PUT, semaphore, 0, 0, 0);
	return give(semaphore, FOREVER);
}

UINT _tx_semaphore_ceiling_put(TX_SEMAPHORE *semaphore, ULONG ceiling)
{
	HOOK(SEMAPHORE_CEILING_PUT, semaphore, 0, 0, ceiling);
	return give(semaphore, ceiling);
}

UINT _tx_event_flags_get(TX_EVENT_FLAGS_GROUP *group, ULONG flags, UINT option, ULONG *found,
			 ULONG timeout)
{
	(void)option;
	(void)timeout;
	*found = flags;
	return wait_for(group, TX_EVENT_FLAG, NULL);
}

/* Queues, whose messages have two words and no content */

static inline void step(TX_QUEUE *queue, ULONG **place, UINT messages)
{
	size_t words = (size_t)(queue->tx_queue_end - queue->tx_queue_start);

	*place = queue->tx_queue_start +
		 (*place - queue->tx_queue_start + 2 * (size_t)messages) % words;
}

static inline void set_depth(TX_QUEUE *queue, UINT depth)
{
	queue->tx_queue_enqueued = depth;
	queue->tx_queue_available_storage = queue->tx_queue_capacity - depth;
}

static inline UINT wait_for_queue(TX_QUEUE *queue, bool to_front)
{
	_tx_thread_current_ptr->tx_thread_suspend_option = to_front;
	return wait_for(queue, TX_QUEUE_SUSP, &queue->tx_queue_suspension_list);
}

static inline UINT enqueue(TX_QUEUE *queue, bool to_front, ULONG timeout)
{
	if (!queue->tx_queue_available_storage)
		return timeout ? wait_for_queue(queue, to_front) : TX_QUEUE_FULL;
	if (queue->tx_queue_suspension_list)
		return wake(&queue->tx_queue_suspension_list, TX_SUCCESS);
	if (to_front)
		step(queue, &queue->tx_queue_read, queue->tx_queue_capacity - 1);
	else
		step(queue, &queue->tx_queue_write, 1);
	set_depth(queue, queue->tx_queue_enqueued + 1);
	return TX_SUCCESS;
}

UINT _tx_queue_send(TX_QUEUE *queue, VOID *message, ULONG timeout)
{
	HOOK(QUEUE_SEND, queue, message, timeout, 0);
	return enqueue(queue, false, timeout);
}

UINT _tx_queue_front_send(TX_QUEUE *queue, VOID *message, ULONG timeout)
{
	HOOK(QUEUE_FRONT_SEND, queue, message, timeout, 0);
	return enqueue(queue, true, timeout);
}

UINT _tx_queue_receive(TX_QUEUE *queue, VOID *message, ULONG timeout)
{
	const TX_THREAD *sender = queue->tx_queue_suspension_list;

	HOOK(QUEUE_RECEIVE, queue, message, timeout, 0);
	if (!queue->tx_queue_enqueued)
		return timeout ? wait_for_queue(queue, false) : TX_QUEUE_EMPTY;
	if (!sender || !sender->tx_thread_suspend_option) {
		step(queue, &queue->tx_queue_read, 1);
		step(queue, &queue->tx_queue_write, !!sender);
	}
	set_depth(queue, queue->tx_queue_enqueued - !sender);
	return sender ? wake(&queue->tx_queue_suspension_list, TX_SUCCESS) : TX_SUCCESS;
}

UINT _tx_queue_flush(TX_QUEUE *queue)
{
	HOOK(QUEUE_FLUSH, queue, 0, 0, 0);
	queue->tx_queue_read = queue->tx_queue_write = queue->tx_queue_start;
	set_depth(queue, 0);
	return TX_SUCCESS;
}

/* One pool of each kind, each with one block: eight words with its header, and three without. */

static UCHAR *pool_words[9];
static TX_BYTE_POOL byte_pool;
static TX_BLOCK_POOL block_pool;
static TX_THREAD *pool_waiter;

static inline UINT wait_for_memory(void *pool, UINT state, VOID **memory, ULONG timeout)
{
	_tx_thread_current_ptr->tx_thread_additional_suspend_info = memory;
	return timeout ? wait_for(pool, state, &pool_waiter) : TX_NO_MEMORY;
}

static inline UINT hand_over(VOID *memory)
{
	*(void **)pool_waiter->tx_thread_additional_suspend_info = memory;
	return wake(&pool_waiter, TX_SUCCESS);
}

UINT _tx_byte_allocate(TX_BYTE_POOL *pool_ptr, VOID **memory, ULONG bytes, ULONG timeout)
{
	void *work_ptr = pool_ptr->tx_byte_pool_available ? &pool_words[2] : NULL;

	(void)bytes;
	pool_words[0] = (UCHAR *)&pool_words[8];
	pool_ptr->tx_byte_pool_available = 0;
	TX_BYTE_ALLOCATE_EXTENSION
	*memory = work_ptr;
	return work_ptr ? TX_SUCCESS : wait_for_memory(pool_ptr, TX_BYTE_MEMORY, memory, timeout);
}

UINT _tx_byte_release(VOID *memory)
{
	HOOK(BYTE_RELEASE, &byte_pool, memory, 0, 0);
	if (pool_waiter)
		return hand_over(memory);
	byte_pool.tx_byte_pool_available = 8 * sizeof(void *);
	return TX_SUCCESS;
}

UINT _tx_block_allocate(TX_BLOCK_POOL *pool, VOID **memory, ULONG timeout)
{
	HOOK(BLOCK_ALLOCATE, pool, 0, timeout, 0);
	if (!pool->tx_block_pool_available)
		return wait_for_memory(pool, TX_BLOCK_MEMORY, memory, timeout);
	pool->tx_block_pool_available--;
	*memory = &pool_words[1];
	return TX_SUCCESS;
}

UINT _tx_block_release(VOID *memory)
{
	HOOK(BLOCK_RELEASE, &block_pool, memory, 0, 0);
	if (pool_waiter)
		return hand_over(memory);
	block_pool.tx_block_pool_available++;
	return TX_SUCCESS;
}

/* What the kernel has in assembly, or in its utilities */

UINT _tx_thread_interrupt_control(UINT posture)
{
	UINT before = mock_posture;

	mock_posture = posture;
	return before;
}

void tb_threadx_assemble_the_tick_with_include_tbuf_threadx_h_(void)
{
	_tx_timer_system_clock++;
}

void tx_low_power_enter(void)
{
	fake.tsc += 5000;
}

void tx_low_power_exit(void)
{
}

/* Reading it back */

static struct {
	uint32_t first; /* the number of the first entry that counts */
	struct tb_trace *trace;
	char text[2048], depths[256];
	int length, depths_length, depth;
	uint32_t classes;
} account;

/* What was logged before this is left out of logged() and depths(). */
static inline void mark(void)
{
	uint32_t oldest;

	assert_int_equal(tb_range(0, &oldest, &account.first), 0);
}

static inline enum tb_next account_for(void *user, const void *event)
{
	const struct tb_record *record = event;
	uint32_t type = TB_KIND_TYPE(record->kind);
	char buffer[200];
	struct text text = text_in(buffer, sizeof(buffer));

	(void)user;
	if (type == TB_EV_QUEUE_DEPTH) {
		account.depth = (int)record_queue_depth(record);
		return TB_CONTINUE;
	}
	account.depth += (type == TB_EV_IPC_SEND) - (type == TB_EV_IPC_RECEIVE && account.depth);
	if (record->number < account.first || (record->flags & TB_RECORD_IMPLIED) ||
	    !(event_types[type].class & account.classes))
		return TB_CONTINUE;

	describe_entry(&text, account.trace, record);
	*text.at = '\0';
	account.length +=
		sprintf(account.text + account.length, "%s: %s %s\n",
			entry_names(account.trace, record).context, event_types[type].name, buffer);
	if (type == TB_EV_IPC_SEND)
		account.depths_length +=
			sprintf(account.depths + account.depths_length, "%d ", account.depth);
	return TB_CONTINUE;
}

/* The entries of `classes`, a line each, but for depths. No replay may give a warning. */
static inline const char *logged(uint32_t classes)
{
	struct tb_consumer consumer = { .size = sizeof(consumer), .event = account_for };
	struct tb_error error;

	account.length = account.depths_length = account.depth = 0;
	account.text[0] = account.depths[0] = '\0';
	account.classes = classes;
	assert_int_equal(tb_trace_open(trace_path, NULL, &account.trace, &error), 0);
	assert_int_equal(tb_trace_consume(account.trace, TB_STREAM_ENTRIES, &consumer, &error), 0);
	assert_int_equal(tb_trace_process(account.trace, &error), 0);
	if (tb_trace_warning(account.trace, 0))
		fail_msg("%s", tb_trace_warning(account.trace, 0));
	tb_trace_close(account.trace);
	return account.text;
}

/* The depth after each send and at the end, for a reader that follows the entries: "1 2 end 0". */
static inline const char *depths(void)
{
	logged(TB_CLASS_IPC);
	sprintf(account.depths + account.depths_length, "end %d", account.depth);
	return account.depths;
}

#endif
