/*
 * RISC-V, 32 and 64 bit, with or without the A extension. It is for machine mode, unless
 * tbuf_config.h defines TB_RISCV_SUPERVISOR.
 */
#ifndef TB_ARCH_H
#define TB_ARCH_H

#include <tbuf/format.h>

/* The mode's prefix for its trap registers and for the counters, and its interrupt enable. */
#ifdef TB_RISCV_SUPERVISOR
#define TB_RISCV_MODE "s"
#define TB_RISCV_COUNTER ""
#define TB_RISCV_IE 2u
#else
#define TB_RISCV_MODE "m"
#define TB_RISCV_COUNTER "m"
#define TB_RISCV_IE 8u
#endif

#define TB_CSR_READ(name)                                               \
	__extension__({                                                 \
		uintptr_t tb_csr_;                                      \
		__asm__ __volatile__("csrr %0, " name : "=r"(tb_csr_)); \
		tb_csr_;                                                \
	})

/* On RV32 the low half may carry between the two reads, and then the high half has changed. */
#if __riscv_xlen == 32
#define TB_CSR_READ64(name)                                  \
	__extension__({                                      \
		uint32_t tb_high_;                           \
		uint32_t tb_low_;                            \
		do {                                         \
			tb_high_ = TB_CSR_READ(name "h");    \
			tb_low_ = TB_CSR_READ(name);         \
		} while (tb_high_ != TB_CSR_READ(name "h")); \
		(uint64_t) tb_high_ << 32 | tb_low_;         \
	})
#else
#define TB_CSR_READ64(name) TB_CSR_READ(name)
#endif

#define TB_ARCH_HAS_MASK 1

TB_INLINE uintptr_t tb_arch_mask(void)
{
	uintptr_t status;

	__asm__ __volatile__("csrrci %0, " TB_RISCV_MODE "status, %1"
			     : "=r"(status)
			     : "i"(TB_RISCV_IE)
			     : "memory");
	return status & TB_RISCV_IE;
}

TB_INLINE void tb_arch_unmask(uintptr_t enabled)
{
	__asm__ __volatile__("csrs " TB_RISCV_MODE "status, %0" : : "r"(enabled) : "memory");
}

#ifndef __riscv_atomic
#if __riscv_xlen != 32
#error "on RV64, tbuf needs the A extension"
#endif
#define TB_ARCH_MASKS 1
#else

/* One attempt to store what `*word` holds, by an exclusive load and store. */
TB_INLINE bool tb_arch_try_exclusive(volatile uint32_t *word)
{
	uint32_t value, failed;

	__asm__ __volatile__("lr.w %0, (%2)\n\tsc.w %1, %0, (%2)"
			     : "=&r"(value), "=&r"(failed)
			     : "r"(word)
			     : "memory");
	return !failed;
}

#define tb_arch_try_exclusive tb_arch_try_exclusive

#endif

#ifdef TB_ARCH_ONE_CPU
#include "../generic/tb_one_cpu.h"
#elif !defined(__riscv_atomic)
#include "../generic/tb_no_atomics.h"
#else
#include "../generic/tb_atomics.h"
#endif

/* Clang 14 crashes on __builtin_dwarf_cfa() for RV64. The frame pointer has the same value. */
#ifdef __clang__
#define tb_arch_call_frame() __builtin_frame_address(0)
#endif

/* The clock that all harts share. In machine mode many cores trap on it, and have only mtime. */
TB_INLINE uint64_t tb_arch_time(void)
{
	return TB_CSR_READ64("time");
}

/* Each hart's mcycle starts and stops by itself, so it is a clock only where there is one hart. */
#if defined(TB_RISCV_SUPERVISOR) || defined(TB_ARCH_ONE_CPU)
#define TB_ARCH_HAS_CYCLES 1
#else
#define TB_ARCH_HAS_CYCLES 0
#endif

#define TB_ARCH_CYCLE_BITS 64u

void tb_arch_start_cycles(void);

#ifdef TB_RISCV_SUPERVISOR

/* False if reading `time` traps to this mode, as it does until machine mode sets mcounteren.TM. */
bool tb_arch_cycles_are_readable(void);

#define tb_arch_cycles_are_readable tb_arch_cycles_are_readable

#endif

/*
 * A hart reads its CSRs in program order, which is all that nested and preempted writers need. To a
 * fence such a read is device input, which an acquire need not cover, so a thread that has moved to
 * another hart in mid-write can step back a little, as on x86. The reader clamps that.
 */
TB_INLINE uint64_t tb_arch_cycles(void)
{
#ifdef TB_RISCV_SUPERVISOR
	return tb_arch_time();
#else
	return TB_CSR_READ64("mcycle");
#endif
}

TB_INLINE uint64_t tb_arch_cycle_hz(void)
{
	return 0;
}

#endif
