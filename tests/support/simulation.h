/*
 * A simulated kernel that writes through the real runtime, and keeps the truth beside it.
 *
 * A driver sets `cpu` and `now_ns` and calls an operation, which makes one tracing call. The kernel
 * notes who then holds each CPU, and opens and closes intervals. truth.h answers from those notes.
 */
#ifndef SIMULATION_H
#define SIMULATION_H

#include <tbuf/port.h>
#include <tbuf/reader.h>

#include "reader/base/array.h"

#define SIM_CPUS 4
#define SIM_THREADS 24	    /* ids are from 1, and 0 is idle */
#define SIM_OBJECTS 16	    /* locks and queues, from 1 */
#define SIM_NESTING 3	    /* of interrupts, spans and calls */
#define SIM_FUNCTIONS 6	    /* from 1 */
#define SIM_COUNTS_PER_NS 3 /* what the first counter gains */
#define SIM_QUEUE_CAPACITY 3
#define SIM_NUMBERED_QUEUE 12 /* its messages have the numbers of their slots */
#define SIM_HEAP 13
#define SIM_BLOCKS 9	  /* addresses from 1 */
#define SIM_SITES 3	  /* IPs from 1 */
#define SIM_NONE SIZE_MAX /* no event, or no interval */

/*
 * Ids are used again, so a thread goes by its serial number. These letters and a number name each.
 */
#define SIM_THREAD_LETTER 't'
#define SIM_OBJECT_LETTER 'o'
#define SIM_FUNCTION_LETTER 'f'

enum sim_kind {
	SIM_RUN,
	SIM_READY,
	SIM_WAIT,    /* key: the tb_thread_state */
	SIM_IRQ,     /* key: its number, from 1 */
	SIM_HOLD,    /* key: the lock */
	SIM_SPAN,    /* key: 1 for "s1", or 2 for "s2", which is any nested one */
	SIM_CALL,    /* key: the function */
	SIM_JOB,     /* from a wake-up to the next wait that is not for a lock, or the exit */
	SIM_MESSAGE, /* key: the queue */
	SIM_BLOCK,   /* key: its call site */
};

/* Events and intervals refer to one another by index. */
struct sim_interval {
	enum sim_kind kind;
	uint32_t key;
	uint32_t thread;
	uint32_t cpu; /* where it began */
	size_t begin;
	size_t end;
	size_t previous; /* of a run, a ready time or a wait: the thread's state before */
	size_t next;
	size_t wake;	    /* of a ready time: the ready event, which may precede the switch-out */
	size_t block;	    /* of a wait: the event that named its object */
	uint32_t object;    /* of a wait, or 0 */
	bool thread_exited; /* which is what ended it */
};

struct sim_holder {
	uint32_t thread;
	uint32_t irq; /* the innermost, or 0 */
	uint32_t irq_depth;
	size_t outer_irq; /* intervals */
	size_t inner_irq;
};

/* How much the trace can show of a CPU, from one event until the next. */
enum sim_sight {
	SIM_LOST,     /* a gap, or outside the trace: a view must not say who held it */
	SIM_DOUBTFUL, /* a view may say, if it is right */
	SIM_SEEN,     /* a view must say */
};

struct sim_event {
	uint64_t time_ns;
	uint32_t cpu;
	enum tb_event_type type;
	uint32_t context_id;
	uint32_t key;	 /* its object, thread or function; of a switch, the outgoing state */
	uint32_t woken;	 /* the thread that a ready event or a handoff names, or 0 */
	uint64_t amount; /* the bytes allocated; of a tb_block(), its reason */
	uint64_t level;	 /* after it: a depth, the bytes in use or free, or a value */
	uint64_t first_slot;
	uint64_t end_slot; /* the same if nothing was recorded */
	bool resumes;	   /* the first on its CPU after a thaw */
	bool survives;
	bool paused;			     /* until the next event */
	struct sim_holder holders[SIM_CPUS]; /* after it */
	enum sim_sight sight[SIM_CPUS];
};

