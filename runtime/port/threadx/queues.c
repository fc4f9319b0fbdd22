/*
 * ThreadX's queues. A message is known by its offset in the queue's storage, in words, so that one
 * sent to the front still pairs with its receiver. One that goes straight to a waiting receiver has
 * a number past the storage's end.
 *
 * A receiver is *served* when the kernel hands it a message, and logs that only when it runs.
 * Until then the reader's depth is off by one, so any other use of the queue logs the depth first.
 */
#include "kernel.h"

static TX_THREAD *served_threads;
static const TX_QUEUE *last_refusing;

TB_INLINE uint32_t offset_in(const TX_QUEUE *queue, const ULONG *place)
{
	return (uint32_t)(place - queue->tx_queue_start);
}

TB_INLINE uint32_t end_offset(const TX_QUEUE *queue)
{
	return offset_in(queue, queue->tx_queue_end);
}

TB_INLINE uint32_t offset_before_first(const TX_QUEUE *queue)
{
	uint32_t first = offset_in(queue, queue->tx_queue_read);

	return (first ? first : end_offset(queue)) - queue->tx_queue_message_size;
}

static TB_UNTRACED void log_depth(const TX_QUEUE *queue, uint32_t depth)
{
	tb_queue_depth(queue, depth, queue->tx_queue_capacity);
}

/* Returns whether the thread had been served. */
static TB_UNTRACED bool unserve(TX_THREAD *thread)
{
	TX_THREAD *before = NULL;
	TX_THREAD *at = served_threads;

	for (; at != thread; before = at, at = extension_of(at)->next_served)
		if (!at)
			return false;

	if (before)
		extension_of(before)->next_served = extension_of(thread)->next_served;
	else
		served_threads = extension_of(thread)->next_served;
	return true;
}

static TB_UNTRACED void serve(TX_THREAD *thread, uint32_t message)
{
	struct tb_threadx_extension_ *extension = extension_of(thread);

	extension->message = message;
	extension->overtaken = false;
	extension->next_served = served_threads;
	served_threads = thread;
}

/* Prepares for a use of the queue. Returns a number that no message on its way to a waiter has. */
static TB_UNTRACED uint32_t overtake_served(const TX_QUEUE *queue)
{
	uint32_t unused = end_offset(queue);
	bool any = false;

	for (TX_THREAD *at = served_threads; at; at = extension_of(at)->next_served) {
		if (at->tx_thread_suspend_control_block != queue)
			continue;
		any = true;
		extension_of(at)->overtaken = true;
		if (extension_of(at)->message >= unused)
			unused = extension_of(at)->message + 1;
	}
	if (any)
		log_depth(queue, queue->tx_queue_enqueued);
	return unused;
}

/* The first of a run of refusals has the depth and the capacity with it. */
static TB_UNTRACED void log_refusal(const TX_QUEUE *queue, uintptr_t ip)
{
	tb_queue_refused_at(ip, queue);
	if (queue == last_refusing)
		tb_rtos_queue_depth(queue, queue->tx_queue_enqueued, queue->tx_queue_capacity);
	else
		log_depth(queue, queue->tx_queue_enqueued);
	last_refusing = queue;
}

TB_UNTRACED void tb_threadx_queue_send_(void *object, int to_front, uintptr_t timeout, uintptr_t ip)
{
	const TX_QUEUE *queue = object;
	bool implied = imply_irq();
	uint32_t message = overtake_served(queue);

	if (queue->tx_queue_available_storage) {
		if (queue->tx_queue_suspension_list)
			serve(queue->tx_queue_suspension_list, message);
		else if (to_front)
			message = offset_before_first(queue);
		else
			message = offset_in(queue, queue->tx_queue_write);
		if (queue == last_refusing)
			last_refusing = NULL;
		tb_ipc_send_at(caller_or(ip), queue, message);
		tb_rtos_queue_depth(queue, queue->tx_queue_enqueued + 1, queue->tx_queue_capacity);
	} else if (will_wait(timeout)) {
		extension_of(_tx_thread_current_ptr)->sending = true;
	} else {
		log_refusal(queue, caller_or(ip));
	}
	end_implied_irq(implied);
}

/* A waiting sender's message is logged as it is moved, since the sender may run much later. */
static TB_UNTRACED void receive_queued(const TX_QUEUE *queue, uintptr_t ip)
{
	TX_THREAD *sender = queue->tx_queue_suspension_list;
	uintptr_t sender_ip = sender ? extension_of(sender)->code.caller : 0;
	uint32_t unused = overtake_served(queue);

	/* One that waits to send to the front is read from directly, and the queue stays full. */
	if (sender && sender->tx_thread_suspend_option) {
		tb_rtos_send_for_waiter(sender_ip, queue, unused);
		tb_ipc_receive_at(ip, queue, unused);
		tb_rtos_queue_depth(queue, queue->tx_queue_enqueued, queue->tx_queue_capacity);
		return;
	}

	tb_ipc_receive_at(ip, queue, offset_in(queue, queue->tx_queue_read));
	tb_rtos_queue_depth(queue, queue->tx_queue_enqueued - 1, queue->tx_queue_capacity);
	if (sender)
		tb_rtos_send_for_waiter(sender_ip, queue, offset_in(queue, queue->tx_queue_write));
}

TB_UNTRACED void tb_threadx_queue_receive_(void *object, uintptr_t ip)
{
	const TX_QUEUE *queue = object;
	bool implied = imply_irq();

	if (queue->tx_queue_enqueued)
		receive_queued(queue, caller_or(ip));
	else if (in_thread())
		extension_of(_tx_thread_current_ptr)->sending = false;
	end_implied_irq(implied);
}

/* Messages that are thrown away are logged as received, or later receives would pair with them. */
TB_UNTRACED void tb_threadx_queue_flush_(void *object)
{
	const TX_QUEUE *queue = object;
	bool implied = imply_irq();

	(void)overtake_served(queue);
	if (queue->tx_queue_enqueued)
		tb_queue_reset(queue);
	log_depth(queue, 0);
	end_implied_irq(implied);
}

TB_UNTRACED void tb_threadx_finish_queue_wait(TX_THREAD *thread, uintptr_t ip)
{
	const struct tb_threadx_extension_ *extension = extension_of(thread);
	const TX_QUEUE *queue = thread->tx_thread_suspend_control_block;

	if (!unserve(thread)) {
		if (thread->tx_thread_suspend_status == TX_QUEUE_FULL)
			log_refusal(queue, ip);
	} else {
		tb_ipc_receive_at(ip, queue, extension->message);
		if (extension->overtaken)
			log_depth(queue, queue->tx_queue_enqueued);
	}
}

/* The message that a receiver was handed is thrown away with it. */
TB_UNTRACED void tb_threadx_abandon_queue_wait(TX_THREAD *thread)
{
	const struct tb_threadx_extension_ *extension = extension_of(thread);
	const TX_QUEUE *queue = thread->tx_thread_suspend_control_block;

	if (!unserve(thread))
		return;
	tb_ipc_receive_at(extension->code.caller, queue, extension->message);
	log_depth(queue, queue->tx_queue_enqueued);
}
