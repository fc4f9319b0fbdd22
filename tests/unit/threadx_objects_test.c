/* The ThreadX port's mutexes, semaphores, queues and pools, against a mock kernel. */
#include "replay.h"

UINT tb_threadx_tx_mutex_get_(TX_MUTEX *mutex, ULONG timeout);
UINT tb_threadx_tx_semaphore_put_(TX_SEMAPHORE *semaphore);
UINT tb_threadx_tx_byte_allocate_(TX_BYTE_POOL *pool, VOID **memory, ULONG bytes, ULONG timeout);

static TX_MUTEX mutex;
static TX_SEMAPHORE semaphore;
static TX_QUEUE queue;
static ULONG storage[4];

/* The queue has room for two messages, at offsets 0 and 2. */
static void start_with_objects(void)
{
	start();
	mutex = (TX_MUTEX){ "bus" };
	semaphore = (TX_SEMAPHORE){ "done" };
	queue = (TX_QUEUE){ "jobs", 2, 2, 0, 2, storage, storage + 4, storage, storage };
	byte_pool = (TX_BYTE_POOL){ "bytes", 100, 8 * sizeof(void *) };
	block_pool = (TX_BLOCK_POOL){ "blocks", 1, 1, 24, (UCHAR *)pool_words };
	HOOK(MUTEX_CREATE, &mutex, 0, 0, 0);
	HOOK(SEMAPHORE_CREATE, &semaphore, 0, 0, 0);
	HOOK(QUEUE_CREATE, &queue, 0, 0, 0);
	HOOK(BYTE_POOL_CREATE, &byte_pool, 0, 0, 0);
	HOOK(BLOCK_POOL_CREATE, &block_pool, 0, 0, 0);
}

static void start_with_full_queue(void)
{
	start_with_objects();
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	mark();
}

TEST(only_the_outermost_get_and_put_of_the_owner_are_logged)
{
	start_with_objects();
	_tx_mutex_get(&mutex, FOREVER);
	_tx_mutex_get(&mutex, FOREVER);
	_tx_mutex_put(&mutex);
	run(&low);
	_tx_mutex_get(&mutex, TX_NO_WAIT);
	_tx_mutex_put(&mutex);
	run(&high);
	_tx_mutex_put(&mutex);
	assert_string_equal(logged(TB_CLASS_LOCK), "high: lock_acquire bus\n"
						   "high: lock_release bus\n");
}

TEST(an_owner_inherits_even_asleep_and_the_waiter_acquires_when_it_runs)
{
	start_with_objects();
	run(&low);
	_tx_mutex_get(&mutex, FOREVER);
	sleep_and_run(&high);
	mark();
	_tx_mutex_get(&mutex, FOREVER);
	resume(&low, TX_SUCCESS);
	run(&low);
	_tx_mutex_put(&mutex);
	run(&high);
	assert_string_equal(logged(TB_CLASS_LOCK | TB_CLASS_SCHED),
			    "high: block bus (lock)\n"
			    "high: thread_priority low now has priority 2\n"
			    "high: ready low\n"
			    "high: switch high [2] lock -> low [2]\n"
			    "low: lock_release bus\n"
			    "low: ready high\n"
			    "low: switch low [2] preempted -> high [2]\n"
			    "high: lock_acquire bus\n");
}

TEST(a_wait_that_times_out_acquires_nothing)
{
	start_with_objects();
	_tx_mutex_get(&mutex, FOREVER);
	run(&low);
	mark();
	_tx_mutex_get(&mutex, 5);
	run(&high);
	wake(&mutex.waiter, TX_NOT_AVAILABLE);
	run(&low);
	assert_string_equal(logged(TB_CLASS_LOCK), "low: block bus (lock)\n");
}

static __attribute__((noinline)) void low_puts_while_high_waits(void)
{
	run(&low);
	_tx_mutex_put(&mutex);
	run(&high);
}

static __attribute__((noinline)) uintptr_t next_address(void)
{
	__asm__ __volatile__("");
	return TB_RETURN_ADDRESS();
}

TEST(a_block_and_its_late_acquire_alone_have_the_caller_s_address)
{
	const struct reading *reading;
	uintptr_t before, after;
	char found[8] = "";
	size_t count = 0;

	start_with_objects();
	run(&low);
	_tx_mutex_get(&mutex, FOREVER);
	run(&high);
	meanwhile = low_puts_while_high_waits;
	before = next_address();
	tb_threadx_tx_mutex_get_(&mutex, FOREVER);
	__asm__ __volatile__("" : : : "memory");
	after = next_address();

	reading = read_trace(trace_path);
	for (size_t i = 0; i < reading->entries.count; i++) {
		const struct tb_record *entry = &reading->entries.items[i];

		if (event_types[TB_KIND_TYPE(entry->kind)].class == TB_CLASS_LOCK)
			found[count++] = entry->ip > before && entry->ip < after ? 'y' : 'n';
	}
	assert_string_equal(found, "nyny");
}

