/* The calls about heaps, stacks and queues, and those that take an IP: in the ring, and packed. */
#include "history_fixture.h"
#include "port/written.h"

#define HEAP 0x20000100
#define BLOCKS 0x20004000
#define QUEUE 0x20000200
#define SITE 0x08001235
#define CALLS 400

static void start(void)
{
	fake_start(fake_config(1, 64));
}

TEST(an_allocation_has_its_size_in_a_second_slot_and_a_null_free_is_nothing)
{
	start();
	tb_alloc_at(SITE, HEAP, BLOCKS, 48);
	tb_free(HEAP, NULL);
	tb_free_at(SITE + 2, HEAP, BLOCKS);

	assert_int_equal(head_of(0), 3);
	assert_entry(entry_at(0, 0), TB_EV_ALLOC | TB_ENTRY_MORE, HEAP, BLOCKS);
	assert_int_equal(entry_at(0, 0).ip, SITE);
	assert_int_equal(entry_at(0, 1).tsc, 48);
	assert_entry(entry_at(0, 2), TB_EV_FREE, HEAP, BLOCKS);
	assert_int_equal(entry_at(0, 2).ip, SITE + 2);
}

TEST(a_level_beyond_32_bits_saturates_and_such_a_limit_is_unknown)
{
	start();
	tb_queue_depth(QUEUE, 3, 8);
	assert_entry(newest(0), TB_EV_QUEUE_DEPTH, QUEUE, 0x800000003);
	tb_stack_free(7, (1ull << 32) + 5, (1ull << 33) + 9);
	assert_entry(newest(0), TB_EV_STACK_FREE, 7, 0xffffffff);
}

static __attribute__((noinline)) void kernel_hook(void)
{
	tb_lock_acquire_at(TB_RETURN_ADDRESS(), QUEUE);
	tb_lock_release_at(0, QUEUE);
}

static __attribute__((noinline)) void application(void)
{
	kernel_hook();
	__asm__ __volatile__("");
}

TEST(a_hook_gives_its_callers_ip_or_with_0_its_own)
{
	start();
	application();
	assert_in_range(entry_at(0, 0).ip - (uintptr_t)application, 1, 32);
	assert_in_range(entry_at(0, 1).ip - (uintptr_t)kernel_hook, 1, 512);
	assert_int_not_equal(entry_at(0, 0).ip, entry_at(0, 1).ip);
}

TEST(no_argument_is_evaluated_while_its_class_is_off)
{
	uintptr_t count = 0;

	start();
	tb_disable(TB_CLASS_MEMORY | TB_CLASS_IPC | TB_CLASS_IRQ | TB_CLASS_SPAN);
	tb_alloc_at(++count, HEAP, 0, 0);
	tb_free(HEAP, ++count);
	tb_heap_usage(HEAP, ++count, 0);
	tb_stack_free(1, ++count, 0);
	tb_queue_refused(++count);
	tb_queue_depth(QUEUE, ++count, 0);
	tb_ipc_send_at(++count, QUEUE, 0);
	tb_masked_begin_at(++count);
	tb_object_span_begin(++count);
	tb_function_span_begin(++count);
	assert_int_equal(count, 0);
	assert_int_equal(head_of(0), 0);
}

TEST(muting_a_queue_mutes_its_refusals_and_depths)
{
	uint32_t head;

	start();
	assert_int_equal(tb_mute_object(QUEUE), 0);
	head = head_of(0);
	tb_queue_refused(QUEUE);
	tb_queue_depth(QUEUE, 1, 1);
	assert_int_equal(head_of(0), head);

	tb_queue_refused(QUEUE + 1);
	assert_entry(newest(0), TB_EV_QUEUE_REFUSED, QUEUE + 1, 0);
}

/* The bytes that each call takes in the history, with the heads of its blocks. */
static double packed_cost(uint32_t type, uint32_t sites)
{
	const struct tb_history *history = history_of(0);
	uint32_t before = history->opened;

	for (uint32_t i = 0; i < CALLS; i++) {
		uintptr_t address = BLOCKS + i * 40;
		uintptr_t ip = SITE + i % sites * 16;

		fake.tsc += 1000;
		if (type == TB_EV_ALLOC)
			MIRRORED(tb_alloc_at(ip, HEAP, address, 8 + i % 50));
		else if (type == TB_EV_FREE)
			MIRRORED(tb_free_at(ip, HEAP, address));
		else if (type == TB_EV_QUEUE_DEPTH)
			MIRRORED(tb_queue_depth(QUEUE, i % 8, 8));
		else
			MIRRORED(tb_queue_refused_at(ip, QUEUE));
	}
	return (double)(history->opened - before) * history->block_bytes / CALLS;
}

TEST(they_come_back_from_the_history_in_a_few_bytes_each)
{
	const char *path = start_mirrored(1, 100, 56);

	assert_true(packed_cost(TB_EV_ALLOC, 3) < 17);
	assert_true(packed_cost(TB_EV_FREE, 3) < 10);
	assert_true(packed_cost(TB_EV_QUEUE_DEPTH, 1) < 10);
	assert_int_equal(compare_trace(path).lost, 0);
}

TEST(call_sites_that_have_filled_the_table_give_it_back)
{
	start_mirrored(1, 3, 56);
	packed_cost(TB_EV_ALLOC, CALLS);
	packed_cost(TB_EV_QUEUE_REFUSED, 1);
	assert_true(packed_cost(TB_EV_QUEUE_REFUSED, 8) < 4.5);
}

RUN_TESTS(cmocka_unit_test(an_allocation_has_its_size_in_a_second_slot_and_a_null_free_is_nothing),
	  cmocka_unit_test(a_level_beyond_32_bits_saturates_and_such_a_limit_is_unknown),
	  cmocka_unit_test(a_hook_gives_its_callers_ip_or_with_0_its_own),
	  cmocka_unit_test(no_argument_is_evaluated_while_its_class_is_off),
	  cmocka_unit_test(muting_a_queue_mutes_its_refusals_and_depths),
	  cmocka_unit_test(they_come_back_from_the_history_in_a_few_bytes_each),
	  cmocka_unit_test(call_sites_that_have_filled_the_table_give_it_back))
