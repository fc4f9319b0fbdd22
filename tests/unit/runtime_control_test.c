/* Modes, classes, freezing and clearing. */
#include "port/fake.h"
#include "port/written.h"

#define SLOTS 8

static void start(uint32_t flags)
{
	struct tb_config config = fake_config(2, SLOTS);

	config.flags = flags;
	fake_start(config);
}

static void write_events(uint32_t from, uint32_t end)
{
	for (uint32_t i = from; i != end; i++)
		tb_event(1, i);
}

static void assert_range(uint32_t expected_first, uint32_t expected_end)
{
	uint32_t first;
	uint32_t end;

	assert_int_equal(tb_range(0, &first, &end), 0);
	assert_int_equal(first, expected_first);
	assert_int_equal(end, expected_end);
}

/* Whether the TB_EV_RESUME at `number` tells of a gap. */
static bool resumes_after_break(unsigned int cpu, uint32_t number)
{
	struct tb_entry entry = entry_at(cpu, number);

	assert_int_equal(entry.kind, TB_EV_RESUME);
	return (entry.payload[1] ^ entry.payload[1] >> 32) & TB_CONTROL_BREAKS;
}

TEST(overwrite_keeps_the_newest)
{
	start(0);
	write_events(0, 21);

	assert_range(13, 21);
	for (uint32_t i = 13; i < 21; i++)
		assert_entry(entry_at(0, i), USER_KIND(1, 1), i, 0);
}

TEST(discard_keeps_the_oldest_and_then_records_the_loss)
{
	start(TB_CONFIG_DISCARD);
	write_events(0, 21);
	assert_range(0, SLOTS);
	assert_entry(entry_at(0, 0), USER_KIND(1, 1), 0, 0);
	assert_int_equal(fake_ring(0)->dropped, 13);

	/* One free slot is too few for the note and the event together. */
	fake_ring(0)->tail = 1;
	write_events(21, 22);
	fake_ring(0)->tail = 3;
	write_events(22, 24);

	assert_int_equal(entry_at(0, 8).kind, TB_EV_RESUME);
	assert_int_equal(entry_at(0, 8).payload[0], 14);
	assert_false(resumes_after_break(0, 8));
	assert_entry(entry_at(0, 9), USER_KIND(1, 1), 22, 0);
	assert_entry(entry_at(0, 10), USER_KIND(1, 1), 23, 0);
}

TEST(discard_drops_a_long_entry_whole)
{
	start(TB_CONFIG_DISCARD);
	write_events(0, SLOTS - 1);
	tb_event(2, 1, 2, 3);

	assert_range(0, SLOTS - 1);
	assert_int_equal(fake_ring(0)->dropped, 2);
}

TEST(numbers_wrap_at_2_to_the_32_in_both_modes)
{
	for (uint32_t flags = 0; flags <= TB_CONFIG_DISCARD; flags += TB_CONFIG_DISCARD) {
		start(flags);
		fake_ring(0)->head.wide = UINT32_MAX - 2;
		fake_ring(0)->tail = UINT32_MAX - 2;
		write_events(0, 2);
		tb_event(2, 1, 2, 3);
		write_events(2, 6);

		assert_range(UINT32_MAX - 2, 5);
		assert_int_equal(fake_ring(0)->head.wide, (1ull << 32) + 5);
		assert_entry(entry_at(0, UINT32_MAX), USER_KIND(2, 3) | TB_ENTRY_MORE, 1, 2);
		assert_int_equal(entry_at(0, 0).tsc, 3);
		assert_entry(entry_at(0, 4), USER_KIND(1, 1), 5, 0);

		write_events(6, 7);
		assert_int_equal(fake_ring(0)->dropped, flags ? 1 : 0);
	}
}

TEST(a_freeze_stops_every_cpu_and_keeps_its_first_reason)
{
	start(0);
	tb_freeze_fault(77);
	tb_freeze(78);
	write_events(0, 3);
	fake_at(1, 0);
	write_events(0, 3);

	assert_int_equal(head_of(0), 1);
	assert_int_equal(head_of(1), 0);
	assert_entry(newest(0), TB_KIND(TB_EV_FREEZE, TB_FREEZE_FAULT), 77, 0);
	assert_int_equal(tb_buffer()->freeze_reason, TB_FREEZE_FAULT);
	assert_int_equal(tb_buffer()->freeze_code, 77);
}

TEST(after_a_thaw_each_ring_notes_the_gap)
{
	start(0);
	tb_freeze(1);
	tb_thaw();
	fake_at(1, 0);
	write_events(0, 2);

	assert_true(resumes_after_break(1, 0));
	assert_int_equal(head_of(1), 3);
}

