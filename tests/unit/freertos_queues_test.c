/* The FreeRTOS hooks of queues and mutexes, in the orders of the real kernel. */
#define configNUMBER_OF_CORES 1

#include "replay.h"

#define ITEM_BYTES 4
#define NOT_INLINED __attribute__((noinline))

#define taskENTER_CRITICAL() (critical_nesting++)
#define taskEXIT_CRITICAL() (critical_nesting--)

static int critical_nesting;
static char storage[3 * ITEM_BYTES];

static struct mock_queue empty_queue(size_t items)
{
	char *end = storage + items * ITEM_BYTES;

	return (struct mock_queue){ .pcHead = storage,
				    .pcWriteTo = storage,
				    .uxQueueType = storage,
				    .uxLength = items,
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
		traceQUEUE_SEND_FROM_ISR(queue);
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
		traceQUEUE_RECEIVE_FROM_ISR(queue);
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

/* Returns whether interrupts were masked for the reset itself. */
static bool reset(struct mock_queue *queue, bool is_new)
{
	bool masked;

	traceENTER_xQueueGenericReset(queue, is_new);
	masked = critical_nesting;
	*queue = empty_queue(queue->uxLength);
	traceRETURN_xQueueGenericReset(true);
	assert_int_equal(critical_nesting, 0);
	return masked;
}

TEST(a_reset_or_a_deletion_leaves_no_message_for_a_later_receive)
{
	struct mock_queue queue = empty_queue(3);

	start();
	queue.uxMessagesWaiting = 7; /* a new queue's memory holds anything */
	assert_false(reset(&queue, true));
	for (int i = 0; i < 2; i++) {
		send(&queue, queueSEND_TO_BACK);
		receive(&queue);
	}
	send(&queue, queueSEND_TO_BACK);
	send(&queue, queueSEND_TO_BACK);
	assert_true(reset(&queue, false));
	assert_string_equal(words_of(TB_EV_IPC_RECEIVE, 1), "0 4 ");
	assert_int_equal(TB_KIND_DETAIL(newest_of(TB_EV_QUEUE_DEPTH, &queue).kind), TB_QUEUE_RESET);

	send(&queue, queueSEND_TO_FRONT);
	traceQUEUE_DELETE(&queue);
	assert_string_equal(words_of(TB_EV_IPC_SEND, 1), "0 4 8 0 8 ");
	assert_string_equal(words_of(TB_EV_IPC_RECEIVE, 1), "0 4 ");
	assert_int_equal(TB_KIND_DETAIL(newest_of(TB_EV_QUEUE_DEPTH, &queue).kind), TB_QUEUE_RESET);

	/* The next queue at that address has its own depth and capacity. */
	queue = empty_queue(2);
	send(&queue, queueSEND_TO_BACK);
	assert_int_equal(newest_of(TB_EV_QUEUE_DEPTH, &queue).payload[1], TB_LEVEL(1, 2));
}

TEST(a_semaphores_initial_count_has_gives_for_its_first_takes)
{
	struct mock_queue semaphore = { .uxQueueType = storage, .uxMessagesWaiting = 2 };
	struct mock_queue mutex = { .uxQueueType = queueQUEUE_IS_MUTEX, .uxMessagesWaiting = 1 };
	struct mock_queue *xHandle = &semaphore;
	const UBaseType_t uxInitialCount = 2;

	start();
	traceCREATE_COUNTING_SEMAPHORE();
	assert_string_equal(words_of(TB_EV_IPC_SEND, 1), "0 0 ");
	traceQUEUE_DELETE(&semaphore);
	traceQUEUE_DELETE(&mutex);
	assert_string_equal(words_of(TB_EV_IPC_RECEIVE, 1), "");
	assert_int_equal(TB_KIND_DETAIL(newest_of(TB_EV_QUEUE_DEPTH, &semaphore).kind),
			 TB_QUEUE_RESET);
}

TEST(a_new_queue_and_a_deleted_one_at_its_address_keep_their_own_names)
{
	struct mock_queue queue = empty_queue(1);
	uint32_t stored;

	start();
	stored = tb_buffer()->names_stored;
	traceQUEUE_CREATE(&queue);
	assert_int_equal(tb_buffer()->names_stored, stored);

	traceQUEUE_REGISTRY_ADD(&queue, "old");
	traceQUEUE_DELETE(&queue);
	assert_string_equal(tb_trace_name(finish()->trace, TB_NAME_OBJECT, (uintptr_t)&queue),
			    "old");
	traceQUEUE_CREATE(&queue);
	traceQUEUE_REGISTRY_ADD(&queue, "new");
	send(&queue, queueSEND_TO_BACK);
	assert_string_equal(tb_trace_name(finish()->trace, TB_NAME_OBJECT, (uintptr_t)&queue),
			    "old");
	assert_string_equal(
		tb_trace_name(finish()->trace, TB_NAME_OBJECT, (uintptr_t)&queue ^ 1ull << 48),
		"new");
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

static void pass_a_round(void)
{
	for (int i = 0; i < 260; i++)
		tick(NULL, false, fake.tsc + 1);
}

TEST(a_full_queue_refuses_and_shows_its_depth_but_a_full_semaphore_does_not)
{
	struct mock_queue semaphore = { .uxQueueType = storage,
					.uxLength = 1,
					.uxMessagesWaiting = 1 };
	struct mock_queue queue = empty_queue(3);

	start();
	queue.uxMessagesWaiting = 3;
	pass_a_round();
	traceQUEUE_SEND_FAILED(&semaphore);
	mock_irq = 21;
	{
		traceQUEUE_SEND_FROM_ISR_FAILED(&queue);
	}

	assert_true(newest_of(TB_EV_QUEUE_REFUSED, &queue).kind & TB_ENTRY_IN_IRQ);
	assert_int_equal(newest_of(TB_EV_QUEUE_DEPTH, &queue).payload[1], TB_LEVEL(3, 3));
	assert_int_equal(newest_of(TB_EV_QUEUE_REFUSED, &semaphore).kind, 0);
	assert_int_equal(newest_of(TB_EV_QUEUE_DEPTH, &semaphore).kind, 0);
}

/* The kernel's calls. Each returns the address that its caller would have in the trace. */

static NOT_INLINED uintptr_t take(struct mock_queue *mutex)
{
	traceBLOCKING_ON_QUEUE_RECEIVE(mutex);
	traceQUEUE_RECEIVE(mutex);
	return TB_RETURN_ADDRESS();
}

static NOT_INLINED uintptr_t take_recursive(struct mock_queue *mutex)
{
	traceTAKE_MUTEX_RECURSIVE(mutex);
	take(mutex);
	return TB_RETURN_ADDRESS();
}

TEST(a_wait_and_a_lock_have_the_address_of_the_application_s_call)
{
	struct mock_queue plain = { .uxQueueType = queueQUEUE_IS_MUTEX };
	struct mock_queue recursive = plain;
	uintptr_t calls[2];

	start();
	calls[0] = take_recursive(&recursive);
	calls[1] = take(&plain);

	assert_int_equal(newest_of(TB_EV_BLOCK, &recursive).ip, calls[0]);
	assert_int_equal(newest_of(TB_EV_LOCK_ACQUIRE, &recursive).ip, calls[0]);
	assert_int_equal(newest_of(TB_EV_BLOCK, &plain).ip, calls[1]);
	assert_int_equal(newest_of(TB_EV_LOCK_ACQUIRE, &plain).ip, calls[1]);
}

static NOT_INLINED void xTaskRemoveFromEventList(List_t *waiters)
{
	ADD_TO_READY_LIST(waiters->first);
}

static NOT_INLINED uintptr_t give(struct mock_queue *semaphore)
{
	traceQUEUE_SEND(semaphore);
	xTaskRemoveFromEventList(&semaphore->xTasksWaitingToReceive);
	return TB_RETURN_ADDRESS();
}

TEST(a_wake_up_has_the_address_of_the_application_s_call)
{
	struct mock_queue semaphore = { .uxQueueType = "", .xTasksWaitingToReceive = { &high } };
	uintptr_t call;

	start();
	delay_and_run(&low, 10);
	call = give(&semaphore);

	assert_int_equal(newest_of(TB_EV_READY, &high).ip, call);
}

RUN_TESTS(cmocka_unit_test(a_wake_up_has_the_address_of_the_application_s_call),
	  cmocka_unit_test(
		  a_message_sent_to_the_front_is_the_first_received_in_a_task_or_an_interrupt),
	  cmocka_unit_test(an_overwritten_message_is_not_left_for_a_later_receive),
	  cmocka_unit_test(a_reset_or_a_deletion_leaves_no_message_for_a_later_receive),
	  cmocka_unit_test(a_semaphores_initial_count_has_gives_for_its_first_takes),
	  cmocka_unit_test(a_new_queue_and_a_deleted_one_at_its_address_keep_their_own_names),
	  cmocka_unit_test(a_mutex_is_a_lock_with_a_name_and_its_first_give_is_no_release),
	  cmocka_unit_test(a_full_queue_refuses_and_shows_its_depth_but_a_full_semaphore_does_not),
	  cmocka_unit_test(a_wait_and_a_lock_have_the_address_of_the_application_s_call))
