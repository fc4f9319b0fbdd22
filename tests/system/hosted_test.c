/* The hosted port from inside: CPUs, contexts, clocks, fork, signals and the file. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "port/written.h"
#include "scratch_buffer.h"
#include "single_step.h"

#define MAX_KCLOCK_LAG_US 9
#define FAST_PATH_STEPS 60

/* The port's own. */
void tb_hosted_set_tsc_rate(uint64_t hz);

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void in_new_thread(void *(*body)(void *))
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, body, NULL), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
}

TEST(an_entry_goes_to_the_ring_of_the_cpu_that_ran_it)
{
	cpu_set_t allowed;

	scratch_buffer(0, 8, 0);
	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t one = { 0 };

		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_SET(cpu, &one);
		assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
		usleep(100);
		tb_event(1, cpu);
		assert_int_equal(head_of(cpu), 1);
		assert_entry(newest(cpu), USER_KIND(1, 1), cpu, 0);
	}
	assert_int_equal(sched_setaffinity(0, sizeof(allowed), &allowed), 0);
}

static void *switch_on_cpu_5(void *unused)
{
	tb_hosted_bind_cpu(5);
	tb_event(1, gettid());
	tb_switch(1, 0, TB_WAIT, 0, 0);
	usleep(100);
	tb_event(2);
	return unused;
}

TEST(the_context_is_the_tid_until_a_switch_sets_one)
{
	scratch_buffer(6, 8, 0);
	in_new_thread(switch_on_cpu_5);
	tb_event(3);

	assert_int_equal(entry_at(5, 0).ctx, entry_at(5, 0).payload[0]);
	assert_int_equal(entry_at(5, 2).ctx, 0);
	assert_int_equal(newest(0).ctx, getpid());
}

TEST(the_kernel_clock_is_the_monotonic_clock_in_microseconds)
{
	scratch_buffer(1, 8, 0);
	assert_int_equal(tb_buffer()->kclock_hz, 1000000);
	for (int i = 0; i < 100000; i++) {
		uint32_t earliest = (uint32_t)(now_ns() / 1000) - MAX_KCLOCK_LAG_US;

		tb_event(1);
		assert_in_range(newest(0).kclock - earliest, 0,
				(uint32_t)(now_ns() / 1000) - earliest);
	}
}

static void check_kernel_clock_after_silences(uint32_t lead_us)
{
	static const uint64_t silences_us[] = { 1, 2, 5, 20, 20, 100, 400, 990, 1500, 3 };

	for (int i = 0; i < 300; i++) {
		uint64_t until = now_ns() + 1000 * silences_us[i / 3 % 10];
		uint32_t earliest;

		while (now_ns() < until)
			continue;
		earliest = (uint32_t)(now_ns() / 1000) - MAX_KCLOCK_LAG_US;
		tb_event(1);
		assert_in_range(newest(0).kclock - earliest, 0,
				(uint32_t)(now_ns() / 1000) + lead_us - earliest);
	}
}

/*
 * A wrong rate stands for a system clock that is being slewed. The noise of one reading can hide
 * that for a lease, so the kernel clock may then lead a little.
 */
TEST(the_kernel_clock_is_right_after_any_silence_even_if_the_tsc_runs_off)
{
	static const int per_mille[] = { 1000, 1050, 950, 1003, 998 };

	scratch_buffer(1, 8, 0);
	for (size_t i = 0; i < sizeof(per_mille) / sizeof(per_mille[0]); i++) {
		tb_hosted_set_tsc_rate(tb_buffer()->tsc_hz / 1000 * per_mille[i]);
		usleep(2000);
		check_kernel_clock_after_silences(per_mille[i] == 1000 ? 0 : 2);
	}
}

/* Each entry lies between two readings of the clock, so the bounds hold under any load. */
TEST(the_tsc_rate_is_right_to_a_part_in_a_thousand)
{
	uint64_t before[2];
	uint64_t after[2];
	double measured;

	scratch_buffer(1, 8, 0);
	for (int i = 0; i < 2; i++) {
		usleep(50000);
		before[i] = now_ns();
		tb_event(1);
		after[i] = now_ns();
	}

	measured = (double)(entry_at(0, 1).tsc - entry_at(0, 0).tsc) * 1e9 / tb_buffer()->tsc_hz;
	assert_in_range(measured, (before[1] - after[0]) * 0.999, (after[1] - before[0]) * 1.001);
}

