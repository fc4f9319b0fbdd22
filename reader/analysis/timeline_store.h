/* A schedule as stretches of time, kept so that any window of it can be drawn at any scale. */
#ifndef READER_ANALYSIS_TIMELINE_STORE_H
#define READER_ANALYSIS_TIMELINE_STORE_H

#include "reader/analysis/selection.h"

/* Time that no interval covers is unknown. */
enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_READY,
	ACTIVITY_WAITING, /* detail: the object, or unknown */
	ACTIVITY_IDLE,
	ACTIVITY_IRQ,
	ACTIVITY_GAP,
	ACTIVITY_HOLDING, /* detail: the lock */
	ACTIVITIES,
	/* A moment. detail: the readier's index, or NO_THREAD for an interrupt on `cpu`. */
	ACTIVITY_WAKE = ACTIVITIES,
};

#define NO_THREAD UINT32_MAX
#define EVERY_CPU UINT16_MAX

struct interval {
	uint64_t from_ns;
	uint64_t until_ns; /* of a wake-up: when the thread ran, or else from_ns */
	uint64_t detail;
	uint32_t thread; /* its index */
	uint16_t cpu;
	uint8_t activity;
	uint8_t reason; /* of a wait: its tb_thread_state */
};

struct timeline_store;

/*
 * Registers consumers with the trace. What lies outside the times of `kept`, if given, is dropped.
 */
int timeline_store_new(struct tb_trace *trace, const struct selection *kept,
		       struct timeline_store **store, struct tb_error *error);
void timeline_store_free(struct timeline_store *store);

/* What, if anything, made it stop the trace. */
int timeline_store_status(const struct timeline_store *store, struct tb_error *error);

/* Visits those that touch the window, in no order. Those still open last to the latest entry. */
void timeline_store_visit(const struct timeline_store *store, uint64_t from_ns, uint64_t until_ns,
			  void (*visit)(void *user, const struct interval *interval), void *user);

#endif
