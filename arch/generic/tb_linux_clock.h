/*
 * The Linux module's fine clock on other CPUs: the kernel's own, in the form that an NMI may read.
 */
#ifndef TB_LINUX_CLOCK_H
#define TB_LINUX_CLOCK_H

#include <linux/ktime.h>

#define TB_LINUX_CLOCK_PROPERTY "tsc=CLOCK_MONOTONIC, in nanoseconds"
#define tb_linux_clock() ktime_get_mono_fast_ns()
#define tb_linux_clock_hz() NSEC_PER_SEC
#define tb_linux_clock_is_steady() true

#endif
