/*
 * tbuf's hooks on the emulated boards. Firmware that wants others has a file of this name itself.
 */
#include "board.h"

#ifdef BOARD_TRACE_CLOCK
#define TB_CLOCK() BOARD_TRACE_CLOCK()
#endif
#if defined(BOARD_TRACE_CLOCK_HZ)
#define TB_CLOCK_HZ BOARD_TRACE_CLOCK_HZ
#elif !defined(BOARD_CLOCK_KNOWS_ITS_RATE)
#define TB_CLOCK_HZ BOARD_CLOCK_HZ
#endif
#define TB_KERNEL_CLOCK() board_ticks
#define TB_KERNEL_CLOCK_HZ BOARD_TICK_HZ
#define TB_CPUS BOARD_CPUS
#define TB_CPU() board_cpu()
#ifdef BOARD_TRACE_LOCK
#define TB_SPIN_TRYLOCK() board_try_lock(BOARD_TRACE_LOCK)
#define TB_SPIN_UNLOCK() board_unlock(BOARD_TRACE_LOCK)
#endif
#define TB_SECTION ".noinit"
