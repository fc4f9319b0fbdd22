/* A seeded scheduler that writes through the real runtime, and keeps the truth beside it. */
#include "simulation.h"

#include <stdio.h>
#include <stdlib.h>

#include "port/fake.h"
#include "unit.h"

#define THREADS 8
#define STEPS 3000
#define NONE SIZE_MAX

enum status {
	WAITING,
	READY,
	RUNNING,
	GONE
};

struct thread {
	enum status status;
	uint32_t serial;
	size_t left;
	size_t wake;
	size_t woken_in;
	uint64_t readier_id;
};

struct machine {
	struct simulation *sim;
	uint64_t seed;
	uint64_t now;
	unsigned int cpu;
	uint32_t thaws;
	uint32_t thaws_seen[SIM_CPUS];
	struct thread threads[THREADS + 1]; /* by id; 0 is idle */
	uintptr_t running[SIM_CPUS];
	size_t last_switch[SIM_CPUS]; /* in sim->switches */
};

static uint64_t pick(struct machine *m, uint64_t limit)
{
	return random_below(&m->seed, limit);
}

/* Lets time pass, for an event that follows at once. Returns its index. */
static size_t begin(struct machine *m)
{
	struct sim_event *event = array_push(&m->sim->events);

	if (!event)
		abort();
	m->now += 1 + pick(m, 1u << pick(m, 18));
	fake_at(m->cpu, m->now);
	*event = (struct sim_event){ .time_ns = m->now,
				     .cpu = m->cpu,
				     .first = fake_ring(m->cpu)->head.wide,
				     .thaws = m->thaws };
	return m->sim->events.count - 1;
}

static void end(struct machine *m)
{
	struct sim_event *event = &m->sim->events.items[m->sim->events.count - 1];

	event->end = fake_ring(m->cpu)->head.wide;
	event->resumes = event->end > event->first && m->thaws_seen[m->cpu] != m->thaws;
	if (event->resumes)
		m->thaws_seen[m->cpu] = m->thaws;
}

static void create(struct machine *m, uintptr_t id)
{
	char name[16];

	m->threads[id] = (struct thread){ WAITING, ++m->sim->serials, NONE, NONE, NONE, 0 };
	snprintf(name, sizeof(name), "t%u", m->sim->serials);
	begin(m);
	tb_thread_create(id, name, 1);
	end(m);
}

static void wake(struct machine *m)
{
	uintptr_t id = 1 + pick(m, THREADS);
	struct thread *thread = &m->threads[id];

	if (thread->status == GONE)
		create(m, id);
	if (thread->status == READY ||
	    (thread->status == RUNNING && (thread->wake != NONE || pick(m, 3))))
		return;

	thread->wake = begin(m);
	tb_ready(id);
	end(m);
	thread->readier_id = m->running[m->cpu];
	if (thread->status == WAITING)
		thread->status = READY;
	for (unsigned int cpu = 0; cpu < SIM_CPUS; cpu++)
		if (m->running[cpu] == id)
			thread->woken_in = m->sim->switches.items[m->last_switch[cpu]].event;
}

static void interrupt(struct machine *m)
{
	struct sim_interrupt *row = array_push(&m->sim->interrupts);
	uint64_t entered_ns;

	if (!row)
		abort();
	row->entered = begin(m);
	row->irq = (uint32_t)(m->now % SIM_IRQS);
	entered_ns = m->now;
	tb_irq_enter(row->irq);
	end(m);
	wake(m);
	row->exited = begin(m);
	tb_irq_exit(row->irq);
	end(m);
	if (m->last_switch[m->cpu] != NONE)
		m->sim->switches.items[m->last_switch[m->cpu]].irq_ns += m->now - entered_ns;
}

static void leave(struct thread *thread, uint32_t state, size_t event)
{
	bool woken = thread->wake != NONE && state >= TB_WAIT;

	thread->left = event;
	thread->status = state == TB_EXITED ? GONE : state < TB_WAIT || woken ? READY : WAITING;
	if (!woken)
		thread->wake = thread->woken_in = NONE;
}

static void reschedule(struct machine *m)
{
	static const uint32_t states[] = { TB_PREEMPTED,  TB_PREEMPTED, TB_YIELDED,
					   TB_WAIT_SLEEP, TB_WAIT_LOCK, TB_WAIT_LOCK };
	uintptr_t prev = m->running[m->cpu];
	uintptr_t next = pick(m, THREADS + 1);
	uint32_t state = !prev ? TB_PREEMPTED : pick(m, 40) ? states[pick(m, 6)] : TB_EXITED;
	struct sim_switch *row;
	struct thread *thread;

	for (int tries = 0; tries < 4 && m->threads[next].status != READY; tries++)
		next = pick(m, THREADS + 1);
	next = m->threads[next].status == READY ? next : 0;
	row = prev != next ? array_push(&m->sim->switches) : NULL;
	if (!row)
		return;

	thread = &m->threads[next];
	*row = (struct sim_switch){ .event = begin(m),
				    .prev = m->threads[prev].serial,
				    .prev_state = state,
				    .next = thread->serial,
				    .left = thread->left,
				    .wake = thread->wake,
				    .woken_in = thread->woken_in,
				    .readier_id = thread->readier_id,
				    .ended = NONE };
	tb_switch(prev, 1, state, next, 1);
	end(m);

	if (m->last_switch[m->cpu] != NONE)
		m->sim->switches.items[m->last_switch[m->cpu]].ended = row->event;
	m->last_switch[m->cpu] = m->sim->switches.count - 1;
	m->running[m->cpu] = next;
	if (prev)
		leave(&m->threads[prev], state, row->event);
	thread->status = RUNNING;
	thread->wake = thread->woken_in = NONE;
}

