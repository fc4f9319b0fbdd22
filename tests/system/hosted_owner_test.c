/* TBUF_SWAP=unlocked: a ring whose CPU swaps with no lock, and the writers that end that. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "port/written.h"
#include "scratch_buffer.h"
#include "single_step.h"
#include "two_cpus.h"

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
#define MOVES 500
#define GUEST_EVENTS 20000
#define FEWEST_STEPS 40
#define END_STEPS 180L /* at each end of a stepped write; the restarts in between are all alike */

/* A sanitized write has several times the instructions. */
#ifdef __SANITIZE_ADDRESS__
#define STRIDE 10
#else
#define STRIDE 1
#endif

/* The port's own. */
void tb_hosted_set_tsc_rate(uint64_t hz);

#define owner_of(cpu) (*(volatile uint32_t *)&ring_of(cpu)->reserved_writer[0])

static void write_one(void)
{
	tb_event(1, 2);
}

static void start(const char *swap)
{
	if (!HAS_RSEQ)
		skip();
	setenv("TBUF_SWAP", swap, 1);
	run_on(home);
	scratch_buffer(0, SLOTS, 0);
}

/* Leaves one entry in the ring of `home`, which that CPU owns. */
static void start_owned(void)
{
	start("unlocked");
	write_one();
	assert_int_equal(owner_of(home), OWNED_BY(home));
}

/* Runs `guest` in a child on the other CPU. It returns whether all went well. */
static void run_away(bool (*guest)(void))
{
	pid_t child;

	run_on(away);
	child = fork();
	if (!child)
		_exit(!guest());
	assert_ends_well(child);
}

static void assert_shares_the_ring(bool (*guest)(void), uint32_t guest_events)
{
	start_owned();
	run_away(guest);

	assert_int_equal(owner_of(home), SHARED);
	assert_int_equal(head_of(home), 1 + guest_events);
}

TEST(no_ring_is_offered_to_its_cpu_unless_that_is_asked_for)
{
	start("");
	assert_int_equal(owner_of(home), SHARED);
	start("locked");
	assert_int_equal(owner_of(home), SHARED);
}

TEST(a_cpu_takes_its_ring_at_its_first_write)
{
	start("unlocked");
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

/* Returns the steps of a write to a ring that `owner` has. */
static long strike_at_each_step(uint32_t owner)
{
	long steps = 0;

	start("unlocked");
	tb_hosted_set_tsc_rate(1000000000000000); /* so that a stepped writer is not stale */
	for (strike_at = 0;; strike_at += STRIDE) {
		uint32_t first;

		owner_of(home) = owner;
		write_one();
		first = head_of(home);
		assert_int_equal(owner_of(home), owner);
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

	/* Ends the long lease. */
	tb_hosted_bind_cpu(TB_HOSTED_ANY_CPU);
	return steps;
}

/* The kernel restarts the sequence at every step, so the write must find another way to end. */
TEST(a_stepped_write_ends_wherever_a_handler_writes)
{
	assert_true(strike_at_each_step(OWNED_BY(home)) > END_STEPS);
}

TEST(a_locked_write_is_whole_wherever_a_handler_writes)
{
	assert_true(strike_at_each_step(SHARED) > FEWEST_STEPS);
}

/* Into the ring that `home` is swapping. */
static bool write_as_guest(void)
{
	cpu_set_t after;

	tb_hosted_bind_cpu(home);
	if (owner_of(home) != SHARED || sched_getaffinity(0, sizeof(after), &after) ||
	    CPU_COUNT(&after) != 1 || !CPU_ISSET(away, &after))
		return false;
	for (int i = 0; i < GUEST_EVENTS; i++)
		write_one();
	return true;
}

TEST(no_slot_is_won_twice_when_another_process_binds_to_a_busy_ring)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct busy_writer writer;
		uint64_t events;

		start_owned();
		start_writer(&writer);
		run_away(write_as_guest);
		events = stop_writer(&writer);

		assert_int_equal(ring_of(home)->head.wide, 1 + events + GUEST_EVENTS);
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

static bool bind_with_no_visit(void)
{
	if (!forbid_visits())
		return false;
	errno = EDOM;
	tb_hosted_bind_cpu(home);
	write_one();
	return errno == EDOM;
}

TEST(a_thread_that_may_not_visit_the_cpu_still_shares_its_ring)
{
	assert_shares_the_ring(bind_with_no_visit, 1);
}

/* Returns only if the exec fails. */
static bool join_with(const char *variable, const char *value)
{
	setenv(variable, value, 1);
	setenv("TBUF_BUFFER", scratch_path, 1);
	execl("/proc/self/exe", "guest", "join", NULL);
	return false;
}

static bool join_without_rseq(void)
{
	return join_with("GLIBC_TUNABLES", "glibc.pthread.rseq=0");
}

static bool join_without_the_promise(void)
{
	return join_with("TBUF_SWAP", "");
}

TEST(a_process_without_rseq_shares_all_rings_as_it_joins)
{
	assert_shares_the_ring(join_without_rseq, 0);
	assert_int_equal(owner_of(away), SHARED);
}

TEST(a_process_with_default_settings_shares_all_rings_as_it_joins)
{
	assert_shares_the_ring(join_without_the_promise, 0);
	assert_int_equal(owner_of(away), SHARED);
}

static bool attach_when_bound(void)
{
	struct tb_header *header = tb_buffer();

	tb_detach();
	tb_hosted_bind_cpu(home);
	return !tb_attach(header,
			  header->ring_offset + header->cpus * TB_RING_BYTES(header->slots));
}

/* Otherwise the bound thread's first write would have to wait for the visit. */
TEST(attaching_shares_the_ring_of_a_bound_thread_before_it_writes)
{
	assert_shares_the_ring(attach_when_bound, 0);
}

TEST(a_thread_that_is_moved_about_wins_each_slot_once)
{
	struct busy_writer moved, settled;
	uint64_t events;

	start_owned();
	start_writer(&moved);
	start_writer(&settled);
	for (int i = 0; i < MOVES; i++) {
		cpu_set_t one = { 0 };

		CPU_SET(i % 2 ? home : away, &one);
		pthread_setaffinity_np(moved.thread, sizeof(one), &one);
		usleep(50);
	}
	events = stop_writer(&moved) + stop_writer(&settled);

	assert_int_equal(owner_of(home), OWNED_BY(home));
	assert_int_equal(slots_won(), 1 + events);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_ring_is_offered_to_its_cpu_unless_that_is_asked_for),
		cmocka_unit_test(a_cpu_takes_its_ring_at_its_first_write),
		cmocka_unit_test(no_slot_is_won_twice_when_another_process_binds_to_a_busy_ring),
		cmocka_unit_test(a_thread_that_may_not_visit_the_cpu_still_shares_its_ring),
		cmocka_unit_test(a_process_without_rseq_shares_all_rings_as_it_joins),
		cmocka_unit_test(a_process_with_default_settings_shares_all_rings_as_it_joins),
		cmocka_unit_test(attaching_shares_the_ring_of_a_bound_thread_before_it_writes),
		cmocka_unit_test(a_thread_that_is_moved_about_wins_each_slot_once),
		cmocka_unit_test(a_stepped_write_ends_wherever_a_handler_writes),
		cmocka_unit_test(a_locked_write_is_whole_wherever_a_handler_writes),
	};

	if (argc > 1 && !strcmp(argv[1], "join"))
		return !tb_buffer();

	choose_cpus();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
