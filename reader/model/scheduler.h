/* The scheduling model: who runs, who waits, and who woke whom. docs/model.md has its rules. */
#ifndef READER_MODEL_SCHEDULER_H
#define READER_MODEL_SCHEDULER_H

#include "reader/model/interrupts.h"
#include "reader/model/trace.h"

struct thread {
	struct tb_thread public;
	struct thread_state state;
	uint64_t epoch;	  /* a ready or waiting thread is still so if this is the scheduler's */
	uint64_t left_ns; /* its last switch-out, if no gap has come since */
	bool has_wake;	  /* `wake` is a ready event that is waiting for its switch */
	bool maybe_woken; /* a ready event in its last run may have gone unseen */
	struct tb_ready_data wake;
};

enum cpu_status {
	CPU_UNSEEN,
	CPU_TRACED,
	CPU_IN_GAP, /* until its next entry */
};

struct cpu {
	struct tb_cpu_info info;
	struct thread *idle;
	const struct thread *noted; /* the last that logged something of its own here */
	enum cpu_status status;
	bool full; /* its ring has dropped all since its last entry */

	/* The run under way, and the switch that began it. */
	struct thread *running;
	struct tb_switch_data row;
	struct counter_reading counters_then;
	uint64_t irq_ns_then;
	uint32_t irq_doubts_then;
	bool lacks_wake; /* the thread was waiting, and came in with no ready event */

	struct counters counters;
	struct interrupts interrupts;
};

struct scheduler {
	struct meta *meta;
	struct consumers *consumers;
	bool one_clock; /* the source is in order already, so no CPU's clock can be ahead */

	struct map by_id;
	ARRAY(struct thread *) threads;
	ARRAY(struct cpu *) cpus;

	uint64_t epoch; /* counts gaps */
	uint32_t open_gaps;
	uint64_t switches;
	uint64_t readies;
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t common_ns;
	uint64_t full_ns; /* the earliest last entry among the CPUs that are full, or unknown */
};

void scheduler_init(struct scheduler *scheduler, struct meta *meta, struct consumers *consumers);
void scheduler_free(struct scheduler *scheduler);

/* For a second pass over the same entries, in which each thread will have its old address. */
void scheduler_restart(struct scheduler *scheduler, struct consumers *consumers);

void scheduler_entry(struct scheduler *scheduler, const struct tb_record *record);

/* The same for many, each of which then goes to those who take entries. */
void scheduler_entries(struct scheduler *scheduler, const struct tb_record *const *records,
		       size_t count);

void scheduler_gap(struct scheduler *scheduler, const struct tb_gap *gap);

/* Delivers the rows that are still open. The threads' states stay as the trace left them. */
void scheduler_end(struct scheduler *scheduler);

/* Makes it if it is not there yet, and gives NULL only if memory ran out. */
struct cpu *scheduler_cpu(struct scheduler *scheduler, uint32_t index);

/* NULL if the id has not been seen. */
struct thread *scheduler_find(struct scheduler *scheduler, uint32_t cpu, uint64_t id);

struct thread_state scheduler_state(const struct scheduler *scheduler, const struct thread *thread);

#endif