TEST(a_put_above_the_ceiling_is_no_message)
{
	start_with_objects();
	_tx_semaphore_ceiling_put(&semaphore, 1);
	_tx_semaphore_ceiling_put(&semaphore, 1);
	_tx_semaphore_get(&semaphore, FOREVER);
	assert_string_equal(logged(TB_CLASS_IPC), "high: ipc_send done message 0\n"
						  "high: ipc_receive done message 0\n");
}

TEST(a_thread_that_is_woken_before_it_leaves_the_cpu_still_receives)
{
	const struct reading *reading;
	const struct tb_record *last;

	start_with_objects();
	_tx_semaphore_get(&semaphore, FOREVER);
	mock_irq = 20;
	tb_threadx_tx_semaphore_put_(&semaphore);
	mock_irq = 0;

	reading = read_trace(trace_path);
	last = &reading->entries.items[reading->entries.count - 1];
	assert_int_equal(reading->irqs.count, 1);
	assert_int_equal(last->kind, TB_EV_IPC_RECEIVE);
	assert_int_equal(last->ctx, (uintptr_t)&high);
}

TEST(a_message_sent_to_the_front_keeps_its_number_and_a_flush_ends_the_rest)
{
	start_with_objects();
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	_tx_queue_front_send(&queue, NULL, TX_NO_WAIT);
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	_tx_queue_receive(&queue, NULL, TX_NO_WAIT);
	_tx_queue_flush(&queue);
	_tx_queue_receive(&queue, NULL, TX_NO_WAIT);
	assert_string_equal(logged(TB_CLASS_IPC), "high: ipc_send jobs message 0\n"
						  "high: ipc_send jobs message 2\n"
						  "high: queue_refused jobs\n"
						  "high: ipc_receive jobs message 2\n");
	assert_string_equal(depths(), "1 2 end 0");
}

TEST(a_message_that_went_straight_to_a_waiter_takes_no_room_in_the_queue)
{
	start_with_objects();
	_tx_queue_receive(&queue, NULL, FOREVER);
	run(&low);
	for (int i = 0; i < 3; i++)
		_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	run(&high);
	assert_string_equal(logged(TB_CLASS_IPC | TB_CLASS_LOCK),
			    "high: block jobs (receive)\n"
			    "low: ipc_send jobs message 4\n"
			    "low: ipc_send jobs message 0\n"
			    "low: ipc_send jobs message 2\n"
			    "high: ipc_receive jobs message 4\n");
	assert_string_equal(depths(), "1 1 2 end 2");
}

TEST(two_waiters_get_their_own_messages_and_one_that_is_terminated_discards_its_own)
{
	start_with_objects();
	_tx_queue_receive(&queue, NULL, FOREVER);
	run(&low);
	_tx_queue_receive(&queue, NULL, FOREVER);
	run(&peer);
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	queue.tx_queue_suspension_list = &high;
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	set_state(&low, TX_TERMINATED);
	run(&high);
	assert_string_equal(logged(TB_CLASS_IPC), "peer: ipc_send jobs message 4\n"
						  "peer: ipc_send jobs message 5\n"
						  "peer: ipc_receive jobs message 4\n"
						  "high: ipc_receive jobs message 5\n");
}

TEST(a_waiting_sender_s_message_is_logged_as_it_enters_the_queue)
{
	start_with_full_queue();
	_tx_queue_send(&queue, NULL, FOREVER);
	run(&low);
	_tx_queue_receive(&queue, NULL, TX_NO_WAIT);
	_tx_queue_receive(&queue, NULL, TX_NO_WAIT);
	run(&high);
	assert_string_equal(logged(TB_CLASS_IPC | TB_CLASS_LOCK),
			    "high: block jobs (send)\n"
			    "low: ipc_receive jobs message 0\n"
			    "low: ipc_send jobs message 0\n"
			    "low: ipc_receive jobs message 2\n");
	assert_string_equal(depths(), "2 end 1");
}

TEST(a_message_that_is_received_before_its_sender_runs_has_its_send)
{
	start_with_full_queue();
	_tx_queue_send(&queue, NULL, FOREVER);
	run(&low);
	for (int i = 0; i < 3; i++)
		_tx_queue_receive(&queue, NULL, TX_NO_WAIT);
	run(&high);
	assert_string_equal(logged(TB_CLASS_IPC), "low: ipc_receive jobs message 0\n"
						  "low: ipc_send jobs message 0\n"
						  "low: ipc_receive jobs message 2\n"
						  "low: ipc_receive jobs message 0\n");
	assert_string_equal(depths(), "2 end 0");
}

TEST(a_queue_stays_full_when_a_waiter_for_its_front_is_read_directly)
{
	start_with_full_queue();
	_tx_queue_front_send(&queue, NULL, FOREVER);
	run(&low);
	_tx_queue_receive(&queue, NULL, TX_NO_WAIT);
	run(&high);
	assert_string_equal(logged(TB_CLASS_IPC), "low: ipc_send jobs message 4\n"
						  "low: ipc_receive jobs message 4\n");
	assert_string_equal(depths(), "3 end 2");
}

