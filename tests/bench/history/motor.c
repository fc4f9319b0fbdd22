/*
 * The events of a motor controller under an RTOS, about 12,500 a second: a control loop of 5 ms, an
 * interrupt that feeds a parser, a logger, a timer task, a mutex, and some slow tasks. It reports
 * what the calls cost, and needs QEMU's -icount shift=7, where an instruction takes 128 ns.
 */
#include <tbuf/baremetal.h>

#include "board.h"
#include "shared/history.h"

#define MILLISECONDS 2000u
#define WARM_MILLISECONDS 200u /* by then the history has wrapped */
#define CYCLES_A_TICK 168000u
#define NS_PER_INSTRUCTION 128u
#define NS_PER_COUNT (1000000000u / BOARD_CLOCK_HZ)
#define TICK_IRQ 15
#define UART_IRQ 24
#define HOOK static __attribute__((noipa))

#ifdef WITHOUT_HISTORY
TB_DEFINE_BUFFER(tb_history_buffer, 16, 12, 192);
#endif

struct task {
	const char *name;
	uint8_t priority;
	char stack[500];
};

struct queue {
	uint32_t sent, received;
};

static struct task control = { "control", 5 }, timers = { "timers", 4 }, parser = { "parser", 3 },
		   storage = { "storage", 2 }, logger = { "logger", 1 }, health = { "health", 1 },
		   display = { "display", 1 };
static struct queue rxq, logq, timerq;
static char cfg;

volatile uint32_t motor_cycles;
volatile uint32_t motor_ticks;

static struct task *running;
static uint32_t seed;
static uint32_t events, counts, longest, fewest, fewest_at, stop_at;

static uint32_t random_below(uint32_t limit)
{
	seed = seed * 1664525u + 1013904223u;
	return (seed >> 8) % limit;
}

static const struct tb_history *history(void)
{
	const struct tb_header *header = tb_buffer();

	return (const void *)((const char *)header + header->string_offset + header->string_bytes);
}

/* From the oldest block's first slot to the ring's head. */
static uint32_t held(void)
{
	const struct tb_history *h = history();
	const char *blocks = (const char *)h + tb_history_blocks_offset(h);
	const struct tb_block_head *oldest =
		(const void *)(blocks + (h->newest + 1) % h->block_count * h->block_bytes);
	const struct tb_ring *ring =
		(const void *)((const char *)tb_buffer() + tb_buffer()->ring_offset);

	return ring->head.narrow[0] - oldest->first;
}

HOOK void note_call(uint32_t took)
{
	events++;
	counts += took;
	longest = took > longest ? took : longest;
	if (events == stop_at)
		board_halt();
	if ((tb_buffer()->flags & TB_HEADER_HISTORY) && motor_ticks > WARM_MILLISECONDS &&
	    held() < fewest) {
		fewest = held();
		fewest_at = events;
	}
}

/* Makes a tracing call about `cycles` after the last. */
#define AFTER(cycles, call)                                            \
	do {                                                           \
		uint32_t start_;                                       \
                                                                       \
		motor_cycles += (cycles) + random_below((cycles) / 8); \
		start_ = board_clock();                                \
		call;                                                  \
		note_call(board_clock() - start_);                     \
	} while (0)

HOOK void switch_to(struct task *next, uint32_t state, uint32_t cycles)
{
	AFTER(cycles, tb_switch(running, running ? running->priority : 0, state, next,
				next ? next->priority : 0));
	running = next;
}

HOOK void wake(struct task *task)
{
	AFTER(950, tb_ready(task));
}

HOOK void send(struct queue *queue)
{
	AFTER(750, tb_ipc_send(queue, queue->sent++ % 8));
}

HOOK void receive(struct queue *queue)
{
	AFTER(830, tb_ipc_receive(queue, queue->received++ % 8));
}

HOOK void wait_on(struct queue *queue, struct task *next)
{
	AFTER(6300, tb_block(queue, TB_WAIT_RECEIVE));
	switch_to(next, TB_WAIT_RECEIVE, 2000);
}

