/*
 * Workloads for the minikernel that go wrong. Two threads deadlock, and two others then log a
 * million events. With STARVE, a hog keeps a watched thread off the CPU for good, with the tick
 * muted.
 */
#include <tbuf/baremetal.h>

#include "board.h"
#include "kernel.h"

#define IRQ_TICK 1
#define EVENTS 1000000
#define LIMIT_US 20000
#define HOG_TICKS 100
#define VICTIM_ID 2

static struct mutex spi, flash;
static struct queue requests, replies;
static uint32_t stuck_tick;

static uint32_t events(void)
{
	uint32_t first = 0;
	uint32_t end = 0;

	tb_range(0, &first, &end);
	return end;
}

static void lock_both(struct mutex *first, struct mutex *second)
{
	mutex_lock(first);
	thread_sleep(3);
	stuck_tick = board_ticks;
	mutex_lock(second);
}

static void logger(void)
{
	lock_both(&spi, &flash);
}

static void updater(void)
{
	lock_both(&flash, &spi);
}

static void client(void)
{
	thread_sleep(10);
	for (uint32_t start = events(); events() - start < EVENTS; queue_receive(&replies))
		queue_send(&requests, 1);
	kernel_stop();
}

static void server(void)
{
	for (;;)
		queue_send(&replies, queue_receive(&requests));
}

static void victim(void)
{
	for (;;)
		thread_sleep(2);
}

static void hog(void)
{
	thread_sleep(10);
	thread_work(HOG_TICKS);
	kernel_stop();
}

void workload_start(void)
{
	tb_name_object(&spi, "spi");
	tb_name_object(&flash, "flash");

	if (STARVE) {
		if (tb_mute_irq(IRQ_TICK) || tb_freeze_when_late(VICTIM_ID, LIMIT_US, 0))
			board_exit(1);
		thread_create("victim", 1, 0, victim);
		thread_create("hog", 2, 0, hog);
	} else {
		thread_create("logger", 3, 0, logger);
		thread_create("updater", 3, 0, updater);
		thread_create("client", 1, 0, client);
		thread_create("server", 2, 0, server);
	}
}

void workload_report(void)
{
	report_count("stuck_ticks", board_ticks - stuck_tick);
	report_count("events", events());
}