/* Tears some slots, and works out what is left in the rings. */
static void damage(struct machine *m, bool lossy)
{
	for (size_t i = 0; i < m->sim->events.count; i++) {
		struct sim_event *event = &m->sim->events.items[i];
		uint64_t head = fake_ring(event->cpu)->head.wide;

		event->survives =
			event->end > event->first && head - event->first <= tb_buffer()->slots;
		/* Also the rest of a call whose start was overwritten: the truth goes by whole
		 * calls. */
		if (head - event->end < tb_buffer()->slots && event->end > event->first &&
		    (!event->survives || (lossy && !event->resumes && !pick(m, 300)))) {
			fake_slot(event->cpu, (uint32_t)event->end - 1)->ip ^= 1;
			event->survives = false;
		}
	}
}

static int64_t read_counter(uintptr_t argument)
{
	return (uint32_t)(fake.tsc * argument + 0xfff00000u);
}

void simulate(struct simulation *sim, uint64_t seed, bool lossy)
{
	static const struct tb_counter counter = { "work", read_counter, NULL, SIM_COUNTS_PER_NS };
	struct tb_config config = fake_config(SIM_CPUS, lossy ? 1024 : 8192);
	struct machine m = { .sim = sim, .seed = seed, .last_switch = { NONE, NONE, NONE } };
	int frozen_for = 0;

	config.names = 512;
	*sim = (struct simulation){ .path = fake_start(config) };
	m.threads[0] = (struct thread){ RUNNING, 0, NONE, NONE, NONE, 0 };
	begin(&m);
	tb_set_counter(0, &counter);
	end(&m);
	for (uintptr_t id = 1; id <= THREADS; id++)
		create(&m, id);

	for (int step = 0; step < STEPS; step++) {
		/* CPU 0 is the busiest, so that the rings cover different times. */
		m.cpu = (unsigned int)(pick(&m, SIM_CPUS + 1) % SIM_CPUS);
		if (frozen_for && !--frozen_for) {
			tb_thaw();
			m.thaws++;
		} else if (!frozen_for && lossy && !pick(&m, 700)) {
			begin(&m);
			tb_freeze(0);
			end(&m);
			frozen_for = 30;
		}

		if (pick(&m, 2))
			reschedule(&m);
		else if (pick(&m, 3))
			wake(&m);
		else
			interrupt(&m);
	}
	damage(&m, lossy);
}

void simulation_free(struct simulation *sim)
{
	free(sim->events.items);
	free(sim->switches.items);
	free(sim->interrupts.items);
}

static bool is_lost(const struct sim_event *event)
{
	return !event->survives && event->end > event->first;
}

/* A loss lasts from its CPU's last entry before it to the first after it. */
static bool loss_between(const struct simulation *sim, uint32_t cpu, size_t from, size_t until)
{
	const struct sim_event *events = sim->events.items;

	while (from > 0 && !(events[from].cpu == cpu && events[from].survives))
		from--;
	while (until + 1 < sim->events.count &&
	       !(events[until].cpu == cpu && events[until].survives))
		until++;
	for (size_t i = from; i <= until; i++)
		if (events[i].cpu == cpu && is_lost(&events[i]))
			return true;
	return false;
}

/* A thaw is seen at the first entry that is left of those that note it. */
static bool thaw_between(const struct simulation *sim, size_t from, size_t until)
{
	uint32_t seen = 0;

	for (size_t i = 0; i <= until; i++) {
		const struct sim_event *event = &sim->events.items[i];

		if (event->resumes && event->survives && event->thaws != seen) {
			seen = event->thaws;
			if (i > from)
				return true;
		}
	}
	return false;
}

bool sim_gap_between(const struct simulation *sim, uint32_t cpu, size_t from, size_t until)
{
	if (from == NONE || until == NONE || !sim->events.items[from].survives ||
	    !sim->events.items[until].survives || thaw_between(sim, from, until))
		return true;
	for (uint32_t other = 0; other < SIM_CPUS; other++)
		if ((cpu == TB_ALL_CPUS || cpu == other) && loss_between(sim, other, from, until))
			return true;
	return false;
}
