/* The simulated kernel's operations. */
#include "simulation.h"

#include <stdio.h>
#include <stdlib.h>

#include "port/fake.h"

#define NAME_BYTES 16

static struct sim_task *running(struct simulation *sim)
{
	return &sim->tasks[sim->cpus[sim->cpu].running_id];
}

static size_t this_event(const struct simulation *sim)
{
	return sim->events.count - 1;
}

static void begin_event(struct simulation *sim, enum tb_event_type type, uint32_t key)
{
	struct sim_event *event = array_push(&sim->events);

	if (!event)
		abort();
	fake_at(sim->cpu, sim->now_ns);
	*event = (struct sim_event){ .time_ns = sim->now_ns,
				     .cpu = sim->cpu,
				     .type = type,
				     .context_id = sim->cpus[sim->cpu].running_id,
				     .key = key,
				     .first_slot = fake_ring(sim->cpu)->head.wide };
}

static struct sim_holder holder_of(const struct simulation *sim, const struct sim_processor *cpu)
{
	struct sim_holder holder = { .thread = sim->tasks[cpu->running_id].serial,
				     .irq_depth = cpu->irqs.depth };

	if (cpu->irqs.depth) {
		holder.outer_irq = cpu->irqs.open[0];
		holder.inner_irq = cpu->irqs.open[cpu->irqs.depth - 1];
		holder.irq = sim->intervals.items[holder.inner_irq].key;
	}
	return holder;
}

static void end_event(struct simulation *sim)
{
	struct sim_event *event = &sim->events.items[this_event(sim)];

	event->end_slot = fake_ring(sim->cpu)->head.wide;
	event->resumes = event->end_slot > event->first_slot && sim->cpus[sim->cpu].thawed;
	if (event->resumes)
		sim->cpus[sim->cpu].thawed = false;
	for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++)
		event->holders[cpu] = holder_of(sim, &sim->cpus[cpu]);
}

static size_t open_interval(struct simulation *sim, enum sim_kind kind, const struct sim_task *task,
			    uint32_t key)
{
	struct sim_interval *interval = array_push(&sim->intervals);

	if (!interval)
		abort();
	*interval = (struct sim_interval){ .kind = kind,
					   .key = key,
					   .thread = task->serial,
					   .cpu = sim->cpu,
					   .begin = this_event(sim),
					   .end = SIM_NONE,
					   .previous = SIM_NONE,
					   .next = SIM_NONE,
					   .wake = SIM_NONE,
					   .block = SIM_NONE };
	return sim->intervals.count - 1;
}

static void close_interval(struct simulation *sim, size_t *index)
{
	if (*index != SIM_NONE)
		sim->intervals.items[*index].end = this_event(sim);
	*index = SIM_NONE;
}

static void push(struct simulation *sim, struct sim_stack *stack, enum sim_kind kind, uint32_t key)
{
	if (stack->depth == SIM_NESTING)
		abort();
	stack->open[stack->depth++] = open_interval(sim, kind, running(sim), key);
}

static struct sim_interval *pop(struct simulation *sim, struct sim_stack *stack)
{
	struct sim_interval *interval = &sim->intervals.items[stack->open[--stack->depth]];

	interval->end = this_event(sim);
	return interval;
}

static struct sim_interval *enter_state(struct simulation *sim, struct sim_task *task,
					enum sim_kind kind, uint32_t key)
{
	size_t previous = task->state;

	close_interval(sim, &task->state);
	task->state = open_interval(sim, kind, task, key);
	sim->intervals.items[task->state].previous = previous;
	if (previous != SIM_NONE)
		sim->intervals.items[previous].next = task->state;
	return &sim->intervals.items[task->state];
}

static const char *name_of(char name[NAME_BYTES], char letter, uint32_t number)
{
	snprintf(name, NAME_BYTES, "%c%u", letter, number);
	return name;
}

static int64_t read_counter(uintptr_t counts_per_ns)
{
	return (uint32_t)(fake.tsc * counts_per_ns + 0xfff00000u);
}

void sim_boot(struct simulation *sim, uint32_t cpus, uint32_t slots, uint32_t config_flags)
{
	*sim = (struct simulation){ .config = fake_config(cpus, slots), .cpu_count = cpus };
	sim->config.names = 512;
	sim->config.flags = config_flags;
	for (uint32_t cpu = 0; cpu < SIM_CPUS; cpu++)
		sim->cpus[cpu].run = SIM_NONE;
	for (uint32_t lock = 0; lock < SIM_OBJECTS; lock++)
		sim->holds[lock] = SIM_NONE;

	fake_start(sim->config);
	tb_detach();
}

