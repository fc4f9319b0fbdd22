/* Random schedules. Each step lets one CPU do one thing that a real kernel could do just then. */
#include "random_schedule.h"

#include "random.h"
#include "truth.h"

#define THREADS 7
#define MUTEXES 3		    /* objects from 1 */
#define QUEUE (MUTEXES + 1)	    /* an object that is no lock */
#define RUN_QUEUE_LOCKS (QUEUE + 1) /* one for each CPU */
#define IRQS 3
#define STEPS 900
#define UNTRACED_STEPS 150
#define CARELESS_STEPS 150 /* at the end, in which locks are taken in any order */
#define FROZEN_STEPS 30
#define SMALL_RING 256

struct driver {
	struct simulation *sim;
	uint64_t seed;
	uint32_t traits;
	bool careless;
	bool has_levels;
	bool has_handoffs;
};

static uint32_t pick(struct driver *d, uint32_t limit)
{
	return (uint32_t)random_below(&d->seed, limit);
}

/* Lets time pass before an operation. */
static struct simulation *later(struct driver *d)
{
	d->sim->now_ns += 1 + pick(d, 1u << pick(d, 18));
	return d->sim;
}

static uint32_t running_id(const struct driver *d)
{
	return d->sim->cpus[d->sim->cpu].running_id;
}

static struct sim_task *running(const struct driver *d)
{
	return &d->sim->tasks[running_id(d)];
}

static void wake_some_thread(struct driver *d)
{
	uint32_t id = 1 + pick(d, THREADS);
	const struct sim_task *task = &d->sim->tasks[id];
	bool early = d->traits & SCHEDULE_EARLY_WAKES && task->early_wake == SIM_NONE;

	if (!task->serial)
		sim_create(later(d), id, 1);
	if (sim_wanted_lock(d->sim, id))
		return;
	if (sim_state(d->sim, id) == SIM_WAIT || (early && sim_state(d->sim, id) == SIM_RUN))
		sim_wake(later(d), id);
}

/* Past the run queue, to a thread that waits. */
static bool hand_off(struct driver *d, uint32_t state)
{
	uint32_t next = 1 + pick(d, THREADS);

	if (!running_id(d) || !d->sim->tasks[next].serial || sim_state(d->sim, next) != SIM_WAIT ||
	    sim_wanted_lock(d->sim, next))
		return false;
	sim_handoff(later(d), state, next);
	return true;
}

/* Now and then under the run queue's lock, which the next thread releases. */
static void reschedule(struct driver *d, uint32_t state)
{
	uint32_t lock = pick(d, 4) ? 0 : RUN_QUEUE_LOCKS + d->sim->cpu;
	uint32_t next = 0;

	if (d->has_handoffs && pick(d, 2) && hand_off(d, state))
		return;
	for (int tries = 0; tries < 5 && !next; tries++) {
		next = 1 + pick(d, THREADS);
		if (!d->sim->tasks[next].serial || sim_state(d->sim, next) != SIM_READY)
			next = 0;
	}
	if (!next && !running_id(d))
		return;

	if (lock)
		sim_acquire(later(d), lock);
	sim_switch(later(d), state, next);
	if (lock)
		sim_release(later(d), lock);
}

/* The highest that the running thread holds, or 0. */
static uint32_t held_mutex(const struct driver *d)
{
	uint32_t mutex = MUTEXES;

	while (mutex && d->sim->owner_id[mutex] != running_id(d))
		mutex--;
	return mutex;
}

static void lock(struct driver *d)
{
	uint32_t mutex = 1 + pick(d, MUTEXES);

	if (d->sim->owner_id[mutex] == running_id(d) || (!d->careless && mutex < held_mutex(d)) ||
	    running(d)->early_wake != SIM_NONE)
		return;
	if (d->sim->owner_id[mutex])
		sim_block(later(d), mutex, TB_WAIT_LOCK);
	else
		sim_acquire(later(d), mutex);
}

static void unlock(struct driver *d)
{
	uint32_t mutex = held_mutex(d);

	if (!mutex || (d->careless && pick(d, 3)))
		return;
	sim_release(later(d), mutex);
	for (uint32_t id = 1; id <= THREADS; id++)
		if (sim_wanted_lock(d->sim, id) == mutex && sim_state(d->sim, id) == SIM_WAIT)
			sim_wake(later(d), id);
}

/* After tb_block(), it may be preempted, spin, get the lock after all, or wait. */
static void go_on_blocking(struct driver *d)
{
	uint32_t mutex = sim_wanted_lock(d->sim, running_id(d));

	if (!pick(d, 4))
		reschedule(d, TB_PREEMPTED);
	else if (mutex && !d->sim->owner_id[mutex])
		sim_acquire(later(d), mutex);
	else if (!mutex || pick(d, 2))
		reschedule(d, running(d)->block_reason);
}

static void use_span(struct driver *d)
{
	if (running(d)->spans.depth > pick(d, 2))
		sim_span_end(later(d));
	else
		sim_span_begin(later(d));
}

/* Each depth has functions of its own, so none recurses. */
static void use_function(struct driver *d)
{
	const uint32_t each = SIM_FUNCTIONS / SIM_NESTING;
	uint32_t depth = running(d)->calls.depth;

	if (depth > pick(d, SIM_NESTING))
		sim_return(later(d));
	else
		sim_call(later(d), 1 + depth * each + pick(d, each));
}

