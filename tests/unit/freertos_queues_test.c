/* The FreeRTOS hooks of queues and mutexes, in the orders of the real kernel. */
#define configNUMBER_OF_CORES 1

#include "replay.h"

#define ITEM_BYTES 4

static char storage[3 * ITEM_BYTES];

static struct mock_queue empty_queue(size_t items)
{
	char *end = storage + items * ITEM_BYTES;

	return (struct mock_queue){ .pcHead = storage,
				    .pcWriteTo = storage,
				    .uxQueueType = storage,
				    .uxItemSize = ITEM_BYTES,
				    .u.xQueue = { end, end - ITEM_BYTES } };
}

static void step(const struct mock_queue *queue, char **place, ptrdiff_t bytes)
{
	ptrdiff_t size = queue->u.xQueue.pcTail - storage;

	*place = storage + (*place - storage + size + bytes) % size;
}

static void send(struct mock_queue *queue, int xCopyPosition)
{
	if (mock_irq) {
		traceENTER_xQueueGenericSendFromISR(queue, NULL, NULL, xCopyPosition);
		traceQUEUE_SEND_FROM_ISR(queue);
		traceRETURN_xQueueGenericSendFromISR(true);
	} else {
		traceQUEUE_SEND(queue);
	}

	if (xCopyPosition == queueSEND_TO_BACK)
		step(queue, &queue->pcWriteTo, ITEM_BYTES);
	else
		step(queue, &queue->u.xQueue.pcReadFrom, -ITEM_BYTES);
	queue->uxMessagesWaiting++;
}

static void receive(struct mock_queue *queue)
{
	if (mock_irq) {
		traceENTER_xQueueReceiveFromISR(queue, NULL, NULL);
		traceQUEUE_RECEIVE_FROM_ISR(queue);
		traceRETURN_xQueueReceiveFromISR(true);
	}
	step(queue, &queue->u.xQueue.pcReadFrom, ITEM_BYTES);
	if (!mock_irq)
		traceQUEUE_RECEIVE(queue);
	queue->uxMessagesWaiting--;
}

TEST(a_message_sent_to_the_front_is_the_first_received_in_a_task_or_an_interrupt)
{
	for (uint32_t irq = 0; irq < 2; irq++) {
		struct mock_queue queue = empty_queue(3);

		start();
		mock_irq = irq;
		send(&queue, queueSEND_TO_BACK);
		send(&queue, queueSEND_TO_BACK);
		send(&queue, queueSEND_TO_FRONT);
		for (int i = 0; i < 3; i++)
			receive(&queue);

		assert_string_equal(words_of(TB_EV_IPC_SEND, 1), "0 4 8 ");
		assert_string_equal(words_of(TB_EV_IPC_RECEIVE, 1), "8 0 4 ");
		assert_int_equal(finish()->irqs.count, 6 * irq);
	}
}

TEST(an_overwritten_message_is_not_left_for_a_later_receive)
{
	struct mock_queue mailbox = empty_queue(1);

	start();
	send(&mailbox, queueOVERWRITE);
	assert_string_equal(words_of(TB_EV_IPC_RECEIVE, 1), "");
	send(&mailbox, queueOVERWRITE);
	assert_string_equal(words_of(TB_EV_IPC_RECEIVE, 1), "0 ");
	assert_string_equal(words_of(TB_EV_IPC_SEND, 1), "0 0 ");
}

TEST(a_mutex_is_a_lock_with_a_name_and_its_first_give_is_no_release)
{
	struct mock_queue mutex = { .uxQueueType = queueQUEUE_IS_MUTEX };
	const int xCopyPosition = queueSEND_TO_BACK;
	const struct reading *reading;
	size_t before;

	start();
	before = finish()->entries.count;
	traceQUEUE_SEND(&mutex);
	traceQUEUE_REGISTRY_ADD(&mutex, "bus");
	traceQUEUE_RECEIVE(&mutex);
	mutex.u.xSemaphore.xMutexHolder = &high;
	traceQUEUE_SEND(&mutex);
	reading = finish();

	assert_int_equal(reading->entries.count, before + 2);
	assert_int_equal(TB_KIND_TYPE(reading->entries.items[before].kind), TB_EV_LOCK_ACQUIRE);
	assert_int_equal(TB_KIND_TYPE(reading->entries.items[before + 1].kind), TB_EV_LOCK_RELEASE);
	assert_string_equal(tb_trace_name(reading->trace, TB_NAME_OBJECT, (uintptr_t)&mutex),
			    "bus");
}

RUN_TESTS(cmocka_unit_test(
		  a_message_sent_to_the_front_is_the_first_received_in_a_task_or_an_interrupt),
	  cmocka_unit_test(an_overwritten_message_is_not_left_for_a_later_receive),
	  cmocka_unit_test(a_mutex_is_a_lock_with_a_name_and_its_first_give_is_no_release))
