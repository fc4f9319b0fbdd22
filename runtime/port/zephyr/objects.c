/* The hooks of mutexes, semaphores, message queues and FIFOs. */
#include "port.h"

/*
 * A message of a k_msgq is numbered by its place, so that one put at the front pairs correctly, and
 * so does a trace that begins with messages in the queue. This one never had a place.
 */
#define HANDED_OVER 0u

/* The messages, of all queues, that were handed over to a thread that has not run since. */
static struct {
	uint32_t messages;
	uint32_t uncounted; /* whether a logged depth has left one of them out */
} in_hand;

/* Returns whether a thread waits there. If so, the call at `ip` is about to wake it. */
static TB_UNTRACED bool will_wake(const _wait_q_t *waiting, uintptr_t ip)
{
	unsigned int key;

#ifdef CONFIG_WAITQ_SCALABLE
	if (!waiting->waitq.tree.root)
#else
	if (sys_dlist_is_empty(&waiting->waitq))
#endif
		return false;

	key = arch_irq_lock();
	tb_zephyr_here()->waker_ip = ip;
	arch_irq_unlock(key);
	return true;
}

/* Only the outermost hold of a recursive mutex is logged. */
TB_UNTRACED void tb_zephyr_locked_(const struct k_mutex *mutex, uintptr_t ip)
{
	if (mutex->lock_count == 1)
		tb_lock_acquire_at(ip, mutex);
}

/* Before the call: by its end, the next owner may have run. */
TB_UNTRACED void tb_zephyr_unlock_(const struct k_mutex *mutex, uintptr_t ip)
{
	if (mutex->owner != _current || mutex->lock_count != 1)
		return;

	tb_lock_release_at(ip, mutex);
	will_wake(&mutex->wait_q, ip);
}

TB_UNTRACED void tb_zephyr_condvar_wait_(const void *condvar, uintptr_t ip)
{
	tb_block_at(ip, condvar, TB_WAIT_EVENT);
}

/* Under the lock. A give at the limit does nothing. A semaphore with a waiter has a count of 0. */
TB_UNTRACED void tb_zephyr_give_(const struct k_sem *sem, uintptr_t ip)
{
	if (sem->count != sem->limit)
		tb_ipc_send_at(ip, sem, 0);
	will_wake(&sem->wait_q, ip);
}

/* Stands in for k_sem_reset(), whose own hook comes when the count is gone. */
TB_UNTRACED void tb_zephyr_sem_reset_(struct k_sem *sem)
{
	if (sem->count)
		tb_queue_reset(sem);
	z_impl_k_sem_reset(sem);
}

TB_INLINE uintptr_t number_of(const struct k_msgq *msgq, const char *place)
{
	return (uintptr_t)(place - msgq->buffer_start) + 1;
}

TB_INLINE const char *place_before(const struct k_msgq *msgq, const char *place)
{
	return (place == msgq->buffer_start ? msgq->buffer_end : place) - msgq->msg_size;
}

TB_UNTRACED void tb_zephyr_msgq_refused_(const struct k_msgq *msgq, uintptr_t ip)
{
	tb_queue_refused_at(ip, msgq);
	tb_rtos_queue_depth(msgq, msgq->used_msgs, msgq->max_msgs);
}

/*
 * A message that goes straight to a receiver is received only when that thread runs. If another is
 * sent before then, the reader is told first that the queue is empty, or it would count both.
 */
static TB_UNTRACED void log_send(const struct k_msgq *msgq, const char *place, uintptr_t ip)
{
	bool hands_over = will_wake(&msgq->wait_q, ip);

	if (!msgq->used_msgs && tb_arch_load(&in_hand.messages)) {
		tb_arch_store(&in_hand.uncounted, 1);
		tb_queue_depth(msgq, 0, msgq->max_msgs);
	}
	if (hands_over)
		tb_count(&in_hand.messages, 1);
	tb_ipc_send_at(ip, msgq, hands_over ? HANDED_OVER : number_of(msgq, place));
	tb_rtos_queue_depth(msgq, msgq->used_msgs + 1, msgq->max_msgs);
}