HOOK void use_settings(uint32_t cycles)
{
	AFTER(670, tb_lock_acquire(&cfg));
	AFTER(cycles, tb_lock_release(&cfg));
}

HOOK void enter(uint32_t irq, uint32_t at)
{
	if ((int32_t)(at - motor_cycles) > 0)
		motor_cycles = at;
	AFTER(80, tb_irq_enter(irq));
}

HOOK void leave(uint32_t irq)
{
	AFTER(760, tb_irq_exit(irq));
}

/* A byte comes in. Now and then it ends a message, which is logged. */
static void serve_uart(uint32_t at)
{
	struct task *interrupted = running;
	bool logs = random_below(20) == 0;

	enter(UART_IRQ, at);
	send(&rxq);
	wake(&parser);
	leave(UART_IRQ);
	switch_to(&parser, TB_PREEMPTED, 1070);
	receive(&rxq);
	if (logs) {
		use_settings(3000);
		send(&logq);
		wake(&logger);
	}
	wait_on(&rxq, logs ? &logger : interrupted);
	if (logs) {
		receive(&logq);
		wait_on(&logq, interrupted);
	}
}

static void run_millisecond(uint32_t ms)
{
	static struct task *const slow[] = { &storage, &health, &display };
	struct task *background = ms % 20 == 7 ? slow[ms / 20 % 3] : NULL;
	uint32_t start = ms * CYCLES_A_TICK;
	bool controls = ms % 5 == 0;
	bool times = ms % 50 == 0;

	enter(TICK_IRQ, start);
	motor_ticks++;
	if (times)
		wake(&timers);
	if (controls || background)
		wake(controls ? &control : background);
	leave(TICK_IRQ);

	if (controls) {
		switch_to(&control, TB_PREEMPTED, 1040);
		use_settings(9000);
		AFTER(60000, tb_value("speed", 1200 + random_below(200)));
		switch_to(times ? &timers : NULL, TB_WAIT_SLEEP, 1900);
	}
	if (times)
		wait_on(&timerq, NULL);
	if (background) {
		switch_to(background, TB_PREEMPTED, 1040);
		use_settings(20000);
	}

	for (uint32_t left = random_below(7) ? 1 : 2; left; left--)
		serve_uart(start + random_below(CYCLES_A_TICK * 3 / 4));
	if (background)
		switch_to(NULL, TB_WAIT_SLEEP, 9000);
}

static void run(void)
{
	static struct task *const tasks[] = { &control, &timers, &parser,  &storage,
					      &logger,	&health, &display, NULL };

	seed = events = counts = longest = motor_cycles = motor_ticks = 0;
	rxq.sent = rxq.received = logq.sent = logq.received = 0;
	fewest = UINT32_MAX;
	running = NULL;
	tb_start(&tb_history_buffer, 0);
	for (unsigned int i = 0; tasks[i]; i++)
		tb_thread_create(tasks[i], tasks[i]->name, tasks[i]->priority);
	tb_name_object(&rxq, "rxq");
	tb_name_object(&logq, "logq");
	tb_name_object(&cfg, "cfg");
	tb_name_irq(TICK_IRQ, "tick");
	tb_name_irq(UART_IRQ, "uart_rx");

	for (uint32_t ms = 0; ms < MILLISECONDS; ms++)
		run_millisecond(ms);
}

/* The board's own would link tb_freeze_fault(). */
void board_fault(uint32_t cause)
{
	board_exit((int)cause);
}

/* It runs again, and halts where the history held the least, so that a dump can show that. */
int main(void)
{
	run();
	board_report("events", events);
	board_report("instructions", counts / (NS_PER_INSTRUCTION / 8) * (NS_PER_COUNT / 8));
	board_report("longest", longest * NS_PER_COUNT / NS_PER_INSTRUCTION);
	if (tb_buffer()->flags & TB_HEADER_HISTORY) {
		board_report("bytes", history()->opened * history()->block_bytes);
		board_report("fewest", fewest);
		stop_at = fewest_at;
		run();
	}
	board_halt();
}
