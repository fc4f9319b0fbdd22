/* Sends the trace to a UART or an RTT channel, from a thread of the lowest priority. */
#include <tbuf/rtt.h>
#include <zephyr/init.h>

#include "port.h"

#define STACK_BYTES (256 * sizeof(void *) + 512)
#define POLL_MS 10
#define MOST_PARKING_US 10000u

static struct zephyr_stream {
	struct tb_streamer streamer;
	struct tb_stream_cursor cursors[TB_CPUS];
} stream;

static uint32_t ended;	/* by a fatal error, whose handler has taken the streamer */
static uint32_t active; /* the thread may be in a call of the streamer */

#ifdef CONFIG_TBUF_STREAM_RTT

#include <zephyr/linker/section_tags.h>

#define STREAM_FLAGS 0

static struct tb_rtt rtt __nocache;
static uint8_t rtt_ring[CONFIG_TBUF_RTT_BYTES] __nocache;

/* Where SEGGER's block is not ready yet, the sink tries again by itself. */
static bool open_line(void)
{
	(void)tb_rtt_start(&rtt, rtt_ring, sizeof(rtt_ring));
	return true;
}

static size_t write_line(const uint8_t *bytes, size_t size)
{
	return tb_rtt_sink(&rtt, bytes, size);
}

#else

#include <zephyr/drivers/uart.h>

#if DT_HAS_CHOSEN(tbuf_uart)
#define STREAM_FLAGS 0
static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(tbuf_uart));
#else
#define STREAM_FLAGS TB_STREAM_TEXT
static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(zephyr_console));
#endif

static bool open_line(void)
{
	return device_is_ready(uart);
}

static size_t write_line(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		uart_poll_out(uart, bytes[i]);
	return size;
}

#endif

static bool line_is_open;
static bool line_is_full;
static const struct k_thread *dumper;

static void park(void)
{
	tb_arch_store_release(&active, 0);
	for (;;)
		k_sleep(K_FOREVER);
}

static size_t sink(void *user, const uint8_t *bytes, size_t size)
{
	size_t taken;

	(void)user;
	if (tb_arch_load_acquire(&ended) && _current != dumper)
		park();
	taken = write_line(bytes, size);
	line_is_full = taken < size;
	return taken;
}

static int open_stream(void)
{
	tb_stream_start(&stream.streamer, stream.cursors, TB_CPUS, sink, NULL, STREAM_FLAGS);
	line_is_open = open_line();
	return 0;
}

SYS_INIT(open_stream, POST_KERNEL, 99);

static void send(void *unused1, void *unused2, void *unused3)
{
	(void)unused1;
	(void)unused2;
	(void)unused3;

	while (line_is_open) {
		bool more;

		/* A swap, so that `ended` is not loaded before it. */
		(void)tb_arch_cas(&active, 0u, 1u);
		if (tb_arch_load_acquire(&ended))
			park();
		more = tb_stream_poll(&stream.streamer) > 0;
		tb_arch_store_release(&active, 0);

		if (!more || line_is_full)
			k_msleep(more ? 1 : POLL_MS);
		else
			k_yield();
	}
}

K_THREAD_DEFINE(tbuf_stream, STACK_BYTES, send, NULL, NULL, NULL, K_LOWEST_APPLICATION_THREAD_PRIO,
		0, 0);

/*
 * The thread may be in mid-call, and runs on if the application survives the error. So it gets its
 * state back, and stops for good when it next has bytes to send. On another CPU it stops first.
 */
void tb_zephyr_stream_dump(void)
{
	static struct zephyr_stream interrupted;
	unsigned int key = arch_irq_lock();

	if (line_is_open && tb_arch_cas(&ended, 0u, 1u)) {
		dumper = _current;
		for (uint32_t us = 0; IS_ENABLED(CONFIG_SMP) && us < MOST_PARKING_US; us++)
			if (tb_arch_load_acquire(&active))
				k_busy_wait(1);

		interrupted = stream;
		(void)tb_stream_dump(&stream.streamer);
		stream = interrupted;
		dumper = NULL;
	}
	arch_irq_unlock(key);
}
