/*
 * Who may swap a ring's head without a locked instruction.
 *
 * By default nobody: a ring is SHARED from the start. A plain store to the head is safe only if
 * every writer of the buffer keeps to the steps below, and two kinds cannot be made to. A child
 * that shares its parent's memory sees the parent's struct rseq as its own, but the kernel restarts
 * none of its sequences. A process linked with 1.0.0 joins without reading the ring's owner.
 * Neither can be seen before its first swap, so it takes TBUF_SWAP=unlocked, the promise that there
 * are none.
 *
 * A word of the ring, which all processes share, goes one way through these states:
 *
 *   NONE_YET  nobody has written to the ring
 *   CPU       all swaps are in a restartable sequence, which checks this word and the CPU
 *   LEAVING   no such sequence begins, but one may be under way
 *   SHARED    all swaps are locked, and may come from any CPU
 *
 * A thread that is bound, has no rseq, or is being single-stepped needs SHARED. To get from LEAVING
 * to that, it runs on the ring's CPU for a moment: whoever was in a sequence there has then been
 * preempted, and will start over. tests/model/owner.pml restates these steps.
 *
 * A process without that promise or without rseq shares all rings before it lets any write through.
 */
#include "hosted.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../../state.h"

/* A sequence that is restarted this often in a row is being stepped, and would never end. */
#define MAX_RESTARTS 16
#define GRACE_NS 100000000
#define CPU_SETS (TB_MAX_CPUS / CPU_SETSIZE)

static bool wants_sequences;
static bool has_bound_threads;
static bool is_opening;	 /* tb_state is whole, but tb_buffer() may not say so yet */
static uint32_t binding; /* threads that are in tb_hosted_share_ring() */

/* Returns false if the ring is shared already, and else leaves it LEAVING. */
static TB_UNTRACED bool begin_leaving(uint32_t *owner)
{
	for (;;) {
		uint32_t old = tb_arch_load_acquire(owner);

		if (old == TB_OWNER_SHARED ||
		    tb_arch_cas(owner, TB_OWNER_NONE_YET, TB_OWNER_SHARED))
			return false;
		if (tb_arch_cas(owner, old, TB_OWNER_LEAVING))
			return true;
	}
}

/* Runs on `cpu` for a moment. An affinity that another thread has set meanwhile is kept. */
static TB_UNTRACED bool visit(unsigned int cpu)
{
	cpu_set_t before[CPU_SETS], after[CPU_SETS];
	cpu_set_t there[CPU_SETS] = { 0 };

	if (sched_getcpu() == (int)cpu)
		return true;

	CPU_SET_S(cpu, sizeof(there), there);
	if (sched_getaffinity(0, sizeof(before), before) ||
	    sched_setaffinity(0, sizeof(there), there))
		return false;
	if (!sched_getaffinity(0, sizeof(after), after) &&
	    !CPU_EQUAL_S(sizeof(after), after, there))
		return false;
	sched_setaffinity(0, sizeof(before), before);
	return true;
}

/*
 * Where the kernel forbids a visit, time stands in for it, from a moment at which every CPU has
 * been seen to run. Not nanosleep(), at which a thread can be cancelled.
 */
static TB_UNTRACED void outwait_sequences(void)
{
	struct timespec left = { .tv_nsec = GRACE_NS };

	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
	while (syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &left, &left) && errno == EINTR)
		continue;
}

/* Shares the rings from `first` to before `end`. One wait serves all that cannot be visited. */
static TB_UNTRACED void share(unsigned int first, unsigned int end)
{
	int saved_errno = errno;
	bool must_wait = false;

	for (unsigned int cpu = first; cpu < end; cpu++)
		if (begin_leaving(&TB_RING_OWNER(tb_ring_of(cpu))) && !must_wait)
			must_wait = !visit(cpu);
	if (must_wait)
		outwait_sequences();
	for (unsigned int cpu = first; cpu < end; cpu++)
		(void)tb_arch_cas(&TB_RING_OWNER(tb_ring_of(cpu)), TB_OWNER_LEAVING,
				  TB_OWNER_SHARED);
	errno = saved_errno;
}

