/* What each tracing call puts in the ring. */
#include <string.h>

#include "port/fake.h"
#include "port/written.h"

#define HALF_AS_BITS 0x3fe0000000000000
#define CALL_SITE_BYTES 512

static void start(void)
{
	fake_start(fake_config(2, 64));
}

static __attribute__((noinline)) void call_site(void)
{
	tb_event(7, 11, -12);
}

TEST(an_entry_holds_where_when_and_who)
{
	struct tb_entry entry;

	start();
	fake_at(1, 0x1122334455667788);
	fake.kclock = 99;
	tb_set_context(42);
	call_site();

	entry = entry_at(1, 0);
	assert_entry(entry, USER_KIND(7, 2), 11, (uint64_t)-12);
	assert_int_equal(entry.tsc, 0x1122334455667788);
	assert_int_equal(entry.kclock, 99);
	assert_int_equal(entry.ctx, 42);
	assert_int_equal(entry.pmc[0] | entry.pmc[1], 0);
	assert_in_range(entry.ip - (uintptr_t)call_site, 1, CALL_SITE_BYTES);
	assert_int_equal(head_of(0), 0);
	assert_int_equal(head_of(1), 1);
}

TEST(a_switch_belongs_to_the_outgoing_thread)
{
	start();
	tb_switch(5, -1, TB_WAIT_LOCK, 6, 2);
	tb_ready(5);

	assert_entry(entry_at(0, 0), TB_KIND(TB_EV_SWITCH, TB_WAIT_LOCK), 6, 0x0002ffff);
	assert_int_equal(entry_at(0, 0).ctx, 5);
	assert_entry(entry_at(0, 1), TB_EV_READY, 5, 0);
	assert_int_equal(entry_at(0, 1).ctx, 6);
}

TEST(entries_inside_nested_interrupts_are_flagged)
{
	start();
	tb_set_context(9);
	tb_irq_enter(5);
	tb_irq_enter(7);
	tb_irq_exit(7);
	tb_ready(3);
	tb_irq_exit(5);
	tb_ready(4);

	assert_entry(entry_at(0, 1), TB_EV_IRQ_ENTER | TB_ENTRY_IN_IRQ, 7, 0);
	assert_entry(entry_at(0, 3), TB_EV_READY | TB_ENTRY_IN_IRQ, 3, 0);
	assert_int_equal(entry_at(0, 3).ctx, 9);
	assert_entry(entry_at(0, 4), TB_EV_IRQ_EXIT | TB_ENTRY_IN_IRQ, 5, 0);
	assert_entry(entry_at(0, 5), TB_EV_READY, 4, 0);
}

TEST(a_missing_or_extra_interrupt_exit_does_not_last)
{
	start();
	tb_irq_enter(5);
	tb_switch(1, 0, TB_PREEMPTED, 2, 0);
	tb_ready(3);
	assert_entry(newest(0), TB_EV_READY, 3, 0);

	tb_irq_exit(5);
	tb_ready(4);
	assert_entry(newest(0), TB_EV_READY, 4, 0);
}

TEST(locks_messages_and_priorities_name_their_objects)
{
	start();
	tb_block(&fake, TB_WAIT_SEND);
	tb_lock_acquire(21);
	tb_lock_release(21);
	tb_ipc_send(22, 1);
	tb_ipc_receive(22, 1);
	tb_thread_priority(8, -2);

	assert_entry(entry_at(0, 0), TB_KIND(TB_EV_BLOCK, TB_WAIT_SEND), (uintptr_t)&fake, 0);
	assert_entry(entry_at(0, 1), TB_EV_LOCK_ACQUIRE, 21, 0);
	assert_entry(entry_at(0, 2), TB_EV_LOCK_RELEASE, 21, 0);
	assert_entry(entry_at(0, 3), TB_EV_IPC_SEND, 22, 1);
	assert_entry(entry_at(0, 4), TB_EV_IPC_RECEIVE, 22, 1);
	assert_entry(entry_at(0, 5), TB_EV_THREAD_PRIORITY, 8, 0xfffe);
}

TEST(fields_may_be_none_reals_or_pointers)
{
	start();
	tb_event(1);
	tb_event(TB_MAX_EVENT_ID, 0.5f, &fake);

	assert_entry(entry_at(0, 0), USER_KIND(1, 0), 0, 0);
	assert_entry(entry_at(0, 1), USER_KIND(TB_MAX_EVENT_ID, 2), HALF_AS_BITS, (uintptr_t)&fake);
}

TEST(eight_fields_take_two_slots)
{
	struct tb_entry more;

	start();
	tb_event(3, 1, 2, 3, 4, 5, 0x700000006, 7, 8);

	more = entry_at(0, 1);
	assert_int_equal(head_of(0), 2);
	assert_entry(entry_at(0, 0), USER_KIND(3, 8) | TB_ENTRY_MORE, 1, 2);
	assert_entry(more, USER_KIND(3, 6) | TB_ENTRY_CONTINUES, 7, 8);
	assert_int_equal(more.tsc, 3);
	assert_int_equal(more.ip, 4);
	assert_int_equal(more.ctx, 5);
	assert_int_equal(more.pmc[0], 6);
	assert_int_equal(more.pmc[1], 7);
}

