/* The Zephyr hooks of mutexes, semaphores, queues and heaps, in the orders of the real kernel. */
#include "replay.h"

#define PLACES 2
#define MESSAGE_BYTES 4

static uint32_t mark;
static uintptr_t caller;

static void begin(void)
{
	start();
	mark = head_of(0);
}

/* What was logged since the last call, but for a queue's depth, which comes once in a round. */
static const char *logged(void)
{
	static const char *const words[] = {
		[TB_EV_BLOCK] = "block",	  [TB_EV_LOCK_ACQUIRE] = "acquire",
		[TB_EV_LOCK_RELEASE] = "release", [TB_EV_IPC_SEND] = "send",
		[TB_EV_IPC_RECEIVE] = "receive",  [TB_EV_QUEUE_REFUSED] = "refused",
		[TB_EV_ALLOC] = "alloc",	  [TB_EV_FREE] = "free",
		[TB_EV_HEAP_USAGE] = "used",	  [TB_EV_USER] = NULL,
	};
	static char text[1024];
	char *end = text;

	*end = '\0';
	for (; mark < head_of(0); mark++) {
		struct tb_entry entry = entry_at(0, mark);
		const char *word = words[TB_KIND_TYPE(entry.kind)];

		if (!word || (entry.kind & TB_ENTRY_CONTINUES))
			continue;
		end += sprintf(end, "%s%s", end > text ? ", " : "", word);
		if (entry.payload[1])
			end += sprintf(end, " %u", (unsigned int)entry.payload[1]);
	}
	return text;
}

static __attribute__((noinline)) void lock(struct k_mutex *mutex)
{
	caller = TB_RETURN_ADDRESS();
	mutex->owner = _current;
	mutex->lock_count++;
	sys_port_trace_k_mutex_lock_exit(mutex, K_FOREVER, 0);
}

TEST(a_mutex_logs_its_outermost_hold_at_the_callers_address)
{
	struct k_mutex mutex = { 0 };

	begin();
	lock(&mutex);
	assert_int_equal(newest(0).ip, caller);
	lock(&mutex);
	sys_port_trace_k_mutex_unlock_enter(&mutex);
	mutex.lock_count--;
	assert_string_equal(logged(), "acquire");

	run(_THREAD_SLEEPING, &low, 10);
	sys_port_trace_k_mutex_unlock_enter(&mutex); /* not its owner */
	sys_port_trace_k_mutex_lock_exit(&mutex, K_NO_WAIT, -EBUSY);
	assert_string_equal(logged(), "");

	make_ready(&high);
	run(0, &high, 20);
	sys_port_trace_k_mutex_unlock_enter(&mutex);
	assert_string_equal(logged(), "release");
}

TEST(the_owner_inherits_the_priority_of_a_thread_that_waits)
{
	struct k_mutex mutex = { 0 };

	begin();
	run(_THREAD_SLEEPING, &low, 10);
	lock(&mutex);
	make_ready(&high);
	run(0, &high, 20);
	sys_port_trace_k_mutex_lock_blocking(&mutex, K_FOREVER);
	low.base.prio = -2;
	sys_port_trace_k_thread_sched_priority_set(&low, -2);
	assert_entry(newest(0), TB_EV_THREAD_PRIORITY, (uintptr_t)&low, (uint16_t)-2);
	run(_THREAD_PENDING, &low, 30);

	assert_int_equal(finish()->switches.items[3].prev_state, TB_WAIT_LOCK);
}

static __attribute__((noinline)) void give(struct k_sem *sem)
{
	caller = TB_RETURN_ADDRESS();
	sys_port_trace_k_sem_give_enter(sem);
}

TEST(a_wake_up_has_the_address_of_the_call_that_made_it_and_of_no_other)
{
	struct k_sem sem = { 0, 2 };

	begin();
	give(&sem);
	make_ready(&peer);
	assert_int_not_equal(newest(0).ip, caller);

	sem.wait_q.waitq = &low;
	give(&sem);
	make_ready(&low);
	assert_int_equal(newest(0).ip, caller);
	make_ready(&peer);
	assert_int_not_equal(newest(0).ip, caller);
}

TEST(a_semaphore_logs_the_gives_that_count_and_a_reset_ends_them)
{
	struct k_sem sem = { 0, 2 };

	begin();
	for (int i = 0; i < 3; i++) {
		sys_port_trace_k_sem_give_enter(&sem);
		sem.count += sem.count < sem.limit;
	}
	sys_port_trace_k_sem_take_exit(&sem, K_NO_WAIT, -EBUSY);
	assert_string_equal(logged(), "send, send");

	k_sem_reset(&sem);
	assert_int_equal(newest(0).kind, TB_KIND(TB_EV_QUEUE_DEPTH, TB_QUEUE_RESET));
	assert_int_equal(sem.count, 0);
}

/* Message queues. A message's number is one more than its offset. */

static char storage[PLACES * MESSAGE_BYTES];
static struct k_msgq queue;

