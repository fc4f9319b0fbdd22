/* The perf events that can be counters. The includer brings <linux/perf_event.h>. */
#ifndef TB_SHARED_PERF_EVENTS_H
#define TB_SHARED_PERF_EVENTS_H

/* X(perf's own name, the type, the configuration) */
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

#endif
