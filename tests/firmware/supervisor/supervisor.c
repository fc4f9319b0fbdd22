/*
 * A kernel in RISC-V supervisor mode, run twice. As in xv6, machine mode hands it every exception
 * but its calls. The first time the counters are closed to it, and the second time they are open.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#define CSR_WRITE(name, value) \
	__asm__ __volatile__("csrw " #name ", %0" : : "r"((uintptr_t)(value)) : "memory")

#define CALL_FROM_SUPERVISOR 9
#define MSTATUS_RETURN_TO_SUPERVISOR (1u << 11)
#define PMP_ALLOW_ALL 0x1f
#define READY_COUNTS 5000u

TB_DEFINE_BUFFER(closed, 16, 1, 0);
TB_DEFINE_BUFFER(opened, 16, 1, 0);

static const struct tb_static_buffer *buffer = &closed;

static __attribute__((aligned(4))) void unexpected_trap(void)
{
	board_print("trapped\n");
	board_print("halted\n");
	for (;;)
		continue;
}

static void kernel(void)
{
	uintptr_t vector;
	uint32_t start;

	CSR_WRITE(stvec, unexpected_trap);
	board_report("start", (uint32_t)-tb_start(buffer, TB_CONFIG_STEADY_TSC));
	board_report("counter", (uint32_t)-tb_set_counter(0, &tb_pmc_instructions));
	__asm__ __volatile__("csrr %0, stvec" : "=r"(vector));
	board_report("vector_kept", vector == (uintptr_t)unexpected_trap);

	tb_set_context(0);
	tb_thread_create(1, "init", 1);
	tb_ready(1);
	for (start = board_clock(); board_clock() - start < READY_COUNTS;)
		continue;
	tb_switch(0, 0, TB_PREEMPTED, 1, 1);
	__asm__ __volatile__("ecall");
}

static _Noreturn void enter_kernel(uintptr_t counters)
{
	CSR_WRITE(mcounteren, counters);
	CSR_WRITE(mstatus, MSTATUS_RETURN_TO_SUPERVISOR);
	CSR_WRITE(mepc, kernel);
	__asm__ __volatile__("mret");
	__builtin_unreachable();
}

void board_fault(uint32_t cause)
{
	if (cause != CALL_FROM_SUPERVISOR || buffer == &opened)
		board_halt();
	buffer = &opened;
	enter_kernel(UINTPTR_MAX);
}

int main(void)
{
	CSR_WRITE(pmpaddr0, UINTPTR_MAX);
	CSR_WRITE(pmpcfg0, PMP_ALLOW_ALL);
	CSR_WRITE(medeleg, 0xffff & ~(1u << CALL_FROM_SUPERVISOR));
	enter_kernel(0);
}