TEST(spans_and_values_share_the_id_of_their_name)
{
	uint32_t id;

	start();
	tb_span_begin("load");
	tb_span_end("load");
	tb_value("depth", -5);

	id = (uint32_t)entry_at(0, 0).payload[0];
	assert_string_id(id, "load");
	assert_entry(entry_at(0, 0), TB_EV_SPAN_BEGIN, id, 0);
	assert_entry(entry_at(0, 1), TB_EV_SPAN_END, id, 0);

	id = (uint32_t)entry_at(0, 2).payload[0];
	assert_string_id(id, "depth");
	assert_entry(entry_at(0, 2), TB_EV_VALUE, id, (uint64_t)-5);
}

TEST(a_log_line_keeps_its_format_and_its_types)
{
	uint32_t id;

	start();
	TB_LOG("adc %d is %f", -3, 0.5);

	id = TB_LOG_ID(newest(0).kind);
	assert_string_id(id, "adc %d is %f");
	assert_int_equal(string_of(id)->signature, TB_ARG_INTEGER | TB_ARG_DOUBLE << TB_ARG_BITS);
	assert_entry(newest(0), TB_LOG_KIND(id), (uint64_t)-3, HALF_AS_BITS);
}

TEST(logged_strings_are_copied_and_may_be_null)
{
	const char *volatile nothing = NULL;

	start();
	TB_LOG("%s %s %s", "abc", nothing, "defghi");

	assert_int_equal(entry_at(0, 0).payload[0], 3);
	assert_int_equal(entry_at(0, 0).payload[1], TB_ARG_NULL);
	assert_int_equal(entry_at(0, 1).tsc, 6);
	assert_int_equal(entry_at(0, 1).ip, 0x6867666564636261);
	assert_int_equal(entry_at(0, 1).ctx, 'i');
	assert_int_equal(TB_KIND_DETAIL(entry_at(0, 1).kind), 3);
}

TEST(a_long_logged_string_is_cut_and_says_so)
{
	char text[2 * TB_LOG_TEXT_BYTES] = "";

	start();
	memset(text, 'x', sizeof(text) - 1);
	TB_LOG("%s%s", text, "y");

	/* Two words for the arguments, and 16 of text in continuations of 6, 6 and 4. */
	assert_int_equal(entry_at(0, 0).payload[0], TB_LOG_TEXT_BYTES | TB_ARG_CUT);
	assert_int_equal(entry_at(0, 0).payload[1], TB_ARG_CUT);
	assert_int_equal(head_of(0), 4);
	assert_true(entry_at(0, 2).kind & TB_ENTRY_MORE);
	assert_false(entry_at(0, 3).kind & TB_ENTRY_MORE);
	assert_int_equal(TB_KIND_DETAIL(entry_at(0, 3).kind), 4);
}

TEST(a_call_site_finds_its_text_again_in_a_new_buffer)
{
	for (int round = 0; round < 2; round++) {
		start();
		if (round)
			assert_int_equal(tb_describe("board=other"), 0);
		TB_LOG("again");
		assert_string_id(TB_LOG_ID(newest(0).kind), "again");
	}
}

TEST(a_full_string_table_is_counted_and_the_event_kept)
{
	struct tb_config config = fake_config(1, 8);

	config.string_bytes = 64;
	fake_start(config);
	TB_LOG("these thirty-six bytes fit the table");
	TB_LOG("and these do not: %d", 5);

	assert_entry(newest(0), TB_LOG_KIND(0), 5, 0);
	assert_int_equal(tb_buffer()->strings_refused, 1);
	assert_int_equal(tb_describe("board=other"), TB_ERR_NO_ROOM);
}

TEST(an_event_on_a_cpu_with_no_ring_is_counted)
{
	start();
	fake_at(2, 0);
	tb_ready(1);

	assert_int_equal(tb_buffer()->strays, 1);
	assert_int_equal(head_of(0) + head_of(1), 0);
}

RUN_TESTS(cmocka_unit_test(an_entry_holds_where_when_and_who),
	  cmocka_unit_test(a_switch_belongs_to_the_outgoing_thread),
	  cmocka_unit_test(entries_inside_nested_interrupts_are_flagged),
	  cmocka_unit_test(a_missing_or_extra_interrupt_exit_does_not_last),
	  cmocka_unit_test(locks_messages_and_priorities_name_their_objects),
	  cmocka_unit_test(fields_may_be_none_reals_or_pointers),
	  cmocka_unit_test(eight_fields_take_two_slots),
	  cmocka_unit_test(spans_and_values_share_the_id_of_their_name),
	  cmocka_unit_test(a_log_line_keeps_its_format_and_its_types),
	  cmocka_unit_test(logged_strings_are_copied_and_may_be_null),
	  cmocka_unit_test(a_long_logged_string_is_cut_and_says_so),
	  cmocka_unit_test(a_call_site_finds_its_text_again_in_a_new_buffer),
	  cmocka_unit_test(a_full_string_table_is_counted_and_the_event_kept),
	  cmocka_unit_test(an_event_on_a_cpu_with_no_ring_is_counted))
