/* Message queues. A message's place in the queue's history pairs its send with its receive. */
#include "scheduler.h"

static void wake_one(const struct queue *queue, enum tb_thread_state reason)
{
	struct thread *waiter = first_waiter(queue, reason);

	if (waiter)
		wake(waiter);
}

static void put(struct queue *queue, uint32_t message)
{
	tb_ipc_send(queue, queue->sent);
	queue->messages[queue->sent++ % QUEUE_LENGTH] = message;
	wake_one(queue, TB_WAIT_RECEIVE);
}

void queue_send(struct queue *queue, uint32_t message)
{
	uintptr_t saved = machine_lock();

	while (queue->sent - queue->received == QUEUE_LENGTH) {
		tb_block(queue, TB_WAIT_SEND);
		saved = wait_for(queue, TB_WAIT_SEND, saved);
	}

	put(queue, message);
	machine_unlock(saved);
}

bool queue_try_send(struct queue *queue, uint32_t message)
{
	uintptr_t saved = machine_lock();
	bool room = queue->sent - queue->received < QUEUE_LENGTH;

	if (room)
		put(queue, message);
	else
		tb_queue_refused_at(TB_RETURN_ADDRESS(), queue);
	machine_unlock(saved);
	return room;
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

void queue_trace_depth(const struct queue *queue)
{
	uintptr_t saved = machine_lock();

	tb_queue_depth(queue, queue->sent - queue->received, QUEUE_LENGTH);
	machine_unlock(saved);
}
