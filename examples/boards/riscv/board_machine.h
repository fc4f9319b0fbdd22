/* QEMU's RISC-V "virt" machine, 32 or 64 bit, in machine mode. */
#ifndef BOARD_MACHINE_H
#define BOARD_MACHINE_H

#include <tbuf/format.h>

#ifdef __riscv_atomic
#define BOARD_CPUS 4
#else
#define BOARD_CPUS 2
#endif

#define BOARD_TIMER_IRQ 7u
#define BOARD_POKE_IRQ 3u
#define BOARD_CLOCK_HZ 10000000u
#define BOARD_TRACE_CLOCK tb_arch_time

TB_INLINE unsigned int board_cpu(void)
{
	uintptr_t hart;

	__asm__ __volatile__("csrr %0, mhartid" : "=r"(hart));
	return (unsigned int)hart;
}

/* The low half of mtime. */
TB_INLINE uint32_t board_clock(void)
{
	return *(volatile uint32_t *)0x0200bff8u;
}

/*
 * Interrupts `cpu`, which then calls board_poked(). That does nothing, unless firmware has its own.
 */
void board_poke(unsigned int cpu);
void board_poked(void);

/* A spinlock that needs no atomic instruction. Mask interrupts first. Two tries may both fail. */
struct board_lock {
	volatile bool wanted[BOARD_CPUS];
};

bool board_try_lock(struct board_lock *lock);
void board_unlock(struct board_lock *lock);

#ifndef __riscv_atomic
extern struct board_lock board_trace_lock;
#define BOARD_TRACE_LOCK (&board_trace_lock)
#endif

/* Where the start-up code sends all harts but the first. */
_Noreturn void board_boot_other(void);

#endif
