/*
 * Logs some events, and then runs a user program for ever, under a page table that maps none of the
 * kernel's own addresses. The user program sees the RAM at USER_VIEW.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#define EVENTS 50u
#define RAM 0x80000000u
#define USER_VIEW 0x40000000u
#define GIGAPAGE_SHIFT 30
#define USER_MAY_DO_ALL 0xdfu
#define SATP_SV39 (8ull << 60)
#define PMP_ALLOW_ALL 0x1fu
#define MSTATUS_MPP (3u << 11)

#define CSR(operation, name, value) \
	__asm__ __volatile__(#operation " " #name ", %0" : : "r"((uintptr_t)(value)) : "memory")

TB_DEFINE_BUFFER(trace, 64, 8, 128);

static _Alignas(4096) uint64_t page_table[512];

static void user_program(void)
{
	for (;;)
		continue;
}

int main(void)
{
	tb_start(&trace, 0);
	for (unsigned int i = 0; i < EVENTS; i++)
		tb_event(1, i);

	page_table[USER_VIEW >> GIGAPAGE_SHIFT] = RAM >> 2 | USER_MAY_DO_ALL;
	board_mask();
	CSR(csrw, pmpaddr0, UINTPTR_MAX);
	CSR(csrw, pmpcfg0, PMP_ALLOW_ALL);
	CSR(csrw, satp, SATP_SV39 | (uintptr_t)page_table >> 12);
	CSR(csrc, mstatus, MSTATUS_MPP);
	CSR(csrw, mepc, (uintptr_t)user_program - RAM + USER_VIEW);
	__asm__ __volatile__("sfence.vma; mret" : : : "memory");
	return 1;
}
