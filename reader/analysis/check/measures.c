/* The table of measures. */
#include "reader/analysis/check/measures.h"

const struct measure_row measures[MEASURES] = {
	[MEASURE_READY] = { "max-ready", INTERVAL_READY, LIMIT_TIME, "threads" },
	[MEASURE_RESPONSE] = { "max-response", INTERVAL_JOB, LIMIT_TIME, "threads" },
	[MEASURE_JITTER] = { "max-jitter", INTERVAL_PERIOD, LIMIT_TIME, "threads" },
	[MEASURE_SHARE] = { "max-share", INTERVAL_JOB, LIMIT_SHARE, "threads" },
	[MEASURE_DEADLINE] = { "deadline", INTERVAL_DEADLINE, LIMIT_TIME, "jobs" },
	[MEASURE_MISSED] = { "max-missed", INTERVAL_DEADLINE, LIMIT_FAILURES, "jobs" },
	[MEASURE_IRQ] = { "max-irq", INTERVAL_IRQ, LIMIT_TIME, "threads --by irq" },
	[MEASURE_SPAN] = { "max-span", INTERVAL_SPAN, LIMIT_TIME, "spans" },
	[MEASURE_FUNCTION] = { "max-function", INTERVAL_FUNCTION, LIMIT_TIME, "profile" },
	[MEASURE_LOCK_WAIT] = { "max-lock-wait", INTERVAL_LOCK_WAIT, LIMIT_TIME, "locks" },
	[MEASURE_LOCK_HOLD] = { "max-lock-hold", INTERVAL_LOCK_HOLD, LIMIT_TIME, "locks" },
	[MEASURE_QUEUE_LATENCY] = { "max-queue-latency", INTERVAL_MESSAGE, LIMIT_TIME, "queues" },
	[MEASURE_QUEUE_DEPTH] = { "max-queue-depth", READING_QUEUE, LIMIT_MESSAGES, "queues" },
	[MEASURE_REFUSED] = { "max-refused", READING_QUEUE, LIMIT_FAILURES, "queues" },
	[MEASURE_HEAP] = { "max-heap", READING_HEAP, LIMIT_BYTES, "memory" },
	[MEASURE_FAILED_ALLOCS] = { "max-failed-allocs", READING_HEAP, LIMIT_FAILURES, "memory" },
	[MEASURE_STACK] = { "min-stack", READING_STACK, LIMIT_FREE_BYTES, "memory" },
	[MEASURE_SYSCALL] = { "max-syscall", INTERVAL_SYSCALL, LIMIT_TIME, "syscalls" },
	[MEASURE_FAULT] = { "max-fault", INTERVAL_FAULT, LIMIT_TIME, "syscalls --by fault" },
	[MEASURE_IPC] = { "max-ipc", INTERVAL_IPC, LIMIT_TIME, "ipc" },
	[MEASURE_IPI] = { "max-ipi", INTERVAL_IPI, LIMIT_TIME, "ipc --by ipi" },
};
