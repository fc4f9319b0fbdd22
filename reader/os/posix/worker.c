/* The worker, on two semaphores. They hold no lock, so a fork() at any moment leaves none taken. */
#include "reader/os/worker.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "reader/os/signals.h"

/* The default of 8 MB would count against a limit on the process's data. */
#define STACK_BYTES (256u << 10)
#define SIDE_STACK_BYTES (2u << 20) /* the demangler recurses */

struct worker {
	void (*job)(void *user);
	void *user;
	pthread_t thread;
	pid_t process;
	sem_t posted;
	sem_t done;
	atomic_bool stopping;
};

static void await(sem_t *semaphore)
{
	/* It fails only if a signal handler has run. */
	while (sem_wait(semaphore))
		continue;
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	for (await(&worker->posted); !worker->stopping; await(&worker->posted)) {
		worker->job(worker->user);
		sem_post(&worker->done);
	}
	return NULL;
}

/* A thread inherits its mask, and the caller's handlers are to run on the caller's threads. */
static bool create_thread(struct worker *worker, void *(*run)(void *worker), size_t stack_bytes)
{
	struct signal_mask former;
	pthread_attr_t attributes;
	bool created;

	if (pthread_attr_init(&attributes))
		return false;
	pthread_attr_setstacksize(&attributes, stack_bytes);

	signals_block_all(&former);
	created = !pthread_create(&worker->thread, &attributes, run, worker);
	signals_restore(&former);
	pthread_attr_destroy(&attributes);
	return created;
}

struct worker *worker_start(void (*job)(void *user), void *user)
{
	struct worker *worker = usable_cpus() > 1 ? malloc(sizeof(*worker)) : NULL;

	if (!worker)
		return NULL;
	*worker = (struct worker){ .job = job, .user = user, .process = getpid() };
	if (!sem_init(&worker->posted, 0, 0) && !sem_init(&worker->done, 0, 0) &&
	    create_thread(worker, work, STACK_BYTES))
		return worker;
	free(worker);
	return NULL;
}

void worker_post(struct worker *worker)
{
	sem_post(&worker->posted);
}

bool worker_wait(struct worker *worker)
{
	if (worker->process != getpid())
		return false;
	await(&worker->done);
	return true;
}

void worker_stop(struct worker *worker)
{
	if (worker && worker->process == getpid()) {
		worker->stopping = true;
		sem_post(&worker->posted);
		pthread_join(worker->thread, NULL);
		sem_destroy(&worker->posted);
		sem_destroy(&worker->done);
	}
	free(worker);
}

static void *work_once(void *argument)
{
	struct worker *worker = argument;

	worker->job(worker->user);
	return NULL;
}

void run_side_by_side(void (*job)(void *user), void *one, void *other)
{
	struct worker worker = { .job = job, .user = other };
	bool apart = usable_cpus() > 1 && create_thread(&worker, work_once, SIDE_STACK_BYTES);

	job(one);
	if (apart)
		pthread_join(worker.thread, NULL);
	else
		job(other);
}
