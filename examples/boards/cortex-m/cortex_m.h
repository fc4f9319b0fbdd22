/* What the Cortex-M boards have in common. */
#ifndef BOARD_CORTEX_M_H
#define BOARD_CORTEX_M_H

#include <tbuf/format.h>

#define BOARD_REGISTER(address) (*(volatile uint32_t *)(address))

/* QEMU has no DWT. */
#define BOARD_TRACE_CLOCK board_clock

#define BOARD_CPUS 1
#define BOARD_TIMER_IRQ 15u /* SysTick's exception number */

TB_INLINE unsigned int board_cpu(void)
{
	return 0;
}

/* The number of the exception being handled, or 0 in a thread. */
TB_INLINE uint32_t board_exception(void)
{
	uint32_t ipsr;

	__asm__ __volatile__("mrs %0, ipsr" : "=r"(ipsr));
	return ipsr;
}

/* Weak, under their CMSIS names, with one for all external interrupts. All but SysTick fault. */
void NMI_Handler(void);
void HardFault_Handler(void);
void SVC_Handler(void);
void PendSV_Handler(void);
void SysTick_Handler(void);
void External_Handler(void);

#endif
