/*
 * jitter SEED MILLISECONDS [SLOWDOWN [SHAPE [BASE]]]: writes to standard output the trace of a
 * simulated kernel with random timing. The span "solve" of the thread "filter" takes SLOWDOWN
 * percent longer. SHAPE is how the work varies: even, by 30% either way; skewed, exponentially;
 * heavy, with a Pareto tail; or drifting, with a speed that wanders. Threads have addresses from
 * BASE up.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port/fake.h"

#define US 1000.0
#define UART 3
#define UART_SPACING_NS (700 * US)
#define SLOTS_A_MILLISECOND 20
#define TASKS 6

struct task {
	const char *name;
	double period_ns;
	double work_ns;
	bool sporadic;
	bool has_begun;
	uint64_t due_ns;
	uint64_t left_ns;
};

/* The most urgent first. The last runs about twice in a second. */
static struct task tasks[TASKS] = {
	{ "control", 1000 * US, 100 * US },	 { "filter", 2500 * US, 400 * US },
	{ "worker", 4000 * US, 200 * US, true }, { "worker", 6000 * US, 300 * US, true },
	{ "logger", 20000 * US, 1500 * US },	 { "rare", 450000 * US, 100 * US },
};
static struct task *const filter = &tasks[1];
static struct task *running;
static const char *shape = "even";
static uintptr_t base = 0x20000000;
static double slowdown = 1;
static uint64_t state, now_ns;

/* Between 0 and 1, and neither. */
static double uniform(void)
{
	state = state * 6364136223846793005u + 1442695040888963407u;
	return ((double)(state >> 11) + 0.5) / 0x1p53;
}

static uint64_t vary(double ns)
{
	static double speed;

	if (!strcmp(shape, "skewed"))
		return 1 + (uint64_t)(ns * (0.5 - 0.5 * log(uniform())));
	if (!strcmp(shape, "heavy"))
		return (uint64_t)(ns * 0.7 * pow(uniform(), -1 / 3.0));
	if (!strcmp(shape, "drifting"))
		speed = 0.99 * speed + 0.1 * (uniform() - 0.5);
	return (uint64_t)(ns * exp(speed) * (0.7 + 0.6 * uniform()));
}

static uintptr_t id_of(const struct task *task)
{
	return task ? base + 0x100 * (uintptr_t)(task - tasks) : 0;
}

static int priority_of(const struct task *task)
{
	return task ? TASKS - (int)(task - tasks) : 0;
}

static void pass(uint64_t ns)
{
	fake_at(0, now_ns += ns);
}

static void schedule(enum tb_thread_state state_left)
{
	struct task *next = NULL;

	for (struct task *task = tasks; !next && task < tasks + TASKS; task++)
		next = task->left_ns ? task : NULL;
	if (next == running)
		return;
	tb_switch(id_of(running), priority_of(running), state_left, id_of(next), priority_of(next));
	running = next;
	if (next == filter && !next->has_begun)
		tb_span_begin("solve");
	if (next)
		next->has_begun = true;
}

/* A release that finds the last job unfinished is dropped. */
static void release(struct task *task)
{
	task->due_ns += (uint64_t)(task->period_ns * (task->sporadic ? -log(uniform()) : 1));
	if (task->left_ns)
		return;
	tb_irq_enter(0);
	pass(vary(3 * US));
	tb_ready(id_of(task));
	pass(vary(2 * US));
	tb_irq_exit(0);
	task->left_ns = vary(task->work_ns * (task == filter ? slowdown : 1));
	task->has_begun = false;
}

static void step(uint64_t *uart_ns)
{
	uint64_t until_ns = *uart_ns;

	for (struct task *task = tasks; task < tasks + TASKS; task++)
		until_ns = task->due_ns < until_ns ? task->due_ns : until_ns;
	until_ns = until_ns > now_ns ? until_ns : now_ns;
	if (running && running->left_ns <= until_ns - now_ns) {
		pass(running->left_ns);
		running->left_ns = 0;
		if (running == filter)
			tb_span_end("solve");
		schedule(TB_WAIT_SLEEP);
		return;
	}

	if (running)
		running->left_ns -= until_ns - now_ns;
	pass(until_ns - now_ns);
	if (*uart_ns <= now_ns) {
		*uart_ns += (uint64_t)(UART_SPACING_NS * -log(uniform()));
		tb_irq_enter(UART);
		pass(vary(15 * US));
		tb_irq_exit(UART);
	}
	for (struct task *task = tasks; task < tasks + TASKS; task++)
		if (task->due_ns <= now_ns)
			release(task);
	schedule(TB_PREEMPTED);
}

int main(int argc, char **argv)
{
	uint64_t milliseconds = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
	const struct tb_header *header;
	uint64_t uart_ns = 0;
	uint32_t slots = 64;

	if (!milliseconds)
		return 2;
	state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15u;
	slowdown += argc > 3 ? strtod(argv[3], NULL) / 100 : 0;
	shape = argc > 4 ? argv[4] : shape;
	base = argc > 5 ? strtoul(argv[5], NULL, 0) : base;
	while (slots < milliseconds * SLOTS_A_MILLISECOND)
		slots *= 2;

	fake_start(fake_config(1, slots));
	tb_name_irq(0, "timer");
	tb_name_irq(UART, "uart");
	for (struct task *task = tasks; task < tasks + TASKS; task++) {
		tb_thread_create(id_of(task), task->name, priority_of(task));
		task->due_ns = (uint64_t)(uniform() * fmin(task->period_ns, 50000 * US));
	}
	while (now_ns < milliseconds * 1000000)
		step(&uart_ns);

	header = tb_buffer();
	return !fwrite(header, header->ring_offset + TB_RING_BYTES(slots), 1, stdout);
}
