/* Muting and triggers, through the runtime and the reader. A cycle is a nanosecond. */
#include "port/fake.h"
#include "reader/analysis/why/worst_delay.h"
#include "reader/event/muted.h"
#include "reader/event/record.h"
#include "reading.h"
#include "unit.h"

static void pass(uint64_t ns)
{
	fake.tsc = (fake.tsc + ns) & UINT64_MAX >> (64 - tb_buffer()->tsc_bits);
}

static void interrupt(uintptr_t irq, uint64_t ns)
{
	tb_irq_enter(irq);
	pass(ns);
	tb_irq_exit(irq);
}

static size_t count_of(const struct reading *reading, uint32_t type)
{
	size_t count = 0;

	for (size_t i = 0; i < reading->entries.count; i++)
		count += record_type(&reading->entries.items[i]) == type;
	return count;
}

static bool fast_path_is_open(void)
{
	return fake_ring(0)->seen == tb_buffer()->control;
}

TEST(a_muted_interrupt_leaves_no_entry_and_no_false_figure)
{
	const char *path = fake_start(fake_config(1, 64));
	const struct reading *reading;

	tb_name_irq(15, "tick");
	assert_int_equal(tb_mute_irq(15), 0);
	tb_switch(0, 0, TB_PREEMPTED, 1, 1);
	tb_irq_enter(15);
	tb_ready(2);
	tb_irq_exit(15);
	interrupt(16, 100);
	tb_ipc_send(15, 0);
	tb_switch(1, 1, TB_PREEMPTED, 2, 1);

	reading = read_trace(path);
	assert_int_equal(count_of(reading, TB_EV_MUTE), 1);
	assert_int_equal(count_of(reading, TB_EV_IPC_SEND), 1);
	assert_int_equal(reading->irqs.count, 1);
	assert_true(reading->readies.items[0].in_irq);
	assert_int_equal(reading->switches.items[0].irq_ns, TB_UNKNOWN);
	assert_true(reading_says(reading, "muted=irq tick"));
}

TEST(a_muted_interrupt_is_logged_where_it_nests_in_another)
{
	const char *path = fake_start(fake_config(1, 64));

	tb_mute_irq(15);
	tb_irq_enter(16);
	interrupt(15, 100);
	tb_irq_exit(16);
	assert_int_equal(read_trace(path)->irqs.count, 2);
}

TEST(a_muted_lock_has_no_owner_even_once_its_mute_entry_is_overwritten)
{
	const char *path = fake_start(fake_config(1, 16));

	tb_switch(0, 0, TB_PREEMPTED, 1, 1);
	tb_lock_acquire(7);
	assert_non_null(trace_lock_owner(read_trace(path)->trace, 7));
	tb_mute_object(7);
	tb_lock_release(7);
	assert_null(trace_lock_owner(read_trace(path)->trace, 7));

	for (int i = 0; i < 20; i++)
		interrupt(1, 10);
	assert_true(reading_says(read_trace(path), "muted=object 7"));
	tb_unmute_object(7);
	for (int i = 0; i < 20; i++)
		interrupt(1, 10);
	assert_true(meta_has_muted(trace_meta(read_trace(path)->trace), TB_NAME_OBJECT));
	assert_false(meta_has_muted(trace_meta(read_trace(path)->trace), TB_NAME_IRQ));
}

TEST(six_can_be_muted_and_with_none_the_fast_path_opens_again)
{
	const char *path = fake_start(fake_config(1, 64));

	for (uintptr_t id = 1; id <= 6; id++)
		assert_int_equal(tb_mute_object(id << 32), 0);
	assert_int_equal(tb_mute_object(1ull << 32), 0);
	assert_int_equal(tb_mute_irq(1), TB_ERR_NO_ROOM);
	assert_false(fast_path_is_open());
	tb_lock_acquire(0);
	tb_lock_acquire(6ull << 32);

	for (uintptr_t id = 1; id <= 6; id++)
		tb_unmute_object(id << 32);
	assert_true(fast_path_is_open());
	assert_int_equal(count_of(read_trace(path), TB_EV_UNMUTE), 6);
	assert_int_equal(count_of(read_trace(path), TB_EV_LOCK_ACQUIRE), 1);
}

TEST(muting_is_refused_where_it_could_hide_a_wrap)
{
	struct tb_config config = fake_config(1, 64);

	config.tsc_bits = 32;
	fake_start(config);
	assert_int_equal(tb_mute_irq(15), TB_ERR_UNSUPPORTED);
}

static bool has_fired(void)
{
	return tb_buffer()->control & (TB_CONTROL_ARMED | TB_CONTROL_FROZEN);
}

