/* Each thread's CPU, context and copy of the kernel clock. */
#include "hosted.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<sys/rseq.h>) && __has_builtin(__builtin_thread_pointer)
#include <sys/rseq.h>
#define HAVE_RSEQ
#endif

/* How far the kernel clock in an entry may lag. A refresh costs as much as five events. */
#define MAX_AGE_US 8u

static const uint32_t no_cpu = TB_HOSTED_ANY_CPU;
static uint64_t max_age;

TB_THREAD_LOCAL struct tb_hosted_thread tb_hosted_thread = { .cpu = &no_cpu, .found_stale = 1 };

TB_UNTRACED void tb_hosted_set_tsc_rate(uint64_t hz)
{
	max_age = hz / TB_HOSTED_KCLOCK_HZ * MAX_AGE_US;
}

/* The word in which the kernel keeps this thread's CPU, or NULL. */
static TB_UNTRACED const uint32_t *rseq_cpu(void)
{
#ifdef HAVE_RSEQ
	const struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);

	if (__rseq_size && (int32_t)tb_arch_load(&area->cpu_id) >= 0)
		return &area->cpu_id;
#endif
	return NULL;
}

/* Without rseq the CPU ages with the clock. A write to the ring just left is safe all the same. */
static TB_UNTRACED void find_cpu(struct tb_hosted_thread *self)
{
	const uint32_t *word = rseq_cpu();

	if (!word) {
		int saved_errno = errno;
		int cpu = sched_getcpu();

		errno = saved_errno;
		self->own_cpu = cpu < 0 ? 0 : (uint32_t)cpu;
		word = &self->own_cpu;
	}
	tb_arch_store_release(&self->cpu, word);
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

	self->kclock =
		(uint32_t)(tb_hosted_nanoseconds() / (TB_NS_PER_SECOND / TB_HOSTED_KCLOCK_HZ));
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->stale_at = tsc + max_age;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->found_stale = 0;
}

TB_UNTRACED void tb_hosted_bind_cpu(unsigned int cpu)
{
	struct tb_hosted_thread *self = &tb_hosted_thread;

	self->bound = cpu != TB_HOSTED_ANY_CPU;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (self->bound) {
		self->own_cpu = cpu;
		tb_arch_store_release(&self->cpu, &self->own_cpu);
	} else {
		find_cpu(self);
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
