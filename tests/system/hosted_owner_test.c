/* A ring whose CPU swaps its head with no lock, and the writers that have to end that. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <tbuf/port.h>

#include "port/written.h"
#include "scratch_buffer.h"
#include "single_step.h"

#if defined(__x86_64__) && __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#define HAS_RSEQ (__rseq_size != 0)
#else
#define HAS_RSEQ false
#endif

/* As docs/format.md has them. */
#define SHARED 0
#define NONE_YET 1
#define OWNED_BY(cpu) (0x100 + (cpu))

#define SLOTS 64
#define ROUNDS 20
#define GUEST_EVENTS 20000
#define END_STEPS 180L /* at each end of a stepped write; the restarts in between are all alike */

/* A sanitized write has several times the instructions. */
#ifdef __SANITIZE_ADDRESS__
#define STRIDE 10
#else
#define STRIDE 1
#endif

/* The port's own. */
void tb_hosted_set_tsc_rate(uint64_t hz);

static cpu_set_t allowed;
static unsigned int home, away;
static volatile bool stop;

static struct tb_ring *ring_of(unsigned int cpu)
{
	struct tb_header *header = tb_buffer();

	return (void *)((char *)header + header->ring_offset + cpu * TB_RING_BYTES(header->slots));
}

#define owner_of(cpu) (*(volatile uint32_t *)&ring_of(cpu)->reserved_writer[0])

