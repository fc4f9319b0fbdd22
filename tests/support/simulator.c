/* The simulated kernel. Events take no time, and come at the start of their step. */
#include "simulator.h"

#include <tbuf/tbuf.h>

#include "port/fake.h"

#define TICK_STEPS 100
#define SLOTS 8192

unsigned int sim_add(struct sim *sim, uint32_t start, struct sim_thread thread)
{
	thread.state = TB_WAIT_SLEEP;
	thread.until = start;
	sim->threads[++sim->thread_count] = thread;
	return sim->thread_count;
}

static int priority_of(const struct sim *sim, unsigned int id)
{
	return sim->low_is_urgent ? 100 - sim->threads[id].urgency : sim->threads[id].urgency;
}

static void wake(struct sim *sim, unsigned int id)
{
	sim->threads[id].state = TB_PREEMPTED;
	tb_ready(id);
}

static void schedule(struct sim *sim, unsigned int cpu)
{
	unsigned int prev = sim->current[cpu];
	unsigned int best = sim->threads[prev].state == TB_PREEMPTED ? prev : 0;

	for (unsigned int id = 1; id <= sim->thread_count; id++)
		if (sim->threads[id].cpu == cpu && sim->threads[id].state == TB_PREEMPTED &&
		    sim->threads[id].urgency > sim->threads[best].urgency)
			best = id;
	if (best != prev)
		tb_switch(prev, priority_of(sim, prev), sim->threads[prev].state, best,
			  priority_of(sim, best));
	sim->current[cpu] = best;
}

static void unlock(struct sim *sim, uint32_t lock)
{
	tb_lock_release(lock);
	sim->owner[lock] = 0;
	for (unsigned int id = 1; id <= sim->thread_count; id++)
		if (sim->threads[id].state == TB_WAIT_LOCK && sim->threads[id].until == lock)
			wake(sim, id);
}

static void take_op(struct sim *sim, unsigned int id, uint32_t step)
{
	struct sim_thread *thread = &sim->threads[id];
	struct sim_op op = thread->ops[thread->next_op++];

	if (op.verb == SIM_REPEAT) {
		thread->next_op = 0;
	} else if (op.verb == SIM_WORK) {
		thread->work_left = op.value;
	} else if (op.verb == SIM_SLEEP) {
		thread->state = TB_WAIT_SLEEP;
		thread->until = step + op.value;
	} else if (op.verb == SIM_UNLOCK) {
		unlock(sim, op.value);
	} else if (sim->owner[op.value]) {
		tb_block(op.value, TB_WAIT_LOCK);
		thread->state = TB_WAIT_LOCK;
		thread->until = op.value;
		thread->next_op--;
	} else {
		sim->owner[op.value] = id;
		tb_lock_acquire(op.value);
	}
}

static void take_interrupts(struct sim *sim, unsigned int cpu, uint32_t step)
{
	bool in_burst = cpu == sim->burst_cpu && step >= sim->burst_step && sim->burst_count;

	if (sim->irq[cpu] && step == sim->irq_end[cpu]) {
		tb_irq_exit(sim->irq[cpu]);
		sim->irq[cpu] = 0;
	}
	if (sim->irq[cpu] || (!in_burst && step % TICK_STEPS != 7 * cpu))
		return;

	sim->burst_count -= in_burst;
	sim->irq[cpu] = in_burst ? SIM_BURST_IRQ : SIM_TICK_IRQ;
	sim->irq_end[cpu] = step + SIM_IRQ_STEPS;
	tb_irq_enter(sim->irq[cpu]);
	for (unsigned int id = 1; id <= sim->thread_count; id++)
		if (sim->threads[id].cpu == cpu && sim->threads[id].state == TB_WAIT_SLEEP &&
		    sim->threads[id].until <= step)
			wake(sim, id);
}

static void run_step(struct sim *sim, unsigned int cpu, uint32_t step)
{
	fake_at(cpu, SIM_START_NS + step * SIM_STEP_NS);
	take_interrupts(sim, cpu, step);
	if (sim->irq[cpu]) {
		sim->holder[cpu][step] = (uint8_t)(SIM_THREADS + sim->irq[cpu]);
		return;
	}

	for (schedule(sim, cpu); sim->current[cpu] && !sim->threads[sim->current[cpu]].work_left;
	     schedule(sim, cpu))
		take_op(sim, sim->current[cpu], step);
	sim->threads[sim->current[cpu]].work_left--;
	sim->holder[cpu][step] = (uint8_t)sim->current[cpu];
}

const char *sim_run(struct sim *sim)
{
	struct tb_config config = fake_config(SIM_CPUS, SLOTS);
	const char *path;

	config.flags = sim->low_is_urgent ? TB_CONFIG_LOW_IS_URGENT : 0;
	path = fake_start(config);

	/* A CPU's first switch is what shows who has it. */
	for (unsigned int cpu = 0; cpu < SIM_CPUS; cpu++) {
		fake_at(cpu, SIM_START_NS);
		tb_switch(0, 0, TB_PREEMPTED, 0, 0);
	}
	for (uint32_t step = 0; step < SIM_STEPS; step++)
		for (unsigned int cpu = 0; cpu < SIM_CPUS; cpu++)
			run_step(sim, cpu, step);
	return path;
}
