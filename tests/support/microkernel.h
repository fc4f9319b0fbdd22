/*
 * A microkernel that does random things, through the real runtime. Its truth comes from its own
 * state: before each step, the time since the last is added to whatever is under way.
 */
#ifndef MICROKERNEL_H
#define MICROKERNEL_H

#include "reader/analysis/intervals/interval.h"
#include "reader/base/array.h"

#define MICRO_THREADS 6u /* with the ids from 1 */
#define MICRO_STEPS 1500u

/* Each step takes from 1 ns to this. */
#define MICRO_LONGEST_STEP_NS 200u

struct true_interval {
	enum interval_kind kind;
	uint64_t from_ns;
	uint64_t until_ns; /* unknown while it is open */
	uint64_t id;	   /* its number, cause, label or interrupt */
	uint32_t thread;   /* of an IPI: the CPU that gets it */
	uint32_t server;   /* or 0 */
	bool failed;
	bool has_delivery;
	uint64_t cpu_ns; /* these two are clipped to the window */
	uint64_t parts_ns[IPC_PARTS];
};

struct true_thread {
	uint64_t user_ns;
	uint64_t kernel_ns;
	uint64_t lent_ns;
	uint64_t borrowed_ns;
	uint64_t migrations;
	bool has_syscall;
};

struct micro_truth {
	const char *path;
	ARRAY(struct true_interval) intervals;
	struct true_thread threads[MICRO_THREADS + 1];
};

enum micro_loss {
	MICRO_WHOLE,
	MICRO_WRAPPED,
	MICRO_TORN,
	MICRO_PAUSED,
	MICRO_LOSSES,
};

/* Sums are clipped to `window`. Free `intervals.items` afterwards. */
struct micro_truth micro_run(uint64_t seed, uint32_t cpus, enum micro_loss loss,
			     struct time_range window);

#endif
