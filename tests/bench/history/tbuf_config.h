/* The workload sets both clocks, so that it runs at 168 MHz whatever the emulator does. */
#include <stdint.h>

extern volatile uint32_t motor_cycles;
extern volatile uint32_t motor_ticks;

#define TB_CLOCK() motor_cycles
#define TB_CLOCK_HZ 168000000u
#define TB_KERNEL_CLOCK() motor_ticks
#define TB_KERNEL_CLOCK_HZ 1000u

#ifndef WITHOUT_HISTORY
#define TB_HISTORY_BYTES 8192
#endif
