/* What the Zephyr hooks remember about each CPU, from one hook to the next. */
#ifndef TB_ZEPHYR_PORT_H
#define TB_ZEPHYR_PORT_H

#include <zephyr/kernel.h>

#include "../rtos/rtos.h"

/* A CPU uses its own with interrupts masked, or in a handler. Others read only `leaving`. */
struct tb_zephyr_cpu {
	const struct k_thread *thread; /* the one running or being switched out, idle included */
	uintptr_t leaving;	       /* its id, from the first switch hook until the second */
	const void *freeing;	       /* the block that k_free() is passing to k_heap_free() */
	uintptr_t freeing_ip;
	uintptr_t waker_ip; /* the call that the next ready hook is part of, or 0 */
	uint16_t irq;	    /* the one entered last */
	int8_t priority;
	uint8_t state;	/* as it leaves */
	uint8_t reason; /* of its wait, or 0 if no hook has given one */
	bool exited;	/* so `thread` may be another's memory by now */
	bool yields;
	bool took_message; /* a k_msgq_get() has found one, and holds the queue's lock */
	bool sleeps;
};

extern struct tb_zephyr_cpu tb_zephyr_cpus[TB_CPUS];

TB_INLINE struct tb_zephyr_cpu *tb_zephyr_here(void)
{
	return &tb_zephyr_cpus[tb_rtos_cpu_number()];
}

/* Once the buffer has been started. */
void tb_zephyr_start_clock(void);

/* Ends the span of a low-power sleep, if this CPU is in one. */
void tb_zephyr_wake(void);

/* After a fatal error: sends the whole buffer, and ends the stream. */
void tb_zephyr_stream_dump(void);

#endif