TEST(an_object_that_is_created_again_has_each_name_in_its_own_time)
{
	start_with_objects();
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	HOOK(QUEUE_DELETE, &queue, 0, 0, 0);
	queue = (TX_QUEUE){ "mail", 2, 2, 0, 2, storage, storage + 4, storage, storage };
	HOOK(QUEUE_CREATE, &queue, 0, 0, 0);
	_tx_queue_send(&queue, NULL, TX_NO_WAIT);
	assert_string_equal(logged(TB_CLASS_IPC), "high: ipc_send jobs message 0\n"
						  "high: ipc_send mail message 0\n");
}

TEST(a_send_that_times_out_is_refused_and_one_that_is_aborted_is_not)
{
	const UINT results[] = { TX_QUEUE_FULL, TX_WAIT_ABORTED };

	start_with_full_queue();
	for (size_t i = 0; i < COUNT_OF(results); i++) {
		_tx_queue_send(&queue, NULL, 5);
		run(&low);
		wake(&queue.tx_queue_suspension_list, results[i]);
		run(&high);
	}
	assert_string_equal(logged(TB_CLASS_IPC), "high: queue_refused jobs\n");
}

/* The allocations and frees of `address`, and the levels: "+ =100 - =36", with ! for a failure. */
static const char *heap_story(const void *address)
{
	static char text[256];
	struct tb_entry entry;
	int length = 0;

	for (uint32_t number = account.first; !tb_read(0, number, &entry); number++) {
		uint32_t type = entry.kind & TB_ENTRY_CONTINUES ? 0 : TB_KIND_TYPE(entry.kind);

		if (type == TB_EV_HEAP_USAGE)
			length += sprintf(text + length, "=%u ", (unsigned int)entry.payload[1]);
		if (type != TB_EV_ALLOC && type != TB_EV_FREE)
			continue;
		if (entry.payload[1])
			assert_int_equal(entry.payload[1], (uintptr_t)address);
		length += sprintf(text + length, type == TB_EV_FREE ? "- "
						 : entry.payload[1] ? "+ "
								    : "! ");
	}
	return text;
}

TEST(a_byte_pool_logs_blocks_failures_and_a_block_that_was_waited_for)
{
	void *first = NULL, *second = NULL;
	char expected[64];
	int rest = 100 - 8 * (int)sizeof(void *);

	start_with_objects();
	tb_threadx_tx_byte_allocate_(&byte_pool, &first, 40, TX_NO_WAIT);
	tb_threadx_tx_byte_allocate_(&byte_pool, &second, 40, TX_NO_WAIT);
	_tx_byte_allocate(&byte_pool, &second, 40, FOREVER);
	run(&low);
	_tx_byte_release(first);
	run(&high);
	sprintf(expected, "+ =100 ! - =%d =%d + =100 ", rest, rest);
	assert_string_equal(heap_story(first), expected);
}

TEST(a_block_pool_logs_blocks_failures_and_a_block_that_was_waited_for)
{
	void *first = NULL, *second = NULL;

	start_with_objects();
	_tx_block_allocate(&block_pool, &first, TX_NO_WAIT);
	_tx_block_allocate(&block_pool, &second, TX_NO_WAIT);
	_tx_block_allocate(&block_pool, &second, 5);
	run(&low);
	wake(&pool_waiter, TX_NO_MEMORY);
	run(&high);
	_tx_block_allocate(&block_pool, &second, FOREVER);
	run(&low);
	_tx_block_release(first);
	run(&high);
	assert_string_equal(heap_story(first), "+ =24 ! =24 ! - =0 =0 + =24 ");
}

RUN_TESTS(cmocka_unit_test(only_the_outermost_get_and_put_of_the_owner_are_logged),
	  cmocka_unit_test(an_owner_inherits_even_asleep_and_the_waiter_acquires_when_it_runs),
	  cmocka_unit_test(a_wait_that_times_out_acquires_nothing),
	  cmocka_unit_test(a_block_and_its_late_acquire_alone_have_the_caller_s_address),
	  cmocka_unit_test(a_put_above_the_ceiling_is_no_message),
	  cmocka_unit_test(a_thread_that_is_woken_before_it_leaves_the_cpu_still_receives),
	  cmocka_unit_test(a_message_sent_to_the_front_keeps_its_number_and_a_flush_ends_the_rest),
	  cmocka_unit_test(a_message_that_went_straight_to_a_waiter_takes_no_room_in_the_queue),
	  cmocka_unit_test(
		  two_waiters_get_their_own_messages_and_one_that_is_terminated_discards_its_own),
	  cmocka_unit_test(a_waiting_sender_s_message_is_logged_as_it_enters_the_queue),
	  cmocka_unit_test(a_message_that_is_received_before_its_sender_runs_has_its_send),
	  cmocka_unit_test(an_object_that_is_created_again_has_each_name_in_its_own_time),
	  cmocka_unit_test(a_queue_stays_full_when_a_waiter_for_its_front_is_read_directly),
	  cmocka_unit_test(a_send_that_times_out_is_refused_and_one_that_is_aborted_is_not),
	  cmocka_unit_test(a_byte_pool_logs_blocks_failures_and_a_block_that_was_waited_for),
	  cmocka_unit_test(a_block_pool_logs_blocks_failures_and_a_block_that_was_waited_for))
