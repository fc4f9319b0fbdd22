/*
 * Finds "tbuf_config.h", and fills in what an RTOS port knows by itself. <tbuf/baremetal.h>
 * includes this file.
 *
 * With FreeRTOS or ThreadX on the include path, or with TB_RTOS defined, that file is optional:
 * without it the history has 8192 bytes. With a history, the kernel's tick is the kernel clock,
 * unless TB_KERNEL_CLOCK() or TB_LONGEST_SILENCE_MS is defined. Two more macros may go there:
 *
 *   TB_RTOS_IRQ()    the interrupt being handled, or 0 in a thread; else the exception number on
 *                    Cortex-M, and one number for all interrupts elsewhere
 *   TB_RTOS_STACKS   how many threads' stacks are watched; else as many as the history has names,
 *                    or 16 with no history
 */
#ifndef TBUF_RTOS_CONFIG_H
#define TBUF_RTOS_CONFIG_H

#include "history.h"

#if !defined(TB_RTOS) && (__has_include("FreeRTOS.h") || __has_include("freertos/FreeRTOS.h") || \
								       __has_include("tx_api.h"))
#define TB_RTOS 1
#endif

#if !defined(TB_RTOS) || __has_include("tbuf_config.h")
#include "tbuf_config.h"
#elif !defined(TB_HISTORY_BYTES)
#define TB_HISTORY_BYTES 8192
#endif

#if defined(TB_RTOS) && defined(TB_HISTORY_BYTES) && !defined(TB_KERNEL_CLOCK) && \
	!defined(TB_LONGEST_SILENCE_MS)
#define TB_RTOS_CLOCKS_ 1
#define TB_KERNEL_CLOCK() tb_rtos_ticks
#ifndef TB_KERNEL_CLOCK_HZ
#define TB_KERNEL_CLOCK_HZ tb_rtos_tick_hz_()
#endif
#if !defined(TB_CLOCK) && !defined(TB_CLOCK_HZ)
#define TB_RTOS_CLOCK_RATE_ 1
#define TB_CLOCK_HZ tb_rtos_cpu_hz_()
#endif
#endif

/* The ports name the tick, the heap and the timer task themselves. */
#if defined(TB_RTOS) && defined(TB_HISTORY_BYTES) && !defined(TB_HISTORY_NAMES)
#define TB_HISTORY_NAMES (TB_PLAN_NAMES_(TB_HISTORY_BYTES) + ((TB_HISTORY_BYTES) >= 8192) * 4)
#endif

#ifndef TB_RTOS_STACKS
#ifdef TB_HISTORY_BYTES
#define TB_RTOS_STACKS TB_HISTORY_NAMES
#else
#define TB_RTOS_STACKS 16
#endif
#endif

#ifdef TB_RTOS
#undef TB_PLAN_LEVEL_BYTES_
#define TB_PLAN_LEVEL_BYTES_ (((TB_RTOS_STACKS) + 17) * 3 * sizeof(void *))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Internal: the RTOS port defines these where TB_RTOS_CLOCKS_ is. A rate of 0 is unknown. */
extern volatile uint32_t tb_rtos_ticks;
uint32_t tb_rtos_tick_hz_(void);
uint32_t tb_rtos_cpu_hz_(void);

#ifdef __cplusplus
}
#endif

#endif