void sim_start_tracing(struct simulation *sim)
{
	static const struct tb_counter counter = { "work", read_counter, NULL, SIM_COUNTS_PER_NS };
	char name[NAME_BYTES];

	sim->path = fake_start(sim->config);
	sim->tracing_began = sim->events.count;
	for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++) {
		fake.context[cpu] = sim->cpus[cpu].running_id;
		fake.irq_depth[cpu] = sim->cpus[cpu].irqs.depth;
	}

	begin_event(sim, TB_EV_COUNTER, 0);
	tb_set_counter(0, &counter);
	end_event(sim);
	for (uint32_t object = 1; object < SIM_OBJECTS; object++)
		tb_name_object(object, name_of(name, SIM_OBJECT_LETTER, object));
	for (uint32_t function = 1; function <= SIM_FUNCTIONS; function++)
		tb_name_function(function, name_of(name, SIM_FUNCTION_LETTER, function));
}

void sim_free(struct simulation *sim)
{
	free(sim->events.items);
	free(sim->intervals.items);
	*sim = (struct simulation){ 0 };
}

enum sim_kind sim_state(const struct simulation *sim, uint32_t id)
{
	size_t state = sim->tasks[id].state;

	return state == SIM_NONE ? SIM_WAIT : sim->intervals.items[state].kind;
}

uint32_t sim_wanted_lock(const struct simulation *sim, uint32_t id)
{
	const struct sim_task *task = &sim->tasks[id];
	const struct sim_interval *state;

	if (!task->serial || task->state == SIM_NONE)
		return 0;
	if (task->block != SIM_NONE)
		return task->block_reason == TB_WAIT_LOCK ? sim->events.items[task->block].key : 0;
	state = &sim->intervals.items[task->state];
	return state->kind == SIM_WAIT && state->key == TB_WAIT_LOCK ? state->object : 0;
}

void sim_create(struct simulation *sim, uint32_t id, int priority)
{
	char name[NAME_BYTES];

	sim->tasks[id] = (struct sim_task){ .serial = ++sim->serials,
					    .priority = priority,
					    .state = SIM_NONE,
					    .early_wake = SIM_NONE,
					    .block = SIM_NONE,
					    .job = SIM_NONE };
	begin_event(sim, TB_EV_THREAD_CREATE, 0);
	tb_thread_create(id, name_of(name, SIM_THREAD_LETTER, sim->serials), priority);
	end_event(sim);
}

void sim_name(struct simulation *sim, uint32_t id)
{
	char name[NAME_BYTES];

	begin_event(sim, TB_EV_THREAD_NAME, 0);
	tb_thread_name(id, name_of(name, SIM_THREAD_LETTER, sim->tasks[id].serial));
	end_event(sim);
}

static void make_ready(struct simulation *sim, struct sim_task *task, size_t wake)
{
	bool waited_for_lock =
		task->state != SIM_NONE && sim->intervals.items[task->state].key == TB_WAIT_LOCK;

	enter_state(sim, task, SIM_READY, 0)->wake = wake;
	if (!waited_for_lock)
		task->job = open_interval(sim, SIM_JOB, task, 0);
}

void sim_wake(struct simulation *sim, uint32_t id)
{
	begin_event(sim, TB_EV_READY, sim->tasks[id].serial);
	sim->events.items[this_event(sim)].woken = sim->tasks[id].serial;
	tb_ready(id);
	if (sim_state(sim, id) == SIM_RUN)
		sim->tasks[id].early_wake = this_event(sim);
	else if (sim_state(sim, id) == SIM_WAIT)
		make_ready(sim, &sim->tasks[id], this_event(sim));
	end_event(sim);
}

static void exit_task(struct simulation *sim, struct sim_task *task)
{
	while (task->spans.depth)
		pop(sim, &task->spans)->thread_exited = true;
	while (task->calls.depth)
		pop(sim, &task->calls)->thread_exited = true;
	close_interval(sim, &task->job);
	close_interval(sim, &task->state);
	task->serial = 0;
}

static void begin_wait(struct simulation *sim, struct sim_task *task, uint32_t reason)
{
	struct sim_interval *wait = enter_state(sim, task, SIM_WAIT, reason);

	wait->block = task->block;
	wait->object = task->block == SIM_NONE ? 0 : sim->events.items[task->block].key;
	task->block = SIM_NONE;
	if (reason != TB_WAIT_LOCK)
		close_interval(sim, &task->job);
	if (task->early_wake != SIM_NONE)
		make_ready(sim, task, task->early_wake);
}