static void begin_queue(void)
{
	begin();
	queue = (struct k_msgq){ .msg_size = MESSAGE_BYTES,
				 .max_msgs = PLACES,
				 .buffer_start = storage,
				 .buffer_end = storage + sizeof(storage),
				 .read_ptr = storage,
				 .write_ptr = storage };
}

static char *next_place(const char *place)
{
	return storage + (place - storage + MESSAGE_BYTES) % sizeof(storage);
}

static void store(void)
{
	queue.write_ptr = next_place(queue.write_ptr);
	queue.used_msgs++;
}

static void put(void)
{
	sys_port_trace_k_msgq_put_enter(&queue, K_NO_WAIT);
	store();
	sys_port_trace_k_msgq_put_exit(&queue, K_NO_WAIT, 0);
}

static void get(void)
{
	sys_port_trace_k_msgq_get_enter(&queue, K_FOREVER);
	queue.read_ptr = next_place(queue.read_ptr);
	queue.used_msgs--;
	if (queue.wait_q.waitq) {
		sys_port_trace_k_msgq_get_blocking(&queue, K_FOREVER);
		store();
		make_ready(queue.wait_q.waitq);
		queue.wait_q.waitq = NULL;
	}
	sys_port_trace_k_msgq_get_exit(&queue, K_FOREVER, 0);
}

TEST(a_message_at_the_front_is_received_first)
{
	begin_queue();
	put();
	sys_port_trace_k_msgq_put_front_enter(&queue, K_NO_WAIT);
	queue.read_ptr = storage + MESSAGE_BYTES;
	queue.used_msgs++;
	get();
	get();

	assert_string_equal(logged(), "send 1, send 5, receive 5, receive 1");
}

TEST(a_send_is_refused_once_whether_or_not_it_waited)
{
	begin_queue();
	put();
	put();
	sys_port_trace_k_msgq_put_enter(&queue, K_NO_WAIT);
	sys_port_trace_k_msgq_put_exit(&queue, K_NO_WAIT, -ENOMSG);
	assert_string_equal(logged(), "send 1, send 5, refused");

	sys_port_trace_k_msgq_put_enter(&queue, 10);
	sys_port_trace_k_msgq_put_exit(&queue, 10, -EAGAIN);
	assert_string_equal(logged(), "block, refused");
}

TEST(the_send_of_a_thread_that_waited_comes_before_its_receive)
{
	begin_queue();
	put();
	put();
	sys_port_trace_k_msgq_put_enter(&queue, K_FOREVER);
	queue.wait_q.waitq = &high;
	run(_THREAD_PENDING, &low, 10);
	get();
	get();
	get();
	run(0, &high, 20);
	sys_port_trace_k_msgq_put_exit(&queue, K_FOREVER, 0);

	assert_string_equal(logged(),
			    "send 1, send 5, block, receive 1, send 1, receive 5, receive 1");
	assert_int_equal(finish()->switches.items[1].prev_state, TB_WAIT_SEND);
}

TEST(a_message_that_is_handed_over_pairs_apart_from_those_in_the_queue)
{
	uint32_t before;

	begin_queue();
	sys_port_trace_k_msgq_get_enter(&queue, K_FOREVER);
	sys_port_trace_k_msgq_get_blocking(&queue, K_FOREVER);
	queue.wait_q.waitq = &high;
	run(_THREAD_PENDING, &low, 10);
	sys_port_trace_k_msgq_put_enter(&queue, K_NO_WAIT);
	make_ready(&high);
	queue.wait_q.waitq = NULL;
	before = head_of(0);
	put();
	assert_entry(entry_at(0, before), TB_EV_QUEUE_DEPTH, (uintptr_t)&queue,
		     TB_LEVEL(0, PLACES));
	run(0, &high, 20);
	sys_port_trace_k_msgq_get_exit(&queue, K_FOREVER, 0);

	assert_entry(newest(0), TB_EV_QUEUE_DEPTH, (uintptr_t)&queue, TB_LEVEL(1, PLACES));
	assert_string_equal(logged(), "block, send, send 1, receive");
}

TEST(a_late_receive_finds_its_message_counted_after_the_queue_has_been_emptied)
{
	begin_queue();
	queue.wait_q.waitq = &peer;
	sys_port_trace_k_msgq_put_enter(&queue, K_NO_WAIT);
	make_ready(&peer);
	queue.wait_q.waitq = NULL;
	put();
	get();
	run(_THREAD_SLEEPING, &peer, 20);
	sys_port_trace_k_msgq_get_exit(&queue, K_FOREVER, 0);

	assert_entry(entry_at(0, head_of(0) - 2), TB_EV_QUEUE_DEPTH, (uintptr_t)&queue,
		     TB_LEVEL(1, PLACES));
	assert_entry(newest(0), TB_EV_IPC_RECEIVE, (uintptr_t)&queue, 0);
}