/* Under the queue's lock, and before the call, so that the send precedes the wake-up. */
TB_UNTRACED void tb_zephyr_msgq_put_(const struct k_msgq *msgq, bool at_front, bool waits,
				     uintptr_t ip)
{
	if (msgq->used_msgs < msgq->max_msgs)
		log_send(msgq, at_front ? place_before(msgq, msgq->read_ptr) : msgq->write_ptr, ip);
	else if (waits)
		tb_zephyr_wait_(msgq, TB_ZEPHYR_SEND_, ip);
	else
		tb_zephyr_msgq_refused_(msgq, ip);
}

/* Under the queue's lock. */
TB_UNTRACED void tb_zephyr_msgq_get_(const struct k_msgq *msgq, uintptr_t ip)
{
	if (!msgq->used_msgs)
		return;

	tb_zephyr_here()->took_message = true;
	tb_ipc_receive_at(ip, msgq, number_of(msgq, msgq->read_ptr));
	tb_rtos_queue_depth(msgq, msgq->used_msgs - 1, msgq->max_msgs);
	will_wake(&msgq->wait_q, ip);
}

/*
 * Zephyr also fires this hook when a receiver copies in the message of a sender that waits. The
 * send is logged then, since the message may be received before the sender runs again.
 */
TB_UNTRACED void tb_zephyr_msgq_get_blocking_(const struct k_msgq *msgq, uintptr_t ip)
{
	if (tb_zephyr_here()->took_message)
		tb_rtos_send_for_waiter(0, msgq, number_of(msgq, msgq->write_ptr));
	else
		tb_zephyr_wait_(msgq, TB_ZEPHYR_RECEIVE_, ip);
}

/* A depth that was logged since the hand-over did not count this message. */
static TB_UNTRACED void log_late_receive(const struct k_msgq *msgq, uintptr_t ip)
{
	uint32_t depth = msgq->used_msgs;

	if (!depth && tb_arch_load(&in_hand.uncounted))
		tb_queue_depth(msgq, 1, msgq->max_msgs);
	tb_ipc_receive_at(ip, msgq, HANDED_OVER);
	if (depth)
		tb_queue_depth(msgq, depth, msgq->max_msgs);
	if (tb_count(&in_hand.messages, ~0u) == 1)
		tb_arch_store(&in_hand.uncounted, 0);
}

/* Under the queue's lock, unless the thread has waited. */
TB_UNTRACED void tb_zephyr_msgq_got_(const struct k_msgq *msgq, int result, uintptr_t ip)
{
	unsigned int key = arch_irq_lock();
	struct tb_zephyr_cpu *cpu = tb_zephyr_here();

	if (!result && !cpu->took_message)
		log_late_receive(msgq, ip);
	cpu->took_message = false;
	arch_irq_unlock(key);
}

/* Under the queue's lock. */
TB_UNTRACED void tb_zephyr_msgq_purge_(const struct k_msgq *msgq)
{
	if (msgq->used_msgs)
		tb_queue_reset(msgq);
	tb_queue_depth(msgq, 0, msgq->max_msgs);
}

TB_UNTRACED void tb_zephyr_send_(const struct k_queue *queue, const void *item, uintptr_t ip)
{
	tb_ipc_send_at(ip, queue, item);
	will_wake(&queue->wait_q, ip);
}

/* An item's first word points to the next. */
TB_UNTRACED void tb_zephyr_send_list_(const void *queue, const void *head, const void *tail,
				      uintptr_t ip)
{
	while (head && tail) {
		tb_ipc_send_at(ip, queue, head);
		head = head == tail ? NULL : *(const void *const *)head;
	}
}

TB_UNTRACED void tb_zephyr_receive_(const void *queue, const void *item, uintptr_t ip)
{
	tb_ipc_receive_at(ip, queue, item);
}
