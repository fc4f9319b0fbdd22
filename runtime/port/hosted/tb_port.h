/* The hosted port, as the core sees it: each thread keeps all that an entry needs close at hand. */
#ifndef TB_PORT_H
#define TB_PORT_H

#include <tbuf/format.h>

#include "tb_arch.h"

#if __has_include(<sys/rseq.h>) && __has_builtin(__builtin_thread_pointer)
#define TB_HOSTED_HAS_RSEQ 1
#if __has_include("tb_rseq.h")
#include "tb_rseq.h"
#endif
#endif

#define TB_PORT_LATE_CONTEXT 1
#define TB_STRING_INDEX_SLOTS 32768 /* twice the most strings that the port's table holds */

struct tb_hosted_code {
	uintptr_t start;
	uintptr_t size;
};

/* The start of the kernel's struct rseq. */
struct tb_hosted_cpu {
	uint32_t number;
	uint32_t running_on; /* the same, or TB_HOSTED_ANY_CPU where the kernel does not keep it */
	uint64_t sequence;   /* the restartable one that the thread may be in */
};

/* Shared only with the thread's own signal handlers. */
struct tb_hosted_thread {
	/* The kernel's, or own_cpu. Before the first refresh, a CPU that has no ring. */
	struct tb_hosted_cpu *cpu;
	uint64_t read_at;     /* the TSC just before the system's clock was last read */
	uint64_t lease;	      /* the cycles from then for which the line below, and own_cpu, hold */
	uint64_t found_stale; /* the TSC that was seen past the lease; 0 once refreshed */
	uint64_t rate;	      /* the kernel clock is TSC * rate + offset, in 2^-32 us */
	uint64_t offset;
	uint64_t copied_at; /* the TSC for which `kclock` was worked out */
	uint64_t copy_life; /* the cycles for which that serves */
	uintptr_t context;
	uint32_t kclock;
	union {
		struct {
			uint16_t irq_depth;
			uint16_t masked_depth;
		};
		uint32_t nesting;
	};
	bool bound;
	bool has_context;
	struct tb_hosted_cpu own_cpu;

	/* The library last seen. It ages with the clock, since another may take its place. */
	struct tb_hosted_code library;
	uint64_t library_read_at;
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
	return tb_arch_load(&tb_hosted_thread.cpu->number);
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

TB_INLINE void tb_hosted_copy_kclock(uint64_t tsc)
{
	struct tb_hosted_thread *self = &tb_hosted_thread;

	self->kclock = (uint32_t)((tsc * self->rate + self->offset) >> 32);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->copied_at = tsc;
}

/* Renews the copy while the lease holds. Else keeps `tsc`, to spare the refresh a reading. */
TB_INLINE bool tb_port_stale(uint64_t tsc)
{
	struct tb_hosted_thread *self = &tb_hosted_thread;

	if (__builtin_expect(tsc - self->copied_at < self->copy_life, 1))
		return false;
	if (__builtin_expect(tsc - self->read_at >= self->lease, 0)) {
		self->found_stale = tsc;
		return true;
	}
	tb_hosted_copy_kclock(tsc);
	return false;
}

TB_INLINE void tb_port_refresh(void)
{
	if (tb_hosted_thread.found_stale)
		tb_hosted_refresh();
}

/* How a ring's head is swapped. owner.c has the protocol. */
#define TB_RING_OWNER(ring) ((ring)->reserved_writer[0])
#define TB_OWNER_SHARED 0u
#define TB_OWNER_NONE_YET 1u
#define TB_OWNER_LEAVING 2u
#define TB_OWNER_CPU 0x100u /* plus its number */

void tb_hosted_before_open(void);
void tb_hosted_after_open(void);

#define tb_port_before_open tb_hosted_before_open
#define tb_port_after_open tb_hosted_after_open

#ifdef TB_ARCH_HAS_RSEQ

TB_INLINE bool tb_hosted_swap_as_owner(struct tb_ring *ring, uint64_t old, uint64_t value)
{
	struct tb_hosted_cpu *cpu = tb_hosted_thread.cpu;
	bool swapped = tb_arch_rseq_cas(cpu, &TB_RING_OWNER(ring), TB_OWNER_CPU, &ring->head.wide,
					old, value);

#if defined(__PIC__) && !defined(__PIE__)
	/* The kernel would follow this pointer after a dlclose(). */
	tb_arch_store(&cpu->sequence, 0);
#endif
	return swapped;
}

TB_INLINE bool tb_hosted_try_swap_head(struct tb_ring *ring, uint64_t old, uint64_t value)
{
	if (__builtin_expect(tb_arch_load_acquire(&TB_RING_OWNER(ring)) == TB_OWNER_SHARED, 1))
		return tb_arch_cas(&ring->head.wide, old, value);
	return tb_hosted_swap_as_owner(ring, old, value);
}

bool tb_hosted_swap_head(unsigned int cpu, struct tb_ring *ring, uint64_t old, uint64_t value);

#define tb_port_try_swap_head(cpu, ring, old, value) tb_hosted_try_swap_head(ring, old, value)
#define tb_port_swap_head tb_hosted_swap_head

#endif

extern struct tb_hosted_code tb_hosted_executable;
void tb_hosted_note_library(uintptr_t address);

TB_INLINE void tb_hosted_note_code(uintptr_t address)
{
	const struct tb_hosted_thread *self = &tb_hosted_thread;

	if (__builtin_expect(address - tb_hosted_executable.start < tb_hosted_executable.size, 1))
		return;
	if (address - self->library.start >= self->library.size ||
	    self->library_read_at != self->read_at)
		tb_hosted_note_library(address);
}

#define tb_port_note_code tb_hosted_note_code
#define tb_port_publish(start, bytes) ((void)0)

#endif