static void leave(struct simulation *sim, struct sim_task *task, uint32_t state)
{
	if (state == TB_EXITED)
		exit_task(sim, task);
	else if (state >= TB_WAIT)
		begin_wait(sim, task, state);
	else
		enter_state(sim, task, SIM_READY, 0);
	task->early_wake = SIM_NONE;
}

static void note_switch(struct simulation *sim, uint32_t state, uint32_t next_id)
{
	struct sim_processor *cpu = &sim->cpus[sim->cpu];
	struct sim_task *next = &sim->tasks[next_id];

	close_interval(sim, &cpu->run);
	if (cpu->running_id)
		leave(sim, running(sim), state);

	if (next_id)
		enter_state(sim, next, SIM_RUN, 0);
	cpu->run = next_id ? next->state : open_interval(sim, SIM_RUN, next, 0);
	cpu->running_id = next_id;
}

void sim_switch(struct simulation *sim, uint32_t state, uint32_t next_id)
{
	begin_event(sim, TB_EV_SWITCH, state);
	tb_switch(sim->cpus[sim->cpu].running_id, running(sim)->priority, state, next_id,
		  sim->tasks[next_id].priority);
	note_switch(sim, state, next_id);
	end_event(sim);
}

void sim_handoff(struct simulation *sim, uint32_t state, uint32_t next_id)
{
	struct sim_task *next = &sim->tasks[next_id];

	begin_event(sim, TB_EV_SWITCH, state);
	sim->events.items[this_event(sim)].woken = next->serial;
	tb_handoff(sim->cpus[sim->cpu].running_id, running(sim)->priority, state, next_id,
		   next->priority);
	make_ready(sim, next, this_event(sim));
	note_switch(sim, state, next_id);
	end_event(sim);
}

void sim_irq_enter(struct simulation *sim, uint32_t irq)
{
	begin_event(sim, TB_EV_IRQ_ENTER, irq);
	tb_irq_enter(irq);
	push(sim, &sim->cpus[sim->cpu].irqs, SIM_IRQ, irq);
	end_event(sim);
}

void sim_irq_exit(struct simulation *sim)
{
	uint32_t irq;

	begin_event(sim, TB_EV_IRQ_EXIT, 0);
	irq = pop(sim, &sim->cpus[sim->cpu].irqs)->key;
	tb_irq_exit(irq);
	end_event(sim);
}

void sim_block(struct simulation *sim, uint32_t object, uint32_t reason)
{
	begin_event(sim, TB_EV_BLOCK, object);
	tb_block(object, reason);
	sim->events.items[this_event(sim)].amount = reason;
	running(sim)->block = this_event(sim);
	running(sim)->block_reason = reason;
	end_event(sim);
}

void sim_acquire(struct simulation *sim, uint32_t lock)
{
	begin_event(sim, TB_EV_LOCK_ACQUIRE, lock);
	tb_lock_acquire(lock);
	sim->holds[lock] = open_interval(sim, SIM_HOLD, running(sim), lock);
	sim->owner_id[lock] = sim->cpus[sim->cpu].running_id;
	if (sim_wanted_lock(sim, sim->owner_id[lock]) == lock)
		running(sim)->block = SIM_NONE;
	end_event(sim);
}

void sim_release(struct simulation *sim, uint32_t lock)
{
	begin_event(sim, TB_EV_LOCK_RELEASE, lock);
	tb_lock_release(lock);
	close_interval(sim, &sim->holds[lock]);
	sim->owner_id[lock] = 0;
	end_event(sim);
}

void sim_span_begin(struct simulation *sim)
{
	struct sim_stack *spans = &running(sim)->spans;

	begin_event(sim, TB_EV_SPAN_BEGIN, 0);
	if (spans->depth)
		tb_span_begin("s2");
	else
		tb_span_begin("s1");
	push(sim, spans, SIM_SPAN, spans->depth ? 2 : 1);
	end_event(sim);
}

void sim_span_end(struct simulation *sim)
{
	begin_event(sim, TB_EV_SPAN_END, 0);
	if (pop(sim, &running(sim)->spans)->key == 2)
		tb_span_end("s2");
	else
		tb_span_end("s1");
	end_event(sim);
}

