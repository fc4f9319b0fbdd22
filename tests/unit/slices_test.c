/* Who holds a CPU where no switch tells it, what a thread waits for, and who owns a lock. */
#include "port/fake.h"
#include "reader/trace/trace.h"
#include "unit.h"

#define BUS 0x100
#define QUEUE 0x200
#define MOST 64

static const char *path;
static struct tb_trace *trace;
static struct {
	struct run_slice runs[MOST];
	struct wait_slice waits[MOST];
	struct hold_slice holds[MOST];
	size_t run_count, wait_count, hold_count;
} got;

static enum tb_next keep_run(void *user __attribute__((unused)), const void *slice)
{
	const struct run_slice *run = slice;

	if (run->until_ns > run->from_ns)
		got.runs[got.run_count++] = *run;
	return TB_CONTINUE;
}

static enum tb_next keep_wait(void *user __attribute__((unused)), const void *slice)
{
	const struct wait_slice *wait = slice;

	if (!wait->ready)
		got.waits[got.wait_count++] = *wait;
	return TB_CONTINUE;
}

static enum tb_next keep_hold(void *user __attribute__((unused)), const void *slice)
{
	got.holds[got.hold_count++] = *(const struct hold_slice *)slice;
	return TB_CONTINUE;
}

static void start(uint32_t cpus, uint32_t slots)
{
	path = fake_start(fake_config(cpus, slots));
}

