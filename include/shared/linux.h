/* What the Linux module, the BPF program and the reader agree on, beyond the buffer's format. */
#ifndef TB_SHARED_LINUX_H
#define TB_SHARED_LINUX_H

#include <linux/ioctl.h>

#include <tbuf/format.h>

/*
 * /dev/tbuf maps read-only, and this is the one way to change it: a compare-and-swap of the word at
 * `offset`. It needs a descriptor open for writing. EPERM: that word is not a reader's to change,
 * or not in that way. A swap that finds another value succeeds, with `found` unlike `expected`.
 */
struct tb_swap {
	uint64_t offset;
	uint32_t expected;
	uint32_t value;
	uint32_t found;
	uint32_t reserved; /* 0 */
};

#define TB_IOCTL_SWAP _IOWR(0xb9, 0x74, struct tb_swap)

/* A device's interrupt keeps its number. The others count from here, in the order of the lists. */
#define TB_LINUX_SOFTIRQ 1000000u
#define TB_LINUX_VECTOR 2000000u

/* clang-format off */
#define TB_LINUX_SOFTIRQS(X) \
	X(HI) X(TIMER) X(NET_TX) X(NET_RX) X(BLOCK) X(IRQ_POLL) X(TASKLET) X(SCHED) X(HRTIMER) X(RCU)

/* x86 takes these past the handlers of device interrupts. Each has its own two tracepoints. */
#define TB_LINUX_VECTORS(X) \
	X(local_timer, 0) X(reschedule, 1) X(call_function, 2) X(call_function_single, 3) \
	X(irq_work, 4)
/* clang-format on */

/* The perf events that can be counters: perf's own name, the type and the configuration. */
#define TB_LINUX_COUNTERS(X)                                                      \
	X("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)                 \
	X("instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS)         \
	X("cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES) \
	X("cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES)         \
	X("branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS)      \
	X("branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES)       \
	X("ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES)         \
	X("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK)               \
	X("page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS)           \
	X("minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN)      \
	X("major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ)      \
	X("context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) \
	X("cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS)

/* The BPF program's constants, which its loader sets. A cell is 64 bytes of the buffer's map. */
struct tb_bpf_settings {
	uint32_t cpus;
	uint32_t slots;
	uint32_t ring_cell; /* where the first ring starts */
	uint32_t name_count;
	uint32_t boot;
	uint32_t counters;	 /* bit N: counter N has perf events in its map */
	uint32_t state_argument; /* sched_switch passes the outgoing state, as it does since 5.18 */
};

#endif
