/* The RTOS ports' settings in the replays. Clocks and the present CPU are the fake port's. */
#include <stdint.h>

#define TB_CPUS 2
#define TB_RTOS_IRQ() mock_irq

extern uint32_t mock_irq;
