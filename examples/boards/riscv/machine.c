/* Traps, the CLINT's timer and software interrupts, the serial port and the test device. */
#include "board.h"

#define CLINT_MSIP ((volatile uint32_t *)0x02000000u)
#define CLINT_MTIMECMP ((volatile uint32_t(*)[2])0x02004000u)
#define CLINT_MTIME ((volatile uint32_t *)0x0200bff8u)

#define UART ((volatile uint8_t *)0x10000000u)
#define UART_STATUS 5
#define UART_TX_EMPTY 0x20u

#define TEST_DEVICE (*(volatile uint32_t *)0x100000u)
#define TEST_PASS 0x5555u
#define TEST_FAIL 0x13333u
#define TEST_RESET 0x7777u

#define MSTATUS_MIE 8u
#define INTERRUPT(number) (~(UINTPTR_MAX >> 1) | (number))
#define TICK_PERIOD (BOARD_CLOCK_HZ / BOARD_TICK_HZ)

#define CSR_READ(name, into) __asm__ __volatile__("csrr %0, " #name : "=r"(into))
#define CSR(operation, name, value) \
	__asm__ __volatile__(#operation " " #name ", %0" : : "r"((uintptr_t)(value)) : "memory")

static uint64_t now(void)
{
	uint32_t high;
	uint32_t low;

	do {
		high = CLINT_MTIME[1];
		low = CLINT_MTIME[0];
	} while (high != CLINT_MTIME[1]);
	return (uint64_t)high << 32 | low;
}

/* On the grid of whole periods, so that the tick keeps its rate however late a handler runs. */
static void schedule_tick(void)
{
	volatile uint32_t *compare = CLINT_MTIMECMP[board_cpu()];
	uint64_t time = now();
	uint32_t late = ((uint32_t)time - compare[0]) % TICK_PERIOD;
	uint64_t next = time - late + TICK_PERIOD;

	compare[1] = UINT32_MAX;
	compare[0] = (uint32_t)next;
	compare[1] = (uint32_t)(next >> 32);
}

__attribute__((weak)) void board_poked(void)
{
}

/* It keeps all its state on the stack, so a handler may switch to another. */
static __attribute__((interrupt("machine"), aligned(4))) TB_UNTRACED void trap(void)
{
	uintptr_t status;
	uintptr_t cause;
	uintptr_t pc;

	CSR_READ(mstatus, status);
	CSR_READ(mcause, cause);
	CSR_READ(mepc, pc);

	if (cause == INTERRUPT(BOARD_TIMER_IRQ)) {
		schedule_tick();
		board_tick();
	} else if (cause == INTERRUPT(BOARD_POKE_IRQ)) {
		CLINT_MSIP[board_cpu()] = 0;
		board_poked();
	} else {
		board_fault((uint32_t)cause);
	}

	CSR(csrw, mstatus, status);
	CSR(csrw, mepc, pc);
}

static void take_traps(void)
{
	CSR(csrw, mtvec, trap);
	CSR(csrw, mie, 1u << BOARD_POKE_IRQ);
	board_unmask(MSTATUS_MIE);
}

void board_set_up(void)
{
	/* Just before the low half carries, so that even a short run sees that happen. */
	CLINT_MTIME[1] = 0;
	CLINT_MTIME[0] = 0u - 4 * TICK_PERIOD;
	take_traps();
}

/* It touches no variable until it is poked, since the first hart is still setting them up. */
TB_UNTRACED void board_boot_other(void)
{
	CSR(csrw, mie, 1u << BOARD_POKE_IRQ);
	while (!CLINT_MSIP[board_cpu()])
		__asm__ __volatile__("wfi");
	CLINT_MSIP[board_cpu()] = 0;
	__asm__ __volatile__("fence" : : : "memory");

	take_traps();
	board_run_other();
}

void board_poke(unsigned int cpu)
{
	__asm__ __volatile__("fence" : : : "memory");
	CLINT_MSIP[cpu] = 1;
}

void board_wake_cpus(void)
{
	for (unsigned int cpu = 1; cpu < BOARD_CPUS; cpu++)
		board_poke(cpu);
}

void board_arm_timer(void)
{
	CLINT_MTIMECMP[board_cpu()][0] = board_clock();
	schedule_tick();
	CSR(csrs, mie, 1u << BOARD_TIMER_IRQ);
}

void board_stop_timer(void)
{
	CSR(csrc, mie, 1u << BOARD_TIMER_IRQ);
}

uintptr_t board_mask(void)
{
	uintptr_t status;

	__asm__ __volatile__("csrrci %0, mstatus, %1" : "=r"(status) : "i"(MSTATUS_MIE) : "memory");
	return status & MSTATUS_MIE;
}

void board_unmask(uintptr_t before)
{
	CSR(csrs, mstatus, before);
}

#ifdef BOARD_TRACE_LOCK
struct board_lock board_trace_lock;
#endif

TB_UNTRACED bool board_try_lock(struct board_lock *lock)
{
	unsigned int others = 0;

	if (lock->wanted[board_cpu()])
		return false;

	lock->wanted[board_cpu()] = true;
	__asm__ __volatile__("fence" : : : "memory");
	for (unsigned int cpu = 0; cpu < BOARD_CPUS; cpu++)
		others += cpu != board_cpu() && lock->wanted[cpu];
	__asm__ __volatile__("fence" : : : "memory");

	lock->wanted[board_cpu()] = !others;
	return !others;
}

TB_UNTRACED void board_unlock(struct board_lock *lock)
{
	__asm__ __volatile__("fence" : : : "memory");
	lock->wanted[board_cpu()] = false;
}

void board_idle(void)
{
	__asm__ __volatile__("wfi" : : : "memory");
}

void board_put(uint8_t byte)
{
	while (!(UART[UART_STATUS] & UART_TX_EMPTY))
		continue;
	UART[0] = byte;
}

static _Noreturn void finish(uint32_t command)
{
	board_mask();
	TEST_DEVICE = command;
	for (;;)
		board_idle();
}

void board_exit(int status)
{
	finish(status ? TEST_FAIL : TEST_PASS);
}

void board_reset(void)
{
	finish(TEST_RESET);
}
