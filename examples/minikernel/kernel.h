/*
 * A preemptive priority kernel, small enough to read in one sitting. The most urgent ready thread
 * runs, a larger number is more urgent, and a thread stays on the CPU that it was given.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include "machine.h"

#define QUEUE_LENGTH 4
#define POOL_BLOCKS 4
#define POOL_BLOCK_BYTES 16

struct mutex {
	struct thread *owner;
};

struct queue {
	uint32_t messages[QUEUE_LENGTH];
	uint32_t sent;
	uint32_t received;
};

struct pool {
	_Alignas(8) char blocks[POOL_BLOCKS][POOL_BLOCK_BYTES];
	bool taken[POOL_BLOCKS];
	uint32_t used; /* bytes */
};

/* Starts a thread on `cpu`, modulo the number of CPUs. False if there are MAX_THREADS already. */
bool thread_create(const char *name, int priority, unsigned int cpu, void (*body)(void));

/* Leaves the CPU for that many ticks. */
void thread_sleep(uint32_t ticks);

/* Keeps the CPU busy until that many ticks have found this thread running. */
void thread_work(uint32_t ticks);

void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

/* These wait while the queue is full, or empty. */
void queue_send(struct queue *queue, uint32_t message);
uint32_t queue_receive(struct queue *queue);

/* False if the queue is full. */
bool queue_try_send(struct queue *queue, uint32_t message);

/* NULL if all blocks are taken. Freeing NULL does nothing. */
void *pool_alloc(struct pool *pool);
void pool_free(struct pool *pool, void *block);

/* These log a level as it is now, which a ring that has wrapped could not tell otherwise. */
void queue_trace_depth(const struct queue *queue);
void pool_trace_usage(const struct pool *pool);
void thread_trace_stack(void);

/* Prints a "key value" line. */
void report_count(const char *key, uint32_t value);

/* What runs on the kernel: the body of the first thread, and its lines in the report. */
void workload_start(void);
void workload_report(void);

#endif
