/* Writes that an NMI interrupts at each instruction, on a core that has no atomic instruction. */
#include "interrupted_write.h"

/* About as many steps as lie between a swap's compare and the end of its putting back. */
#define ECHOES 12

TEST(an_nmis_entries_are_delivered_or_counted)
{
	run((struct scenario){ .bursts = 2 });
}

TEST(so_are_those_of_an_nmi_in_a_long_entry)
{
	run((struct scenario){ .long_victim = true, .long_intruders = true, .bursts = 1 });
}

TEST(a_second_nmi_may_follow_at_any_distance)
{
	run((struct scenario){ .echoes = ECHOES });
}

TEST(an_nmis_drops_are_counted)
{
	run((struct scenario){ .flags = TB_CONFIG_DISCARD, .full = true, .bursts = 2 });
}

static void freeze_at_strike(long step)
{
	if (step == strike_at)
		tb_freeze_fault(1);
}

static void disable_a_class(void)
{
	tb_disable(TB_CLASS_IRQ);
}

TEST(an_nmis_freeze_outlasts_the_change_that_it_interrupted)
{
	fake_start(fake_config(1, SLOTS));
	for (strike_at = 0;; strike_at++) {
		tb_thaw();
		tb_enable(TB_CLASS_IRQ);
		if (single_step(disable_a_class, freeze_at_strike) <= strike_at)
			break;
		assert_int_equal(tb_buffer()->control & (TB_CONTROL_FROZEN | TB_CLASS_IRQ),
				 TB_CONTROL_FROZEN);
	}
	assert_true(strike_at > ECHOES);
}

RUN_TESTS(cmocka_unit_test(an_nmis_entries_are_delivered_or_counted),
	  cmocka_unit_test(so_are_those_of_an_nmi_in_a_long_entry),
	  cmocka_unit_test(a_second_nmi_may_follow_at_any_distance),
	  cmocka_unit_test(an_nmis_drops_are_counted),
	  cmocka_unit_test(an_nmis_freeze_outlasts_the_change_that_it_interrupted))