void sim_call(struct simulation *sim, uint32_t function)
{
	begin_event(sim, TB_EV_FUNCTION_ENTER, function);
	tb_function_enter(function);
	push(sim, &running(sim)->calls, SIM_CALL, function);
	end_event(sim);
}

void sim_return(struct simulation *sim)
{
	uint32_t function;

	begin_event(sim, TB_EV_FUNCTION_EXIT, 0);
	function = pop(sim, &running(sim)->calls)->key;
	tb_function_exit(function);
	end_event(sim);
}

void sim_freeze(struct simulation *sim)
{
	begin_event(sim, TB_EV_FREEZE, 0);
	tb_freeze(0);
	end_event(sim);
}

void sim_thaw(struct simulation *sim)
{
	tb_thaw();
	for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++)
		sim->cpus[cpu].thawed = true;
}

static void set_level(struct simulation *sim, uint64_t amount, uint64_t level)
{
	sim->events.items[this_event(sim)].amount = amount;
	sim->events.items[this_event(sim)].level = level;
}

void sim_send(struct simulation *sim, uint32_t id)
{
	struct sim_queue *queue = &sim->queues[id];
	bool is_full = queue->sent - queue->received == SIM_QUEUE_CAPACITY;
	uint32_t slot = queue->sent % SIM_QUEUE_CAPACITY;

	begin_event(sim, is_full ? TB_EV_QUEUE_REFUSED : TB_EV_IPC_SEND, id);
	if (is_full) {
		tb_queue_refused(id);
	} else {
		tb_ipc_send(id, id == SIM_NUMBERED_QUEUE ? slot + 1 : 0);
		queue->messages[slot] = open_interval(sim, SIM_MESSAGE, running(sim), id);
		queue->sent++;
	}
	set_level(sim, 0, queue->sent - queue->received);
	end_event(sim);
}

void sim_receive(struct simulation *sim, uint32_t id)
{
	struct sim_queue *queue = &sim->queues[id];
	uint32_t slot = queue->received++ % SIM_QUEUE_CAPACITY;

	begin_event(sim, TB_EV_IPC_RECEIVE, id);
	tb_ipc_receive(id, id == SIM_NUMBERED_QUEUE ? slot + 1 : 0);
	close_interval(sim, &queue->messages[slot]);
	set_level(sim, 0, queue->sent - queue->received);
	end_event(sim);
}

void sim_report_depth(struct simulation *sim, uint32_t id)
{
	uint32_t depth = sim->queues[id].sent - sim->queues[id].received;

	begin_event(sim, TB_EV_QUEUE_DEPTH, id);
	tb_queue_depth(id, depth, SIM_QUEUE_CAPACITY);
	set_level(sim, 0, depth);
	end_event(sim);
}

void sim_alloc(struct simulation *sim, uint32_t address, uint32_t bytes)
{
	uint32_t site = 1 + address % SIM_SITES;

	begin_event(sim, TB_EV_ALLOC, address);
	tb_alloc_at(site, SIM_HEAP, address, bytes);
	if (address) {
		sim->blocks[address] =
			(struct sim_block){ open_interval(sim, SIM_BLOCK, running(sim), site),
					    bytes };
		sim->heap_bytes += bytes;
	}
	set_level(sim, bytes, sim->heap_bytes);
	end_event(sim);
}

void sim_free_block(struct simulation *sim, uint32_t address)
{
	begin_event(sim, TB_EV_FREE, address);
	tb_free(SIM_HEAP, address);
	close_interval(sim, &sim->blocks[address].interval);
	sim->heap_bytes -= sim->blocks[address].bytes;
	sim->blocks[address].bytes = 0;
	set_level(sim, 0, sim->heap_bytes);
	end_event(sim);
}

void sim_report_heap(struct simulation *sim)
{
	begin_event(sim, TB_EV_HEAP_USAGE, 0);
	tb_heap_usage(SIM_HEAP, sim->heap_bytes, 0);
	set_level(sim, 0, sim->heap_bytes);
	end_event(sim);
}

void sim_report_stack(struct simulation *sim, uint32_t free_bytes)
{
	begin_event(sim, TB_EV_STACK_FREE, running(sim)->serial);
	tb_stack_free(sim->cpus[sim->cpu].running_id, free_bytes, 0);
	set_level(sim, 0, free_bytes);
	end_event(sim);
}

void sim_value(struct simulation *sim, uint32_t value)
{
	begin_event(sim, TB_EV_VALUE, 0);
	tb_value("v1", value);
	set_level(sim, 0, value);
	end_event(sim);
}
