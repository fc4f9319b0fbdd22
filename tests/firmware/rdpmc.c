/*
 * QEMU has no rdpmc, so the handler of invalid opcodes stands in for it. Counter `selector` reads
 * 1000 * selector plus the number of reads so far, under a high half that entries must drop.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#define INVALID_OPCODE 6
#define RDPMC 0x330fu

TB_DEFINE_BUFFER(trace, 16, 0, 0);

/* Not opened: CPUID tells the truth. */
static const struct tb_counter third = { "third", tb_pmc_read_, NULL, TB_PMC_ARGUMENT_(3, 0xc4) };
static const struct tb_counter fifth = { "fifth", tb_pmc_read_, NULL, TB_PMC_ARGUMENT_(5, 0xc5) };

__attribute__((used)) static volatile uint32_t reads;

#ifdef __x86_64__
#define AX "%%rax"
#define SP "%%rsp"
#define ADD "addq"
#define IRET "iretq"
#else
#define AX "%%eax"
#define SP "%%esp"
#define ADD "addl"
#define IRET "iret"
#endif

/* Any other opcode ends in a breakpoint, which the board reports as a fault. */
static __attribute__((naked)) void stand_in(void)
{
	/* clang-format off */
	__asm__("mov (" SP "), " AX "\n\t"
		"cmpw %0, (" AX ")\n\t"
		"je 1f\n\t"
		"int3\n"
		"1: " ADD " $2, (" SP ")\n\t"
		"imull $1000, %%ecx, %%eax\n\t"
		"addl reads, %%eax\n\t"
		"incl reads\n\t"
		"movl $0xffff, %%edx\n\t"
		IRET : : "i"(RDPMC));
	/* clang-format on */
}

int main(void)
{
	board_set_gate(INVALID_OPCODE, (uintptr_t)stand_in);
	tb_start(&trace, 0);
	tb_set_counter(0, &third);
	tb_set_counter(1, &fifth);

	reads = 0;
	for (int i = 0; i < 3; i++)
		tb_ready(1);
	board_report("reads", reads);
	board_halt();
}