static void read_slices(void)
{
	const struct slice_handlers handlers = { .run = keep_run,
						 .wait = keep_wait,
						 .hold = keep_hold };

	tb_trace_close(trace);
	got.run_count = got.wait_count = got.hold_count = 0;
	assert_int_equal(tb_trace_open(path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(trace_on_slices(trace, &handlers, NULL), TB_OK);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	trace_visit_open(trace, &handlers);
}

static void switch_at(unsigned int cpu, uint64_t ns, uintptr_t prev, uint32_t state, uintptr_t next)
{
	fake_at(cpu, ns);
	tb_switch(prev, 1, state, next, 1);
}

static void event_at(unsigned int cpu, uint64_t ns)
{
	fake_at(cpu, ns);
	tb_event(1);
}

static void assert_run(size_t index, uint64_t thread, uint64_t from_ns, uint64_t until_ns)
{
	assert_true(index < got.run_count);
	assert_int_equal(got.runs[index].thread->id, thread);
	assert_int_equal(got.runs[index].from_ns, from_ns);
	assert_int_equal(got.runs[index].until_ns, until_ns);
}

static void assert_hold(size_t index, uint64_t owner, uint64_t length_ns, bool end_seen)
{
	assert_true(index < got.hold_count);
	assert_int_equal(got.holds[index].owner->id, owner);
	assert_int_equal(got.holds[index].until_ns - got.holds[index].from_ns, length_ns);
	assert_int_equal(got.holds[index].end_seen, end_seen);
}

TEST(a_ring_that_has_lost_every_switch_still_shows_who_runs)
{
	start(1, 8);
	switch_at(0, 1, 0, TB_PREEMPTED, 7);
	for (uint64_t i = 1; i <= 20; i++)
		event_at(0, 100 * i);
	read_slices();
	assert_run(0, 7, 1300, 2000);
	assert_false(got.runs[0].begin_seen);
	assert_int_equal(tb_trace_cpu(trace, 0)->running->id, 7);
}

TEST(a_thread_has_run_from_the_start_but_an_idle_cpu_may_have_been_offline)
{
	start(3, 8);
	switch_at(0, 100, 0, TB_PREEMPTED, 1);
	switch_at(1, 300, 2, TB_WAIT, 0);
	switch_at(2, 400, 0, TB_PREEMPTED, 3);
	read_slices();
	assert_int_equal(got.run_count, 3);
	assert_run(0, 2, 100, 300);
	assert_run(1, 1, 100, 400);
	assert_run(2, 0, 300, 400);
}

TEST(a_context_holds_no_cpu_while_switches_are_not_logged)
{
	start(1, 64);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	event_at(0, 20);
	tb_disable(TB_CLASS_SCHED);
	event_at(0, 30);
	event_at(0, 90);
	read_slices();
	assert_int_equal(got.run_count, 1);
	assert_run(0, 1, 10, 20);
}

TEST(a_thread_that_linux_schedules_is_not_taken_to_run_between_its_entries)
{
	start(1, 64);
	tb_buffer()->pid = 500;
	tb_set_context(501);
	tb_thread_create(501, "worker", 0);
	event_at(0, 10);
	event_at(0, 1000000);
	read_slices();
	assert_int_equal(got.run_count, 0);
}

TEST(a_thread_that_has_got_its_lock_sleeps_on_nothing)
{
	start(1, 64);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	tb_block(BUS, TB_WAIT_LOCK);
	tb_lock_acquire(BUS);
	tb_lock_release(BUS);
	switch_at(0, 20, 1, TB_WAIT, 0);
	read_slices();
	assert_int_equal(got.waits[0].object, TB_UNKNOWN);
	assert_int_equal(got.waits[0].reason, TB_WAIT);
}

TEST(a_block_outlasts_a_preemption_and_gives_the_wait_its_reason)
{
	start(1, 64);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	tb_block(QUEUE, TB_WAIT_RECEIVE);
	switch_at(0, 20, 1, TB_PREEMPTED, 2);
	switch_at(0, 30, 2, TB_EXITED, 1);
	switch_at(0, 40, 1, TB_WAIT, 0);
	tb_ready(1);
	switch_at(0, 50, 0, TB_PREEMPTED, 1);
	switch_at(0, 60, 1, TB_WAIT, 0);
	read_slices();
	assert_int_equal(got.waits[0].object, QUEUE);
	assert_int_equal(got.waits[0].reason, TB_WAIT_RECEIVE);
	assert_int_equal(got.waits[1].object, TB_UNKNOWN);
}

TEST(a_lock_that_the_next_thread_releases_is_one_hold)
{
	start(1, 64);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	tb_lock_acquire(BUS);
	switch_at(0, 110, 1, TB_PREEMPTED, 2);
	fake_at(0, 210);
	tb_lock_release(BUS);
	event_at(0, 7000);
	read_slices();
	assert_int_equal(got.hold_count, 1);
	assert_hold(0, 1, 200, true);
	assert_null(trace_lock_owner(trace, BUS));
}

TEST(each_holder_of_a_shared_lock_releases_its_own_hold)
{
	start(1, 64);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	tb_lock_acquire(BUS);
	switch_at(0, 20, 1, TB_PREEMPTED, 2);
	tb_lock_acquire(BUS);
	switch_at(0, 50, 2, TB_PREEMPTED, 1);
	tb_lock_release(BUS);
	event_at(0, 100);
	read_slices();
	assert_hold(0, 1, 40, true);
	assert_hold(1, 2, 80, false);
	assert_int_equal(trace_lock_owner(trace, BUS)->owner->id, 2);
}

TEST(a_gap_ends_a_hold_unless_its_owner_runs_on_elsewhere)
{
	start(2, 64);
	switch_at(0, 10, 0, TB_PREEMPTED, 1);
	tb_lock_acquire(QUEUE);
	switch_at(0, 20, 1, TB_PREEMPTED, 2);
	tb_lock_acquire(BUS);
	event_at(1, 30);
	event_at(1, 40);
	fake_slot(1, 1)->payload[1] ^= 1;
	event_at(1, 50);
	read_slices();
	assert_hold(0, 1, 20, false);
	assert_null(trace_lock_owner(trace, QUEUE));
	assert_int_equal(trace_lock_owner(trace, BUS)->owner->id, 2);
}

RUN_TESTS(cmocka_unit_test(a_ring_that_has_lost_every_switch_still_shows_who_runs),
	  cmocka_unit_test(a_thread_has_run_from_the_start_but_an_idle_cpu_may_have_been_offline),
	  cmocka_unit_test(a_context_holds_no_cpu_while_switches_are_not_logged),
	  cmocka_unit_test(a_thread_that_linux_schedules_is_not_taken_to_run_between_its_entries),
	  cmocka_unit_test(a_thread_that_has_got_its_lock_sleeps_on_nothing),
	  cmocka_unit_test(a_block_outlasts_a_preemption_and_gives_the_wait_its_reason),
	  cmocka_unit_test(a_lock_that_the_next_thread_releases_is_one_hold),
	  cmocka_unit_test(each_holder_of_a_shared_lock_releases_its_own_hold),
	  cmocka_unit_test(a_gap_ends_a_hold_unless_its_owner_runs_on_elsewhere))
