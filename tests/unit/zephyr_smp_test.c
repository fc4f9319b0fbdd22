/* The Zephyr hooks on two cores, where one may overtake the other's switch. */
#include "replay.h"

#define PAUSE_NS 5

/* CPU 0 gets to its second switch hook only while CPU 1 waits for it. */
static void finish_switch_of_cpu_0(void)
{
	while_spinning = NULL;
	fake.cpu = 0;
	fake.tsc += PAUSE_NS;
	switch_in(&low);
	fake.cpu = 1;
	fake.tsc += PAUSE_NS;
}

static void leave_cpu_0(uint8_t bits)
{
	fake.tsc = 10;
	switch_out(bits);
	while_spinning = finish_switch_of_cpu_0;
	fake.cpu = 1;
}

TEST(a_thread_that_moves_leaves_one_cpu_before_it_runs_on_the_other)
{
	const struct reading *reading;

	start();
	leave_cpu_0(0);
	run(0, &high, 10);
	reading = finish();

	assert_string_equal(switches_of(reading),
			    "idle preempted high, high preempted low, idle preempted high");
	assert_int_equal(reading->switches.items[2].cpu, 1);
	assert_int_equal(reading->switches.items[2].ready_ns, PAUSE_NS);
}

TEST(a_thread_that_is_woken_in_mid_switch_has_left_waiting)
{
	const struct reading *reading;
	struct k_sem sem = { 0, 1 };

	start();
	sys_port_trace_k_sem_take_blocking(&sem, K_FOREVER);
	leave_cpu_0(_THREAD_PENDING);
	make_ready(&high);
	run(0, &high, 30);
	reading = finish();

	assert_string_equal(switches_of(reading),
			    "idle preempted high, high semaphore low, idle preempted high");
	assert_int_equal(reading->switches.items[2].wait_ns, PAUSE_NS);
	assert_int_equal(reading->switches.items[2].ready_ns, 10);
}

TEST(a_thread_that_is_made_again_in_mid_switch_is_another)
{
	const struct reading *reading;

	start();
	sys_port_trace_k_thread_sched_abort(&high);
	leave_cpu_0(_THREAD_DEAD);
	create(&high, "again", 3);
	make_ready(&high);
	run(0, &high, 30);
	reading = finish();

	assert_string_equal(switches_of(reading),
			    "idle preempted high, high exited low, idle preempted again");
}

TEST(a_thread_that_runs_elsewhere_is_suspended_by_its_own_switch)
{
	start();
	fake.cpu = 1;
	run(0, &low, 10);
	high.base.thread_state = _THREAD_SUSPENDED;
	sys_port_trace_k_thread_suspend_exit(&high);
	assert_int_equal(newest(1).kind, TB_KIND(TB_EV_SWITCH, TB_PREEMPTED));

	fake.cpu = 0;
	run(_THREAD_SUSPENDED, &z_idle_threads[0], 20);
	assert_string_equal(switches_of(finish()),
			    "idle preempted high, idle preempted low, high suspended idle");
}

RUN_TESTS(cmocka_unit_test(a_thread_that_moves_leaves_one_cpu_before_it_runs_on_the_other),
	  cmocka_unit_test(a_thread_that_is_woken_in_mid_switch_has_left_waiting),
	  cmocka_unit_test(a_thread_that_is_made_again_in_mid_switch_is_another),
	  cmocka_unit_test(a_thread_that_runs_elsewhere_is_suspended_by_its_own_switch))
