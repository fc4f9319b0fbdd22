/* The hosted port, as the core sees it: each thread keeps all that an entry needs close at hand. */
#ifndef TB_PORT_H
#define TB_PORT_H

#include <tbuf/format.h>

#include "tb_arch.h"

#define TB_PORT_LATE_CONTEXT 1
#define TB_STRING_INDEX_SLOTS 32768 /* twice the most strings that the port's table holds */

struct tb_hosted_code {
	uintptr_t start;
	uintptr_t size;
};

/* Shared only with the thread's own signal handlers. */
struct tb_hosted_thread {
	/* The kernel's rseq word, or own_cpu. Before the first refresh, a CPU that has no ring. */
	const uint32_t *cpu;
	uint64_t stale_at;    /* the TSC from which kclock, and own_cpu if unbound, are too old */
	uint64_t found_stale; /* the TSC that was seen past stale_at; 0 once refreshed */
	uintptr_t context;
	uint32_t kclock;
	union {
		struct {
			uint16_t irq_depth;
			uint16_t masked_depth;
		};
		uint32_t nesting;
	};
	uint32_t own_cpu;
	bool bound;
	bool has_context;

	/* The library last seen. It ages with the clock, since another may take its place. */
	struct tb_hosted_code library;
	uint64_t library_until;
};

/* The dynamic models may allocate, and a signal handler must not. */
#if defined(__PIC__) && !defined(__PIE__)
#define TB_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define TB_THREAD_LOCAL __thread __attribute__((tls_model("local-exec")))
#endif

extern TB_THREAD_LOCAL struct tb_hosted_thread tb_hosted_thread;

uint64_t tb_hosted_nanoseconds(void);
void tb_hosted_refresh(void);

TB_INLINE unsigned int tb_port_cpu(void)
{
	return tb_arch_load(tb_hosted_thread.cpu);
}

TB_INLINE uint64_t tb_port_tsc(void)
{
#if TB_ARCH_HAS_CYCLES
	return tb_arch_cycles();
#else
	return tb_hosted_nanoseconds();
#endif
}

TB_INLINE uint32_t tb_port_kclock(void)
{
	return tb_hosted_thread.kclock;
}

TB_INLINE uintptr_t tb_port_context(void)
{
	return tb_hosted_thread.context;
}

TB_INLINE void tb_port_set_context(uintptr_t thread)
{
	tb_hosted_thread.has_context = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	tb_hosted_thread.context = thread;
}

TB_INLINE uint32_t tb_port_irq_depth(void)
{
	return tb_hosted_thread.irq_depth;
}

TB_INLINE void tb_port_set_irq_depth(uint32_t depth)
{
	tb_hosted_thread.irq_depth = (uint16_t)depth;
}

#define TB_PORT_DEFINE_LOCAL(type, name) static TB_THREAD_LOCAL type name
#define tb_port_local(name) (&(name))
#define tb_port_masked_depth() (&tb_hosted_thread.masked_depth)
#define tb_port_end_nesting() ((void)(tb_hosted_thread.nesting = 0))

/* Keeps what it finds, which spares the refresh a reading of its own. */
TB_INLINE bool tb_port_stale(uint64_t tsc)
{
	if (__builtin_expect(tsc < tb_hosted_thread.stale_at, 1))
		return false;
	tb_hosted_thread.found_stale = tsc;
	return true;
}

TB_INLINE void tb_port_refresh(void)
{
	if (tb_hosted_thread.found_stale)
		tb_hosted_refresh();
}

extern struct tb_hosted_code tb_hosted_executable;
void tb_hosted_note_library(uintptr_t address);

TB_INLINE void tb_hosted_note_code(uintptr_t address)
{
	const struct tb_hosted_thread *self = &tb_hosted_thread;

	if (__builtin_expect(address - tb_hosted_executable.start < tb_hosted_executable.size, 1))
		return;
	if (address - self->library.start >= self->library.size ||
	    self->library_until != self->stale_at)
		tb_hosted_note_library(address);
}

#define tb_port_note_code tb_hosted_note_code
#define tb_port_publish(start, bytes) ((void)0)

#endif