static void run_on(unsigned int cpu)
{
	cpu_set_t one = { 0 };

	CPU_SET(cpu, &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
}

static void start(void)
{
	if (!HAS_RSEQ)
		skip();
	run_on(home);
	scratch_buffer(0, SLOTS, 0);
}

static void write_one(void)
{
	tb_event(1, 2);
}

TEST(a_cpu_takes_its_ring_at_its_first_write)
{
	start();
	assert_int_equal(owner_of(home), NONE_YET);
	for (int i = 0; i < 1000; i++)
		write_one();

	assert_int_equal(owner_of(home), OWNED_BY(home));
	assert_int_equal(head_of(home), 1000);
}

static long strike_at;

static void strike(long step)
{
	if (step == strike_at)
		tb_event(2, 3);
}

/* The kernel restarts the sequence at every step, so the write must find another way to end. */
TEST(a_stepped_write_ends_wherever_a_handler_writes)
{
	long steps = 0;

	start();
	tb_hosted_set_tsc_rate(1000000000000000); /* so that a stepped writer is not stale */
	for (strike_at = 0;; strike_at += STRIDE) {
		uint32_t first;

		owner_of(home) = NONE_YET;
		write_one();
		first = head_of(home);
		assert_int_equal(owner_of(home), OWNED_BY(home));
		steps = single_step(write_one, strike);
		if (steps <= strike_at)
			break;

		assert_int_equal(owner_of(home), SHARED);
		assert_int_equal(head_of(home), first + 2);
		assert_int_equal(entry_at(home, first).payload[0] + newest(home).payload[0], 2 + 3);
		assert_true(entry_at(home, first).tsc <= newest(home).tsc);
		if (strike_at == END_STEPS && steps > 2 * END_STEPS)
			strike_at = steps - END_STEPS;
	}
	assert_true(steps > END_STEPS);

	/* Ends the long lease. */
	tb_hosted_bind_cpu(TB_HOSTED_ANY_CPU);
}

static void *write_until_stopped(void *count)
{
	run_on(home);
	while (!stop) {
		write_one();
		++*(uint64_t *)count;
	}
	return NULL;
}

/* From the other CPU, into the ring that `home` is swapping. Returns 0 if all went well. */
static int write_as_guest(void)
{
	cpu_set_t after;

	run_on(away);
	tb_hosted_bind_cpu(home);
	if (owner_of(home) != SHARED || sched_getaffinity(0, sizeof(after), &after) ||
	    CPU_COUNT(&after) != 1 || !CPU_ISSET(away, &after))
		return 1;
	for (int i = 0; i < GUEST_EVENTS; i++)
		write_one();
	return 0;
}

static void assert_ends_well(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

TEST(no_slot_is_won_twice_when_another_process_binds_to_a_busy_ring)
{
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t count = 0;
		pthread_t thread;
		pid_t child;

		start();
		write_one();
		assert_int_equal(owner_of(home), OWNED_BY(home));
		stop = false;
		assert_int_equal(pthread_create(&thread, NULL, write_until_stopped, &count), 0);
		run_on(away);
		child = fork();
		if (!child)
			_exit(write_as_guest());
		assert_ends_well(child);
		stop = true;
		assert_int_equal(pthread_join(thread, NULL), 0);

		assert_int_equal(ring_of(home)->head.wide, 1 + count + GUEST_EVENTS);
	}
}

/* As a sandbox or a cpuset does. */
static bool forbid_visits(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

TEST(a_thread_that_may_not_visit_the_cpu_still_shares_its_ring)
{
	pid_t child;

	start();
	write_one();
	run_on(away);
	child = fork();
	if (!child) {
		if (!forbid_visits())
			_exit(2);
		errno = EDOM;
		tb_hosted_bind_cpu(home);
		write_one();
		_exit(errno != EDOM);
	}
	assert_ends_well(child);

	assert_int_equal(owner_of(home), SHARED);
	assert_int_equal(head_of(home), 2);
}

TEST(a_process_without_rseq_shares_all_rings_as_it_joins)
{
	pid_t child;

	start();
	write_one();
	run_on(away);
	child = fork();
	if (!child) {
		setenv("GLIBC_TUNABLES", "glibc.pthread.rseq=0", 1);
		setenv("TBUF_BUFFER", scratch_path, 1);
		execl("/proc/self/exe", "guest", "join", NULL);
		_exit(1);
	}
	assert_ends_well(child);

	assert_int_equal(owner_of(home), SHARED);
	assert_int_equal(owner_of(away), SHARED);
	assert_int_equal(head_of(home), 1);
}

/* Otherwise the bound thread's first write would have to wait for the visit. */
TEST(attaching_shares_the_ring_of_a_bound_thread_before_it_writes)
{
	struct tb_header *header;
	size_t bytes;
	pid_t child;

	start();
	write_one();
	header = tb_buffer();
	bytes = header->ring_offset + header->cpus * TB_RING_BYTES(header->slots);
	run_on(away);
	child = fork();
	if (!child) {
		tb_detach();
		tb_hosted_bind_cpu(home);
		_exit(tb_attach(header, bytes) != 0);
	}
	assert_ends_well(child);

	assert_int_equal(owner_of(home), SHARED);
	assert_int_equal(head_of(home), 1);
}

static void *migrate(void *thread)
{
	for (unsigned int i = 0; !stop; i++) {
		cpu_set_t one = { 0 };

		CPU_SET(i % 2 ? home : away, &one);
		pthread_setaffinity_np(*(pthread_t *)thread, sizeof(one), &one);
		usleep(50);
	}
	return NULL;
}

TEST(a_thread_that_is_moved_about_wins_each_slot_once)
{
	uint64_t counts[2] = { 0 };
	pthread_t threads[3];

	start();
	stop = false;
	assert_int_equal(pthread_create(&threads[0], NULL, write_until_stopped, &counts[0]), 0);
	assert_int_equal(pthread_create(&threads[1], NULL, write_until_stopped, &counts[1]), 0);
	assert_int_equal(pthread_create(&threads[2], NULL, migrate, &threads[0]), 0);
	usleep(300000);
	stop = true;
	for (int i = 3; i--;)
		assert_int_equal(pthread_join(threads[i], NULL), 0);

	assert_int_equal(owner_of(home), OWNED_BY(home));
	assert_int_equal(ring_of(home)->head.wide + (away != home ? ring_of(away)->head.wide : 0),
			 counts[0] + counts[1]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cpu_takes_its_ring_at_its_first_write),
		cmocka_unit_test(no_slot_is_won_twice_when_another_process_binds_to_a_busy_ring),
		cmocka_unit_test(a_thread_that_may_not_visit_the_cpu_still_shares_its_ring),
		cmocka_unit_test(a_process_without_rseq_shares_all_rings_as_it_joins),
		cmocka_unit_test(attaching_shares_the_ring_of_a_bound_thread_before_it_writes),
		cmocka_unit_test(a_thread_that_is_moved_about_wins_each_slot_once),
		cmocka_unit_test(a_stepped_write_ends_wherever_a_handler_writes),
	};

	if (argc > 1 && !strcmp(argv[1], "join"))
		return !tb_buffer();

	/* The first and the last CPU that this process may use. */
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		away = CPU_ISSET(cpu, &allowed) ? cpu : away;
	while (!CPU_ISSET(home, &allowed))
		home++;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