TEST(a_purge_leaves_no_send_open)
{
	begin_queue();
	put();
	put();
	sys_port_trace_k_msgq_purge(&queue);

	assert_entry(newest(0), TB_EV_QUEUE_DEPTH, (uintptr_t)&queue, TB_LEVEL(0, PLACES));
	assert_int_equal(entry_at(0, head_of(0) - 2).kind,
			 TB_KIND(TB_EV_QUEUE_DEPTH, TB_QUEUE_RESET));
	assert_string_equal(logged(), "send 1, send 5");
}

TEST(a_list_is_sent_item_by_item_up_to_its_tail)
{
	void *items[3] = { &items[1], &items[2], NULL };
	void *head = &items[0];
	void *tail = &items[1];

	begin();
	sys_port_trace_k_queue_append_list_enter(&queue);
	assert_int_equal(count_of(TB_EV_IPC_SEND), 2);
	assert_entry(newest(0), TB_EV_IPC_SEND, (uintptr_t)&queue, (uintptr_t)tail);

	sys_port_trace_k_queue_get_exit(&queue, K_NO_WAIT, head);
	sys_port_trace_k_queue_get_exit(&queue, K_NO_WAIT, NULL);
	assert_entry(newest(0), TB_EV_IPC_RECEIVE, (uintptr_t)&queue, (uintptr_t)head);
}

/* Heaps. Nothing is read through these addresses. */

static struct k_heap pool = { { { .free_bytes = 68, .allocated_bytes = 32 } } };

static __attribute__((noinline)) void heap_free(void *mem)
{
	sys_port_trace_k_heap_free(&pool);
}

static __attribute__((noinline)) void kernel_free(void *block)
{
	caller = TB_RETURN_ADDRESS();
	sys_port_trace_k_heap_sys_k_free_enter(&pool, block);
	heap_free(block);
}

TEST(a_block_of_k_malloc_is_freed_once_at_its_own_address_and_its_callers)
{
	void *block = (void *)800;
	size_t size = 10;

	begin();
	sys_port_trace_k_heap_sys_k_malloc_exit(&pool, (void **)block + 1);
	kernel_free(block);

	assert_int_equal(entry_at(0, head_of(0) - 2).ip, caller);
	assert_string_equal(logged(), "alloc 800, used 32, free 800, used 32");
}

TEST(a_failed_realloc_keeps_the_old_block_and_one_of_no_bytes_frees_it)
{
	void *old = (void *)800;

	begin();
	sys_port_trace_k_heap_realloc_enter(&pool, old, 500, K_NO_WAIT);
	sys_port_trace_k_heap_realloc_exit(&pool, old, 500, K_NO_WAIT, NULL);
	assert_string_equal(logged(), "free 800, alloc 800, alloc, used 32");

	sys_port_trace_k_heap_realloc_enter(&pool, old, 0, K_NO_WAIT);
	sys_port_trace_k_heap_realloc_exit(&pool, old, 0, K_NO_WAIT, NULL);
	assert_string_equal(logged(), "free 800, used 32");
}

TEST(a_slab_is_a_heap_of_equal_blocks)
{
	struct k_mem_slab slab = { { .num_blocks = 4, .block_size = 16, .num_used = 3 } };
	void *block = (void *)640;
	void **mem = &block;

	begin();
	sys_port_trace_k_mem_slab_alloc_exit(&slab, K_NO_WAIT, 0);
	sys_port_trace_k_mem_slab_alloc_exit(&slab, 10, -EAGAIN);
	mem = block;
	sys_port_trace_k_mem_slab_free_enter(&slab);

	assert_string_equal(logged(), "alloc 640, used 48, alloc, used 48, free 640, used 32");
}

RUN_TESTS(
	cmocka_unit_test(a_mutex_logs_its_outermost_hold_at_the_callers_address),
	cmocka_unit_test(the_owner_inherits_the_priority_of_a_thread_that_waits),
	cmocka_unit_test(a_wake_up_has_the_address_of_the_call_that_made_it_and_of_no_other),
	cmocka_unit_test(a_semaphore_logs_the_gives_that_count_and_a_reset_ends_them),
	cmocka_unit_test(a_message_at_the_front_is_received_first),
	cmocka_unit_test(a_send_is_refused_once_whether_or_not_it_waited),
	cmocka_unit_test(the_send_of_a_thread_that_waited_comes_before_its_receive),
	cmocka_unit_test(a_message_that_is_handed_over_pairs_apart_from_those_in_the_queue),
	cmocka_unit_test(a_late_receive_finds_its_message_counted_after_the_queue_has_been_emptied),
	cmocka_unit_test(a_purge_leaves_no_send_open),
	cmocka_unit_test(a_list_is_sent_item_by_item_up_to_its_tail),
	cmocka_unit_test(a_block_of_k_malloc_is_freed_once_at_its_own_address_and_its_callers),
	cmocka_unit_test(a_failed_realloc_keeps_the_old_block_and_one_of_no_bytes_frees_it),
	cmocka_unit_test(a_slab_is_a_heap_of_equal_blocks))
