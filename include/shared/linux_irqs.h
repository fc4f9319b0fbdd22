/* One range of ids for Linux's three kinds of interrupt: devices' lines, soft ones, CPU vectors. */
#ifndef TB_SHARED_LINUX_IRQS_H
#define TB_SHARED_LINUX_IRQS_H

/* A line keeps its number. The others count from here: by the lists, or by ftrace's numbers. */
#define TB_LINUX_SOFTIRQ 1000000u
#define TB_LINUX_VECTOR 2000000u
#define TB_LINUX_IRQ_SPAN 1000000u

/* The module and the BPF program leave the lines from this number up without a name. */
#define TB_LINUX_NAMED_IRQS 32768u

/* clang-format off */
#define TB_LINUX_SOFTIRQS(X) \
	X(HI) X(TIMER) X(NET_TX) X(NET_RX) X(BLOCK) X(IRQ_POLL) X(TASKLET) X(SCHED) X(HRTIMER) X(RCU)

/* x86 takes these past the handlers of device interrupts. Each has its own two tracepoints. */
#define TB_LINUX_VECTORS(X) \
	X(local_timer, 0) X(reschedule, 1) X(call_function, 2) X(call_function_single, 3) \
	X(irq_work, 4)
/* clang-format on */

#endif
