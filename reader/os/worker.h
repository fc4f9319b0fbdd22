/* A second thread that does jobs in the order in which they are posted. */
#ifndef READER_OS_WORKER_H
#define READER_OS_WORKER_H

#include <stdbool.h>

struct worker;

/* How many CPUs the calling thread may run on. */
unsigned int usable_cpus(void);

/*
 * NULL if there is only one CPU to run on, or the thread cannot be made: the caller then does the
 * work itself. `job` runs with every signal blocked and on a small stack, so it must not touch a
 * mapped file.
 */
struct worker *worker_start(void (*job)(void *user), void *user);

/* Has `job` called once more. It sees all that the caller has written so far. */
void worker_post(struct worker *worker);

/*
 * Waits for the oldest job that has not been waited for, after which the caller sees what that job
 * wrote. False in a child of fork(), which has no such thread.
 */
bool worker_wait(struct worker *worker);

/* Waits for the job under way, drops those that have not begun, and frees. It takes NULL. */
void worker_stop(struct worker *worker);

/*
 * Calls `job` for each of the two, and returns when both are done. With a second CPU, `other` has a
 * thread of its own, on which every signal is blocked, so its job must not touch a mapped file.
 */
void run_side_by_side(void (*job)(void *user), void *one, void *other);

#endif