struct sim_stack {
	size_t open[SIM_NESTING];
	uint32_t depth;
};

struct sim_task {
	uint32_t serial; /* 0 if the id is free */
	int priority;
	size_t state;	   /* its open run, ready time or wait; SIM_NONE until its first wake-up */
	size_t early_wake; /* a ready event that came while it ran */
	size_t block;	   /* a tb_block() whose wait is still to come */
	uint32_t block_reason;
	size_t job;
	struct sim_stack spans;
	struct sim_stack calls;
};

struct sim_processor {
	uint32_t running_id;
	size_t run;
	struct sim_stack irqs;
	bool thawed; /* since its last entry */
};

struct sim_queue {
	size_t messages[SIM_QUEUE_CAPACITY];
	uint32_t sent;
	uint32_t received;
};

struct sim_block {
	size_t interval;
	uint32_t bytes; /* 0 if it is free */
};

struct simulation {
	const char *path;
	struct tb_config config;
	uint32_t cpu_count;
	uint32_t cpu;
	uint64_t now_ns;

	uint32_t serials;
	struct sim_task tasks[SIM_THREADS + 1];
	struct sim_processor cpus[SIM_CPUS];
	size_t holds[SIM_OBJECTS];
	uint32_t owner_id[SIM_OBJECTS];
	struct sim_queue queues[SIM_OBJECTS];
	struct sim_block blocks[SIM_BLOCKS + 1];
	uint64_t heap_bytes;

	ARRAY(struct sim_event) events;
	ARRAY(struct sim_interval) intervals;
	size_t tracing_began;
	size_t first; /* the first and last events that survive */
	size_t last;
};

/* Every CPU is idle. Nothing is recorded until sim_start_tracing(). */
void sim_boot(struct simulation *sim, uint32_t cpus, uint32_t slots, uint32_t config_flags);
void sim_start_tracing(struct simulation *sim);

void sim_free(struct simulation *sim);

/* SIM_RUN, SIM_READY or SIM_WAIT. A thread that was never woken waits. */
enum sim_kind sim_state(const struct simulation *sim, uint32_t id);

/* The lock for which a thread has called tb_block() and has not been woken since, or 0. */
uint32_t sim_wanted_lock(const struct simulation *sim, uint32_t id);

void sim_create(struct simulation *sim, uint32_t id, int priority);
void sim_name(struct simulation *sim, uint32_t id);
void sim_wake(struct simulation *sim, uint32_t id);
void sim_switch(struct simulation *sim, uint32_t state, uint32_t next_id);
void sim_handoff(struct simulation *sim, uint32_t state, uint32_t next_id); /* noted as a switch */
void sim_irq_enter(struct simulation *sim, uint32_t irq);
void sim_irq_exit(struct simulation *sim);
void sim_block(struct simulation *sim, uint32_t object, uint32_t reason);
void sim_acquire(struct simulation *sim, uint32_t lock);
void sim_release(struct simulation *sim, uint32_t lock);
void sim_span_begin(struct simulation *sim);
void sim_span_end(struct simulation *sim);
void sim_call(struct simulation *sim, uint32_t function);
void sim_return(struct simulation *sim);
void sim_freeze(struct simulation *sim);
void sim_thaw(struct simulation *sim);

/* A full queue refuses the send, and the address 0 is an allocation that fails. */
void sim_send(struct simulation *sim, uint32_t queue);
void sim_receive(struct simulation *sim, uint32_t queue);
void sim_report_depth(struct simulation *sim, uint32_t queue);
void sim_alloc(struct simulation *sim, uint32_t address, uint32_t bytes);
void sim_free_block(struct simulation *sim, uint32_t address);
void sim_report_heap(struct simulation *sim);
void sim_report_stack(struct simulation *sim, uint32_t free_bytes);
void sim_value(struct simulation *sim, uint32_t value);

#endif