/* The delay that `why` explains, if that is the trigger's; else 0. */
static uint64_t explained_ns(const char *path, uint64_t thread)
{
	struct selection all = { 0 };
	struct worst_delay worst = { .selection = &all };
	struct tb_trace *trace;
	uint64_t ns = 0;

	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(worst_delay_attach(&worst, trace, NULL), TB_OK);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	assert_int_equal(worst_delay_finish(&worst, NULL), TB_OK);
	if (worst_delay_is_triggers(&worst) && worst.dispatch.thread->id == thread)
		ns = dispatch_delay_ns(&worst.dispatch);
	worst_delay_free(&worst);
	tb_trace_close(trace);
	return ns;
}

static void run_after(uintptr_t thread, uint64_t ns, uint32_t leaves)
{
	tb_ready(thread);
	pass(ns);
	tb_switch(0, 0, TB_PREEMPTED, thread, 1);
	pass(50000);
	tb_switch(thread, 1, leaves, 0, 0);
}

TEST(a_trigger_fires_just_past_its_limit_and_why_takes_that_delay)
{
	const char *path = fake_start(fake_config(1, 64));

	assert_int_equal(tb_freeze_when_late(1, 10, 4), 0);
	assert_int_equal(tb_freeze_when_late(2, 30, 4), 0);
	assert_int_equal(tb_freeze_when_late(3, 10, 4), TB_ERR_NO_ROOM);
	run_after(3, 900000, TB_WAIT);
	run_after(1, 10000, TB_WAIT);
	run_after(2, 30000, TB_WAIT);
	assert_false(has_fired());

	run_after(2, 30001, TB_WAIT);
	assert_true(has_fired());
	run_after(1, 700000, TB_WAIT);
	assert_true(tb_buffer()->control & TB_CONTROL_FROZEN);
	assert_int_equal(tb_buffer()->freeze_code, 30);
	assert_int_equal(explained_ns(path, 2), 30001);
}

TEST(a_trigger_takes_a_handoff_for_a_switch)
{
	const char *path = fake_start(fake_config(1, 64));

	assert_int_equal(tb_freeze_when_late(1, 10, 4), 0);
	tb_ready(1);
	pass(9000);
	tb_handoff(0, 0, TB_PREEMPTED, 1, 1);
	pass(50000);
	tb_handoff(1, 1, TB_PREEMPTED, 2, 1);
	assert_false(has_fired());

	pass(10001);
	tb_handoff(2, 1, TB_WAIT, 1, 1);
	assert_true(has_fired());
	assert_int_equal(explained_ns(path, 1), 10001);
}

TEST(a_delay_that_began_before_the_ring_and_before_a_wrap_is_explained)
{
	struct tb_config config = fake_config(1, 16);
	const char *path;

	config.tsc_bits = 32;
	path = fake_start(config);
	fake.tsc = UINT32_MAX - 60000;
	assert_int_equal(tb_freeze_when_late(1, 3000000, 0), TB_ERR_ARGUMENT);
	assert_int_equal(tb_freeze_when_late(1, 1000, 0), 0);
	run_after(1, 0, TB_PREEMPTED);
	for (int i = 0; i < 200; i++)
		interrupt(1, 10000);
	assert_int_equal(explained_ns(path, 1), 1010000);
}

TEST(a_trigger_does_not_fire_for_time_that_may_not_have_been_ready)
{
	fake_start(fake_config(1, 64));
	tb_freeze_when_late(1, 10, 0);

	tb_ready(1);
	tb_thread_suspend(1);
	interrupt(1, 90000);

	tb_ready(1);
	tb_disable(TB_CLASS_SCHED);
	interrupt(1, 90000);
	tb_enable(TB_CLASS_SCHED);
	interrupt(1, 90000);

	tb_ready(1);
	tb_freeze_when_late(1, 0, 0);
	interrupt(1, 90000);
	assert_false(has_fired());
	assert_true(fast_path_is_open());
}

RUN_TESTS(cmocka_unit_test(a_muted_interrupt_leaves_no_entry_and_no_false_figure),
	  cmocka_unit_test(a_muted_interrupt_is_logged_where_it_nests_in_another),
	  cmocka_unit_test(a_muted_lock_has_no_owner_even_once_its_mute_entry_is_overwritten),
	  cmocka_unit_test(six_can_be_muted_and_with_none_the_fast_path_opens_again),
	  cmocka_unit_test(muting_is_refused_where_it_could_hide_a_wrap),
	  cmocka_unit_test(a_trigger_fires_just_past_its_limit_and_why_takes_that_delay),
	  cmocka_unit_test(a_trigger_takes_a_handoff_for_a_switch),
	  cmocka_unit_test(a_delay_that_began_before_the_ring_and_before_a_wrap_is_explained),
	  cmocka_unit_test(a_trigger_does_not_fire_for_time_that_may_not_have_been_ready))
