/* Each thread's CPU and context. */
#include "hosted.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef TB_HOSTED_HAS_RSEQ
#include <sys/rseq.h>

_Static_assert(offsetof(struct rseq, cpu_id) == offsetof(struct tb_hosted_cpu, running_on) &&
		       offsetof(struct rseq, rseq_cs) == offsetof(struct tb_hosted_cpu, sequence),
	       "the kernel's layout");
#endif

static struct tb_hosted_cpu no_cpu = { TB_HOSTED_ANY_CPU, TB_HOSTED_ANY_CPU, 0 };

TB_THREAD_LOCAL struct tb_hosted_thread tb_hosted_thread = {
	.cpu = &no_cpu,
	.found_stale = 1,
	.own_cpu.running_on = TB_HOSTED_ANY_CPU,
};

TB_UNTRACED struct tb_hosted_cpu *tb_hosted_rseq(void)
{
#ifdef TB_HOSTED_HAS_RSEQ
	struct tb_hosted_cpu *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);

	if (__rseq_size && (int32_t)tb_arch_load(&area->running_on) >= 0)
		return area;
#endif
	return NULL;
}

/* Without rseq the CPU ages with the clock. A write to the ring just left is safe all the same. */
static TB_UNTRACED void find_cpu(struct tb_hosted_thread *self)
{
	struct tb_hosted_cpu *area = tb_hosted_rseq();

	if (!area) {
		int saved_errno = errno;
		int cpu = sched_getcpu();

		errno = saved_errno;
		self->own_cpu.number = cpu < 0 ? 0 : (uint32_t)cpu;
		area = &self->own_cpu;
	}
	tb_arch_store_release(&self->cpu, area);
}

/* A handler that interrupts this finds the thread still stale, and refreshes it itself. */
TB_UNTRACED void tb_hosted_refresh(void)
{
	struct tb_hosted_thread *self = &tb_hosted_thread;
	uint64_t tsc = self->found_stale;

	if (!self->has_context)
		self->context = (uintptr_t)syscall(SYS_gettid);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->has_context = true;
	if (!self->bound)
		find_cpu(self);

	tb_hosted_renew_clock(tsc, !self->bound && self->cpu == &self->own_cpu);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->found_stale = 0;
}

TB_UNTRACED void tb_hosted_bind_cpu(unsigned int cpu)
{
	struct tb_hosted_thread *self = &tb_hosted_thread;

	self->bound = cpu != TB_HOSTED_ANY_CPU;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (self->bound) {
		tb_hosted_share_ring(cpu);
		self->own_cpu.number = cpu;
		tb_arch_store_release(&self->cpu, &self->own_cpu);
	} else {
		find_cpu(self);
		self->lease = 0;
		self->copy_life = 0;
	}
}

static TB_UNTRACED void become_child(void)
{
	tb_hosted_thread.context = (uintptr_t)syscall(SYS_gettid);
	tb_hosted_forked();
}

/* Here, because this is the one file of the port that every tracing call draws from the archive. */
static __attribute__((constructor(TB_HOSTED_FIRST_PRIORITY))) TB_UNTRACED void start(void)
{
	int saved_errno = errno;

	pthread_atfork(NULL, NULL, become_child);
	tb_hosted_start();
	errno = saved_errno;
}