#ifdef TB_ARCH_HAS_RSEQ

TB_UNTRACED bool tb_hosted_swap_head(unsigned int cpu, struct tb_ring *ring, uint64_t old,
				     uint64_t value)
{
	const struct tb_hosted_cpu *here = tb_hosted_thread.cpu;
	uint32_t *owner = &TB_RING_OWNER(ring);

	if (tb_arch_load_acquire(owner) == TB_OWNER_SHARED)
		return tb_arch_cas(&ring->head.wide, old, value);

	/*
	 * Such a thread's ring was shared when it bound itself, or before the buffer was opened,
	 * unless the program has taken away the rseq that the C library registered for it.
	 */
	if (tb_arch_load(&here->running_on) == TB_HOSTED_ANY_CPU) {
		share(cpu, cpu + 1);
		return tb_arch_cas(&ring->head.wide, old, value);
	}

	for (int tries = 0; tries < MAX_RESTARTS; tries++) {
		if (tb_arch_load(&here->running_on) != cpu || tb_arch_load(&ring->head.wide) != old)
			return false;
		if (tb_arch_load(owner) == TB_OWNER_NONE_YET)
			(void)tb_arch_cas(owner, TB_OWNER_NONE_YET, TB_OWNER_CPU + cpu);
		if (tb_arch_load(owner) != TB_OWNER_CPU + cpu)
			break;
		if (tb_hosted_swap_as_owner(ring, old, value))
			return true;
	}

	/* A write never waits for a visit: if it has left the CPU, it starts over. */
	if (begin_leaving(owner)) {
		if (tb_arch_load(&here->running_on) != cpu)
			return false;
		tb_arch_store_release(owner, TB_OWNER_SHARED);
	}
	return tb_arch_cas(&ring->head.wide, old, value);
}

#endif

TB_UNTRACED void tb_hosted_want_sequences(bool wanted)
{
	wants_sequences = wanted;
}

static TB_UNTRACED bool has_sequences(void)
{
#ifdef TB_ARCH_HAS_RSEQ
	return wants_sequences && tb_hosted_rseq();
#else
	return false;
#endif
}

TB_UNTRACED void tb_hosted_offer_rings(void *region, const struct tb_config *config)
{
	if (!has_sequences())
		return;
	for (size_t cpu = 0; cpu < config->cpus; cpu++) {
		size_t offset =
			TB_REGION_BYTES(cpu, config->slots, config->names, config->string_bytes);

		TB_RING_OWNER((struct tb_ring *)(void *)((char *)region + offset)) =
			TB_OWNER_NONE_YET;
	}
}

/* The fence pairs with the count in tb_hosted_share_ring(), so one of the two shares the ring. */
TB_UNTRACED void tb_hosted_before_open(void)
{
	tb_arch_store_release(&is_opening, true);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (tb_arch_load(&has_bound_threads) || !has_sequences())
		share(0, tb_state.cpus);
}

TB_UNTRACED void tb_hosted_after_open(void)
{
	tb_arch_store_release(&is_opening, false);
}

TB_UNTRACED void tb_hosted_share_ring(unsigned int cpu)
{
	tb_arch_store(&has_bound_threads, true);
	__atomic_fetch_add(&binding, 1, __ATOMIC_SEQ_CST);
	if ((tb_arch_load_acquire(&is_opening) || tb_buffer()) && cpu < tb_state.cpus)
		share(cpu, cpu + 1);
	__atomic_fetch_sub(&binding, 1, __ATOMIC_SEQ_CST);
}

TB_UNTRACED void tb_hosted_end_sharing(bool forked)
{
	if (forked) {
		tb_arch_store(&binding, 0);
		tb_arch_store(&is_opening, false);
	}
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	while (tb_arch_load_acquire(&binding))
		usleep(100);
}