static void take_interrupt(struct driver *d)
{
	uint32_t depth = d->sim->cpus[d->sim->cpu].irqs.depth;
	uint32_t innermost =
		d->sim->events.items[d->sim->events.count - 1].holders[d->sim->cpu].irq;

	if (innermost < IRQS && depth < SIM_NESTING)
		sim_irq_enter(later(d), innermost + 1 + pick(d, IRQS - innermost));
}

static void give_way(struct driver *d)
{
	reschedule(d, pick(d, 3) ? TB_PREEMPTED : TB_YIELDED);
}

static void wait_or_exit(struct driver *d)
{
	if (!held_mutex(d) && !pick(d, 8))
		reschedule(d, TB_EXITED);
	else if (pick(d, 3))
		reschedule(d, TB_WAIT_SLEEP);
	else if (d->sim->queues[QUEUE].sent != d->sim->queues[QUEUE].received)
		sim_receive(later(d), QUEUE);
	else
		sim_block(later(d), QUEUE, TB_WAIT_RECEIVE);
}

static void use_queue(struct driver *d)
{
	uint32_t queue = pick(d, 2) ? QUEUE : SIM_NUMBERED_QUEUE;

	if (!pick(d, 8))
		sim_report_depth(later(d), queue);
	else if (d->sim->queues[queue].sent == d->sim->queues[queue].received || !pick(d, 3))
		sim_send(later(d), queue);
	else
		sim_receive(later(d), queue);
}

static void use_heap(struct driver *d)
{
	uint32_t address = pick(d, SIM_BLOCKS + 1);

	if (!pick(d, 8))
		sim_report_heap(later(d));
	else if (d->sim->blocks[address].bytes)
		sim_free_block(later(d), address);
	else
		sim_alloc(later(d), address, 1 + pick(d, 1000));
}

static void change_level(struct driver *d)
{
	if (pick(d, 2))
		use_queue(d);
	else if (pick(d, 3))
		use_heap(d);
	else if (pick(d, 2) || !running_id(d))
		sim_value(later(d), pick(d, 100000));
	else
		sim_report_stack(later(d), pick(d, 4096));
}

static void step(struct driver *d)
{
	static void (*const actions[])(struct driver *) = {
		wake_some_thread, give_way, wait_or_exit, lock,		lock,	      unlock,
		unlock,		  use_span, use_span,	  use_function, use_function, use_function,
	};

	/* CPU 0 is the busiest, so that the rings cover different times. */
	d->sim->cpu = pick(d, d->sim->cpu_count + 1) % d->sim->cpu_count;
	if (d->has_levels && !pick(d, 3))
		change_level(d);
	else if (!pick(d, 7))
		take_interrupt(d);
	else if (d->sim->cpus[d->sim->cpu].irqs.depth && pick(d, 3))
		sim_irq_exit(later(d));
	else if (d->sim->cpus[d->sim->cpu].irqs.depth || (!running_id(d) && pick(d, 2)))
		wake_some_thread(d);
	else if (!running_id(d))
		reschedule(d, TB_PREEMPTED);
	else if (running(d)->block != SIM_NONE)
		go_on_blocking(d);
	else
		actions[pick(d, COUNT_OF(actions))](d);
}

static void start(struct driver *d)
{
	bool late = d->traits & SCHEDULE_LATE_START;

	if (!late)
		sim_start_tracing(later(d));
	for (uint32_t id = 1; id <= THREADS; id++)
		sim_create(later(d), id, 1);
	if (!late)
		return;

	for (int i = 0; i < UNTRACED_STEPS; i++)
		step(d);
	sim_start_tracing(later(d));
	for (uint32_t id = 1; id <= THREADS; id++)
		if (d->sim->tasks[id].serial)
			sim_name(later(d), id);
}

static void hang(struct driver *d)
{
	d->sim->cpu = 0;
	while (d->sim->cpus[0].irqs.depth)
		sim_irq_exit(later(d));
	for (uint32_t ticks = 20 + pick(d, SMALL_RING * 3 / 4); ticks; ticks--) {
		d->sim->now_ns += 200000;
		sim_irq_enter(later(d), 1);
		sim_irq_exit(later(d));
	}
}

static void drive(struct simulation *sim, uint64_t seed, bool has_levels)
{
	struct driver d = { .sim = sim,
			    .seed = seed,
			    .traits = seed % SCHEDULE_MIXES,
			    .has_levels = has_levels,
			    .has_handoffs = !has_levels && (seed % 5 == 2 || seed % 5 == 3) };
	bool freezes = (d.traits & (SCHEDULE_GAPS | SCHEDULE_HANG)) == SCHEDULE_GAPS;
	int frozen_for = 0;

	sim_boot(sim, d.traits & SCHEDULE_SEVERAL_CPUS ? 2 + pick(&d, 2) : 1,
		 d.traits & SCHEDULE_WRAPS ? SMALL_RING : 4096, 0);
	start(&d);

	for (int i = 0; i < STEPS; i++) {
		if (frozen_for && !--frozen_for) {
			sim_thaw(sim);
		} else if (!frozen_for && freezes && !pick(&d, 400)) {
			sim_freeze(later(&d));
			frozen_for = FROZEN_STEPS;
		}
		d.careless = i >= STEPS - CARELESS_STEPS;
		step(&d);
	}

	if (d.traits & SCHEDULE_HANG)
		hang(&d);
	truth_settle(sim, &d.seed, d.traits & SCHEDULE_GAPS ? 300 : 0);
}

void random_schedule(struct simulation *sim, uint64_t seed)
{
	drive(sim, seed, false);
}

void random_schedule_with_levels(struct simulation *sim, uint64_t seed)
{
	drive(sim, seed, true);
}
