/* The Linux module's fine clock on x86: the TSC, at the rate that the kernel measured. */
#ifndef TB_LINUX_CLOCK_H
#define TB_LINUX_CLOCK_H

#include <asm/tsc.h>

#define TB_LINUX_CLOCK_PROPERTY "tsc=rdtsc"
#define tb_linux_clock() rdtsc()
#define tb_linux_clock_hz() (tsc_khz * 1000ull)
#define tb_linux_clock_is_steady() (tsc_khz && !check_tsc_unstable())

#endif