TEST(a_trigger_freezes_after_that_many_events_on_all_cpus)
{
	start(0);
	tb_freeze_after(3, 5);
	write_events(0, 1);
	tb_freeze_after(100, 6);
	assert_false(tb_buffer()->control & TB_CONTROL_FROZEN);
	fake_at(1, 0);
	write_events(0, 5);

	assert_entry(entry_at(0, 0), TB_KIND(TB_EV_FREEZE, TB_FREEZE_TRIGGER), 5, 3);
	assert_int_equal(head_of(0), 2);
	assert_int_equal(head_of(1), 2);
	assert_true(tb_buffer()->control & TB_CONTROL_FROZEN);
	assert_int_equal(tb_buffer()->freeze_code, 5);
}

TEST(a_thaw_disarms_a_trigger)
{
	start(0);
	tb_freeze_after(1, 5);
	tb_thaw();
	write_events(0, 4);

	assert_int_equal(head_of(0), 5);
}

TEST(a_clear_raises_the_floor_and_frees_a_full_ring)
{
	struct tb_entry entry;

	start(TB_CONFIG_DISCARD);
	write_events(0, SLOTS);
	tb_clear();
	assert_range(SLOTS, SLOTS);
	assert_int_equal(tb_read(0, SLOTS - 1, &entry), TB_ERR_NO_ENTRY);

	write_events(50, 51);
	assert_range(SLOTS, SLOTS + 2);
	assert_true(resumes_after_break(0, SLOTS));
	assert_entry(newest(0), USER_KIND(1, 1), 50, 0);
}

TEST(a_class_that_is_off_evaluates_no_argument)
{
	int evaluated = 0;

	start(0);
	tb_disable(TB_CLASS_ALL);
	tb_event(evaluated++, evaluated++);
	tb_ready(evaluated++);
	tb_thread_priority(evaluated++, 1);
	tb_irq_enter(evaluated++);
	tb_irq_exit(evaluated++);
	tb_block(evaluated++, TB_WAIT);
	tb_lock_acquire(evaluated++);
	tb_lock_release(evaluated++);
	tb_ipc_send(1, evaluated++);
	tb_ipc_receive(1, evaluated++);
	tb_value("v", evaluated++);
	TB_LOG("%d", evaluated++);
	tb_switch(evaluated++, 0, TB_WAIT, 3, 0);

	assert_int_equal(evaluated, 0);
	assert_int_equal(head_of(0), 0);
}

TEST(a_class_that_is_on_evaluates_each_argument_once)
{
	int evaluated[6] = { 0 };

	start(0);
	tb_event(evaluated[0]++, evaluated[1]++);
	TB_LOG("%d", evaluated[2]++);
	tb_switch(evaluated[3]++, 0, TB_WAIT, evaluated[4]++, 0);
	tb_irq_enter(evaluated[5]++);

	for (int i = 0; i < 6; i++)
		assert_int_equal(evaluated[i], 1);
}

TEST(context_and_nesting_are_kept_while_their_classes_are_off)
{
	start(0);
	tb_disable(TB_CLASS_SCHED | TB_CLASS_IRQ);
	tb_switch(1, 0, TB_WAIT, 2, 0);
	tb_irq_enter(3);
	tb_event(1);

	assert_entry(newest(0), USER_KIND(1, 0) | TB_ENTRY_IN_IRQ, 0, 0);
	assert_int_equal(newest(0).ctx, 2);
}

TEST(only_the_schedulers_class_leaves_a_gap)
{
	start(0);
	tb_disable(TB_CLASS_IRQ);
	tb_enable(TB_CLASS_IRQ);
	write_events(0, 1);
	assert_false(resumes_after_break(0, 0));

	tb_disable(TB_CLASS_SCHED);
	tb_enable(TB_CLASS_SCHED);
	write_events(0, 1);
	assert_true(resumes_after_break(0, 2));
}

TEST(a_clock_change_records_both_rates)
{
	start(0);
	tb_clock_change(16000000);

	assert_entry(newest(0), TB_EV_CLOCK_CHANGE, 1000000000, 16000000);
	assert_int_equal(tb_buffer()->tsc_hz, 16000000);
}

RUN_TESTS(cmocka_unit_test(overwrite_keeps_the_newest),
	  cmocka_unit_test(discard_keeps_the_oldest_and_then_records_the_loss),
	  cmocka_unit_test(discard_drops_a_long_entry_whole),
	  cmocka_unit_test(numbers_wrap_at_2_to_the_32_in_both_modes),
	  cmocka_unit_test(a_freeze_stops_every_cpu_and_keeps_its_first_reason),
	  cmocka_unit_test(after_a_thaw_each_ring_notes_the_gap),
	  cmocka_unit_test(a_trigger_freezes_after_that_many_events_on_all_cpus),
	  cmocka_unit_test(a_thaw_disarms_a_trigger),
	  cmocka_unit_test(a_clear_raises_the_floor_and_frees_a_full_ring),
	  cmocka_unit_test(a_class_that_is_off_evaluates_no_argument),
	  cmocka_unit_test(a_class_that_is_on_evaluates_each_argument_once),
	  cmocka_unit_test(context_and_nesting_are_kept_while_their_classes_are_off),
	  cmocka_unit_test(only_the_schedulers_class_leaves_a_gap),
	  cmocka_unit_test(a_clock_change_records_both_rates))
