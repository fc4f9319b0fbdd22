/* Scripted schedules. Events take no time, and come at the start of their step. */
#include "scripted_schedule.h"

#include "truth.h"

#define TICK_STEPS 100
#define SLOTS 8192

unsigned int script_add(struct script *script, uint32_t start, struct script_thread thread)
{
	thread.state = TB_WAIT_SLEEP;
	thread.until = start;
	script->threads[++script->thread_count] = thread;
	return script->thread_count;
}

static void wake(struct simulation *sim, struct script *script, unsigned int id)
{
	script->threads[id].state = TB_PREEMPTED;
	sim_wake(sim, id);
}

/* Returns the thread that then runs, or NULL for idle. */
static struct script_thread *schedule(struct simulation *sim, struct script *script)
{
	struct script_thread *threads = script->threads;
	unsigned int prev = sim->cpus[sim->cpu].running_id;
	unsigned int best = threads[prev].state == TB_PREEMPTED ? prev : 0;

	for (unsigned int id = 1; id <= script->thread_count; id++)
		if (threads[id].cpu == sim->cpu && threads[id].state == TB_PREEMPTED &&
		    threads[id].urgency > threads[best].urgency)
			best = id;
	if (best != prev)
		sim_switch(sim, threads[prev].state, best);
	return best ? &threads[best] : NULL;
}

static void unlock(struct simulation *sim, struct script *script, uint32_t lock)
{
	sim_release(sim, lock);
	for (unsigned int id = 1; id <= script->thread_count; id++)
		if (sim_wanted_lock(sim, id) == lock)
			wake(sim, script, id);
}

static void take_op(struct simulation *sim, struct script *script, struct script_thread *thread,
		    uint32_t step)
{
	struct script_op op = thread->ops[thread->next_op++];

	if (op.verb == SCRIPT_REPEAT) {
		thread->next_op = 0;
	} else if (op.verb == SCRIPT_WORK) {
		thread->work_left = op.value;
	} else if (op.verb == SCRIPT_SLEEP) {
		thread->state = TB_WAIT_SLEEP;
		thread->until = step + op.value;
	} else if (op.verb == SCRIPT_UNLOCK) {
		unlock(sim, script, op.value);
	} else if (sim->owner_id[op.value]) {
		sim_block(sim, op.value, TB_WAIT_LOCK);
		thread->state = TB_WAIT_LOCK;
		thread->next_op--;
	} else {
		sim_acquire(sim, op.value);
	}
}

static void take_interrupts(struct simulation *sim, struct script *script, uint32_t step)
{
	const uint32_t cpu = sim->cpu;
	bool in_burst =
		cpu == script->burst_cpu && step >= script->burst_step && script->burst_count;

	if (sim->cpus[cpu].irqs.depth && step == script->irq_end[cpu])
		sim_irq_exit(sim);
	if (sim->cpus[cpu].irqs.depth || (!in_burst && step % TICK_STEPS != 7 * cpu))
		return;

	script->burst_count -= in_burst;
	script->irq_end[cpu] = step + SCRIPT_IRQ_STEPS;
	sim_irq_enter(sim, in_burst ? SCRIPT_BURST_IRQ : SCRIPT_TICK_IRQ);
	for (unsigned int id = 1; id <= script->thread_count; id++)
		if (script->threads[id].cpu == cpu && script->threads[id].state == TB_WAIT_SLEEP &&
		    script->threads[id].until <= step)
			wake(sim, script, id);
}

static void run_step(struct simulation *sim, struct script *script, uint32_t step)
{
	struct script_thread *thread;

	take_interrupts(sim, script, step);
	if (sim->cpus[sim->cpu].irqs.depth)
		return;

	while ((thread = schedule(sim, script)) && !thread->work_left)
		take_op(sim, script, thread, step);
	if (thread)
		thread->work_left--;
}

void scripted_schedule(struct simulation *sim, struct script *script)
{
	sim_boot(sim, SIM_CPUS, SLOTS, script->low_is_urgent ? TB_CONFIG_LOW_IS_URGENT : 0);
	sim->now_ns = SCRIPT_START_NS;
	sim_start_tracing(sim);
	for (unsigned int id = 1; id <= script->thread_count; id++) {
		int urgency = script->threads[id].urgency;

		sim_create(sim, id, script->low_is_urgent ? 100 - urgency : urgency);
	}

	/* A CPU's first switch is what starts its scheduler. */
	for (sim->cpu = 0; sim->cpu < SIM_CPUS; sim->cpu++)
		sim_switch(sim, TB_PREEMPTED, 0);
	for (uint32_t step = 0; step < SCRIPT_STEPS; step++) {
		sim->now_ns = SCRIPT_START_NS + step * SCRIPT_STEP_NS;
		for (sim->cpu = 0; sim->cpu < SIM_CPUS; sim->cpu++)
			run_step(sim, script, step);
	}
	truth_settle(sim, NULL, 0);
}
