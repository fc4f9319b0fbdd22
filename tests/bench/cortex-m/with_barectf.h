/*
 * The hooks filled by the tracer that barectf makes from barectf.yaml, reusing one packet. With
 * -DBARE a switch has its two threads, and neither priorities nor state.
 */
#include "barectf.h"

static uint8_t storage_region[4096];
static struct barectf_default_ctx context;

static uint32_t read_clock(void *data)
{
	(void)data;
	return board_clock();
}

static int is_full(void *data)
{
	(void)data;
	return 0;
}

static void open_packet(void *data)
{
	barectf_default_open_packet(data);
}

static void close_packet(void *data)
{
	barectf_default_close_packet(data);
}

static void start(void)
{
	const struct barectf_platform_callbacks callbacks = {
		.default_clock_get_value = read_clock,
		.is_backend_full = is_full,
		.open_packet = open_packet,
		.close_packet = close_packet,
	};

	barectf_init(&context, storage_region, sizeof(storage_region), callbacks, &context);
	open_packet(&context);
}

#define TRACE_START() start()
#ifdef BARE
#define TRACE_SWITCH(prev, next) \
	barectf_default_trace_bare_switch(&context, (uintptr_t)(prev), (uintptr_t)(next))
#else
#define WIDE(low, high) ((uint32_t)(low) | (uint64_t)(uint32_t)(high) << 32)
#define TRACE_SWITCH(prev, next)            \
	barectf_default_trace_switch(       \
		&context, WIDE(prev, next), \
		WIDE((prev)->priority | (uint32_t)(next)->priority << 16, (prev)->state))
#endif
#define TRACE_READY(task) barectf_default_trace_ready(&context, (uintptr_t)(task))
#define TRACE_IRQ_ENTER(irq) barectf_default_trace_irq_enter(&context, irq)
#define TRACE_IRQ_EXIT(irq) barectf_default_trace_irq_exit(&context, irq)