TEST(a_child_writes_on_with_its_own_tid)
{
	int status;
	pid_t child;

	scratch_buffer(1, 8, 0);
	tb_event(1);
	child = fork();
	if (!child) {
		tb_event(2);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	tb_event(3);

	assert_entry(entry_at(0, 1), USER_KIND(2, 0), 0, 0);
	assert_int_equal(entry_at(0, 1).ctx, child);
	assert_int_equal(entry_at(0, 2).ctx, getpid());
}

static void on_signal(int signal)
{
	errno = EDOM;
	tb_irq_enter(signal);
	tb_event(1, errno, gettid());
	tb_irq_exit(signal);
}

static void *raise_first(void *unused)
{
	tb_hosted_bind_cpu(0);
	raise(SIGUSR1);
	return unused;
}

TEST(a_threads_first_write_may_be_in_a_handler_and_keeps_errno)
{
	const struct sigaction action = { .sa_handler = on_signal };

	scratch_buffer(1, 8, 0);
	sigaction(SIGUSR1, &action, NULL);
	in_new_thread(raise_first);

	assert_entry(entry_at(0, 1), USER_KIND(1, 2) | TB_ENTRY_IN_IRQ, EDOM, entry_at(0, 0).ctx);
}

static long interrupted_step;
static long first_write_steps;
static pid_t stepped_tid;

static void write_at_one_step(long step)
{
	if (step == interrupted_step)
		tb_event(2, stepped_tid);
}

static void write_tid(void)
{
	tb_event(1, stepped_tid);
}

static void *step_first_write(void *unused)
{
	stepped_tid = gettid();
	tb_hosted_bind_cpu(0);
	first_write_steps = single_step(write_tid, write_at_one_step);
	return unused;
}

TEST(a_handler_that_gets_in_first_leaves_a_first_write_its_context)
{
	scratch_buffer(1, 8, 0);

	/*
	 * Copies of the kernel clock then last for seconds, so a stepped writer takes the fast
	 * path.
	 */
	tb_hosted_set_tsc_rate(1000000000000000);
	for (interrupted_step = 0; interrupted_step < FAST_PATH_STEPS; interrupted_step++) {
		in_new_thread(step_first_write);
		if (first_write_steps < 0)
			skip();
		assert_int_equal(head_of(0), 2 * (interrupted_step + 1));
		assert_int_equal(entry_at(0, head_of(0) - 2).ctx, stepped_tid);
		assert_int_equal(newest(0).ctx, stepped_tid);
	}
}

TEST(the_file_is_private_and_has_no_holes)
{
	struct stat status;

	assert_int_equal(stat(scratch_buffer(2, 1000, TB_CONFIG_DISCARD), &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_true(status.st_blocks * 512 >= status.st_size);
	assert_int_equal(tb_buffer()->slots, 1024);
	assert_int_equal(tb_buffer()->pid, getpid());
	assert_true(tb_buffer()->control & TB_CONTROL_DISCARD);
}

TEST(a_readers_mapping_outlives_the_files_replacement)
{
	int fd = open(scratch_buffer(1, 4096, 0), O_RDONLY);
	size_t bytes = (size_t)lseek(fd, 0, SEEK_END);
	const struct tb_header *old = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);
	const struct tb_entry *last = (const struct tb_entry *)((const char *)old + bytes) - 1;

	for (int i = 0; i < 4096; i++)
		tb_event(1, i);
	scratch_buffer(1, 8, 0);

	assert_int_equal(last->payload[0], 4095);
	assert_int_not_equal(old->boot, tb_buffer()->boot);
	assert_int_equal(head_of(0), 0);
	munmap((void *)old, bytes);
	close(fd);
}

TEST(bad_options_are_explained_and_leave_the_buffer_open)
{
	const char *path = scratch_buffer(1, 8, 0);
	struct tb_hosted_options options = { .cpus = 1 };

	assert_int_equal(tb_hosted_open(path, &options), TB_ERR_ARGUMENT);
	assert_non_null(strstr(tb_hosted_error(), "sizeof"));
	options = (struct tb_hosted_options){ sizeof(options), .cpus = TB_MAX_CPUS + 1 };
	assert_int_equal(tb_hosted_open(path, &options), TB_ERR_ARGUMENT);
	options = (struct tb_hosted_options){ sizeof(options), .flags = 2 };
	assert_int_equal(tb_hosted_open(path, &options), TB_ERR_ARGUMENT);
	assert_non_null(tb_buffer());

	tb_hosted_close();
	tb_event(1);
	assert_null(tb_buffer());
}

RUN_TESTS(cmocka_unit_test(an_entry_goes_to_the_ring_of_the_cpu_that_ran_it),
	  cmocka_unit_test(the_context_is_the_tid_until_a_switch_sets_one),
	  cmocka_unit_test(the_kernel_clock_is_the_monotonic_clock_in_microseconds),
	  cmocka_unit_test(the_kernel_clock_is_right_after_any_silence_even_if_the_tsc_runs_off),
	  cmocka_unit_test(the_tsc_rate_is_right_to_a_part_in_a_thousand),
	  cmocka_unit_test(a_child_writes_on_with_its_own_tid),
	  cmocka_unit_test(a_threads_first_write_may_be_in_a_handler_and_keeps_errno),
	  cmocka_unit_test(a_handler_that_gets_in_first_leaves_a_first_write_its_context),
	  cmocka_unit_test(the_file_is_private_and_has_no_holes),
	  cmocka_unit_test(a_readers_mapping_outlives_the_files_replacement),
	  cmocka_unit_test(bad_options_are_explained_and_leave_the_buffer_open))
