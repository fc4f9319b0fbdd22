/* Message queues. A message's place in the queue's history pairs its send with its receive. */
#include "scheduler.h"

static void wake_one(const struct queue *queue, enum tb_thread_state reason)
{
	struct thread *waiter = first_waiter(queue, reason);

	if (waiter)
		wake(waiter);
}

void queue_send(struct queue *queue, uint32_t message)
{
	uintptr_t saved = machine_lock();

	while (queue->sent - queue->received == QUEUE_LENGTH) {
		tb_block(queue, TB_WAIT_SEND);
		saved = wait_for(queue, TB_WAIT_SEND, saved);
	}

	tb_ipc_send(queue, queue->sent);
	queue->messages[queue->sent++ % QUEUE_LENGTH] = message;
	wake_one(queue, TB_WAIT_RECEIVE);
	machine_unlock(saved);
}

uint32_t queue_receive(struct queue *queue)
{
	uintptr_t saved = machine_lock();
	uint32_t message;

	while (queue->sent == queue->received) {
		tb_block(queue, TB_WAIT_RECEIVE);
		saved = wait_for(queue, TB_WAIT_RECEIVE, saved);
	}

	tb_ipc_receive(queue, queue->received);
	message = queue->messages[queue->received++ % QUEUE_LENGTH];
	wake_one(queue, TB_WAIT_SEND);
	machine_unlock(saved);
	return message;
}
