/* A child of vfork() has its parent's struct rseq, which names a CPU that it need not be on. */
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

#include "port/written.h"
#include "scratch_buffer.h"

#define CHILD_EVENTS 2000000

static volatile bool stop;

static void run_on(int cpu)
{
	cpu_set_t one = { 0 };

	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static void *write_until_stopped(void *count)
{
	while (!stop) {
		tb_event(1);
		++*(uint32_t *)count;
	}
	return NULL;
}

static __attribute__((noinline, noreturn)) void write_as_child(int cpu)
{
	run_on(cpu);
	for (int i = 0; i < CHILD_EVENTS; i++)
		tb_event(2);
	_exit(0);
}

static __attribute__((noinline)) pid_t start_child(int cpu)
{
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (!child)
		write_as_child(cpu); /* NOLINT(clang-analyzer-unix.Vfork) */
	return child;
}

TEST(no_slot_is_won_twice_when_a_child_of_vfork_writes_from_another_cpu)
{
	int home = sched_getcpu(), away = home, status;
	uint32_t count = 0, written = 0;
	cpu_set_t allowed;
	pthread_t thread;
	pid_t child;

	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		away = cpu != home && CPU_ISSET(cpu, &allowed) ? cpu : away;
	run_on(home);
	scratch_buffer(0, 64, 0);
	tb_event(0);

	assert_int_equal(pthread_create(&thread, NULL, write_until_stopped, &count), 0);
	child = start_child(away);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	stop = true;
	assert_int_equal(pthread_join(thread, NULL), 0);

	for (uint32_t cpu = 0; cpu < tb_buffer()->cpus; cpu++)
		written += head_of(cpu);
	assert_int_equal(written, 1 + count + CHILD_EVENTS);
}

RUN_TESTS(cmocka_unit_test(no_slot_is_won_twice_when_a_child_of_vfork_writes_from_another_cpu))
