/* What arch/cortex-m/tb_zephyr.h takes from CMSIS, for the linter. */
typedef int IRQn_Type;

#define _IRQ_PRIO_OFFSET 1

uint32_t NVIC_GetPriority(IRQn_Type irq);
