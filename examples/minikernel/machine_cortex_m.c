/*
 * The minikernel's lock and context switch on any Cortex-M. Threads use the main stack pointer, and
 * PendSV and SysTick keep their common priority from reset, so neither interrupts the other.
 */
#include <tbuf/tbuf.h>

#include "board.h"
#include "machine.h"

#ifndef STACK_BYTES
#define STACK_BYTES 2048
#endif

#define ICSR BOARD_REGISTER(0xe000ed04u)
#define ICSR_PENDSVSET (1u << 28)
#define RETURN_TO_THREAD 0xfffffff9u
#define PSR_THUMB (1u << 24)

/* What lies on the stack of a thread that is switched out. */
struct context {
	uint32_t padding;
	uint32_t r8_to_r11[4];
	uint32_t r4_to_r7[4];
	uint32_t exception_return;

	/* The core pushes these itself. */
	uint32_t r0_to_r3[4];
	uint32_t r12;
	uint32_t lr;
	uint32_t pc;
	uint32_t psr;
};

static struct {
	_Alignas(8) char room[STACK_BYTES - sizeof(struct context)];
	struct context first;
} stacks[MAX_THREADS];

uintptr_t machine_lock(void)
{
	uintptr_t saved = board_mask();

	tb_masked_begin_at(TB_RETURN_ADDRESS());
	return saved;
}

void machine_unlock(uintptr_t saved)
{
	tb_masked_end();
	board_unmask(saved);
}

void *machine_new_context(unsigned int index, void (*start)(void))
{
	struct context *context = &stacks[index].first;

	context->exception_return = RETURN_TO_THREAD;
	context->pc = (uintptr_t)start & ~1u;
	context->psr = PSR_THUMB;
	return context;
}

uintptr_t machine_stack(unsigned int index, uint32_t *bytes)
{
	*bytes = STACK_BYTES;
	return (uintptr_t)&stacks[index];
}

void machine_reschedule(unsigned int cpu)
{
	(void)cpu;
	ICSR = ICSR_PENDSVSET;
}

/* Only in instructions that the M0 has too. */
__attribute__((naked)) TB_UNTRACED void PendSV_Handler(void)
{
	__asm__("push {r4-r7, lr}\n\t"
		"mov r4, r8\n\t"
		"mov r5, r9\n\t"
		"mov r6, r10\n\t"
		"mov r7, r11\n\t"
		"push {r3-r7}\n\t"
		"mov r0, sp\n\t"
		"bl kernel_switch\n\t"
		"mov sp, r0\n\t"
		"pop {r3-r7}\n\t"
		"mov r8, r4\n\t"
		"mov r9, r5\n\t"
		"mov r10, r6\n\t"
		"mov r11, r7\n\t"
		"pop {r4-r7, pc}");
}
