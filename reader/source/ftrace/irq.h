/* One range of interrupt ids for Linux's three kinds: devices' lines, soft interrupts, CPU vectors.
 */
#ifndef READER_SOURCE_FTRACE_IRQ_H
#define READER_SOURCE_FTRACE_IRQ_H

#include <stdint.h>

#include "reader/base/array.h"

/* A device's line keeps its number. The bases are those of the Linux module. */
#define LINUX_IRQ_SPAN 1000000u
#define LINUX_SOFTIRQ_BASE 1000000u
#define LINUX_VECTOR_BASE 2000000u

static inline const char *linux_softirq_name(uint64_t vector)
{
	static const char *const names[] = {
		"softirq:HI",	   "softirq:TIMER",    "softirq:NET_TX",  "softirq:NET_RX",
		"softirq:BLOCK",   "softirq:IRQ_POLL", "softirq:TASKLET", "softirq:SCHED",
		"softirq:HRTIMER", "softirq:RCU",
	};

	return vector < COUNT_OF(names) ? names[vector] : "softirq";
}

#endif
