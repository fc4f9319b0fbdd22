/*
 * Writers that swap the head of a busy ring from another CPU, and give no sign of it beforehand.
 * With default settings each slot must still be won once.
 */
#include <dlfcn.h>
#include <sys/syscall.h>

#include "scratch_buffer.h"
#include "two_cpus.h"

#define CHILD_EVENTS 2000000
#define STACK_BYTES (1 << 20)

/* A child that shares memory sees its parent's struct rseq, which names `home`. */
static __attribute__((noinline, noreturn)) int write_from_away(void *unused)
{
	(void)unused;
	run_on(away);
	for (int i = 0; i < CHILD_EVENTS; i++)
		tb_event(2);
	for (;;)
		syscall(SYS_exit, 0);
}

static void assert_wins_each_slot_once(pid_t (*start_child)(void))
{
	struct busy_writer writer;
	uint64_t events;

	run_on(home);
	scratch_buffer(0, 64, 0);
	tb_event(0);
	start_writer(&writer);
	assert_ends_well(start_child());
	events = stop_writer(&writer);

	assert_int_equal(slots_won(), 1 + events + CHILD_EVENTS);
}

/* By name, so that the program's imports show no more than if a plug-in made the call. */
static pid_t clone_sharing_memory(void)
{
	static char stack[STACK_BYTES] __attribute__((aligned(16)));
	int (*clone_by_name)(int (*)(void *), void *, int, void *, ...);

	*(void **)&clone_by_name = dlsym(RTLD_DEFAULT, "clone");
	assert_non_null(clone_by_name);
	return clone_by_name(write_from_away, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL);
}

TEST(a_child_that_a_plug_in_clones_loses_nothing)
{
	assert_wins_each_slot_once(clone_sharing_memory);
}

#ifdef __x86_64__

/* The child has its parent's stack too, so that nothing in memory tells the two apart. */
static pid_t vfork_by_system_call(void)
{
	long child = SYS_vfork;

	__asm__ __volatile__("syscall" : "+a"(child) : : "rcx", "r11", "memory");
	if (!child)
		write_from_away(NULL);
	return (pid_t)child;
}

TEST(a_child_of_a_bare_vfork_loses_nothing)
{
	assert_wins_each_slot_once(vfork_by_system_call);
}

#endif

/* A bound thread of 1.0.0 reserves like this, and knows nothing of a ring's owner. */
static pid_t fork_writer_of_1_0_0(void)
{
	uint64_t *head = &ring_of(home)->head.wide;
	pid_t child = fork();

	if (child)
		return child;
	run_on(away);
	for (int won = 0; won < CHILD_EVENTS;) {
		uint64_t old = __atomic_load_n(head, __ATOMIC_ACQUIRE);

		won += __sync_bool_compare_and_swap(head, old, old + 1);
	}
	_exit(0);
}

TEST(a_writer_of_1_0_0_loses_nothing)
{
	assert_wins_each_slot_once(fork_writer_of_1_0_0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_that_a_plug_in_clones_loses_nothing),
#ifdef __x86_64__
		cmocka_unit_test(a_child_of_a_bare_vfork_loses_nothing),
#endif
		cmocka_unit_test(a_writer_of_1_0_0_loses_nothing),
	};

	unsetenv("TBUF_SWAP");
	choose_cpus();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
