/* Bare metal on two CPUs, whose swap is local, with a narrow and a wide counter compiled in. */
#include <stdint.h>

uint64_t pinned_clock(void);
uint32_t pinned_serial(void);
extern uint64_t pinned_high_half;

#define TB_CPUS 2
#define TB_CPU() 0
#define TB_NO_MIGRATION
#define TB_CLOCK() pinned_clock()
#define TB_KERNEL_CLOCK() pinned_serial()
#define TB_KERNEL_CLOCK_HZ 1000
#define TB_CONTEXT() pinned_serial()
#define TB_COUNTER_0() pinned_serial()
#define TB_COUNTER_0_NAME "serial"
#define TB_COUNTER_1() (pinned_high_half << 32 | ~pinned_serial())
#define TB_COUNTER_1_NAME "inverse"
