/*
 * The bare-metal port: a buffer in static memory, for a kernel with no libc and no heap.
 *
 * Your own "tbuf_config.h" chooses the hooks at compile time. Each hook is called from every
 * context that traces. Each macro is optional, but a clock of under 56 bits, such as a Cortex-M's,
 * needs TB_KERNEL_CLOCK() or TB_LONGEST_SILENCE_MS: else a wrap could hide a delay.
 *
 *   TB_HISTORY_BYTES       all of tbuf's RAM, for tb_history_buffer; see "history.h"
 *   TB_CLOCK()             the fine clock, counting up; else the architecture's cycle counter
 *   TB_CLOCK_HZ            its rate, which may be a variable; else unknown
 *   TB_CLOCK_BITS          its width; else that of its type
 *   TB_KERNEL_CLOCK()      a coarse clock that runs in sleep, such as the tick count; else none
 *   TB_KERNEL_CLOCK_HZ     its rate; needed with it
 *   TB_KERNEL_CLOCK_BITS   its width; else 32
 *   TB_LONGEST_SILENCE_MS  each CPU logs an event at least this often, and within a wrap
 *   TB_CPUS, TB_CPU()      how many CPUs share the buffer, and the present one, from 0; else one
 *   TB_NO_MIGRATION        if defined, each tracing call ends on the CPU on which it began
 *   TB_SPIN_TRYLOCK()      for CPUs with no atomic instruction: tries once to take a lock that is
 *   TB_SPIN_UNLOCK()       tbuf's alone, and says whether it did; and gives it up
 *   TB_CONTEXT()           the present thread; else what tb_switch() last named on this CPU
 *   TB_COUNTER_0()         a counter of 32 or 64 bits for every entry; else none until one is set
 *   TB_COUNTER_0_NAME      its name; needed with it. TB_COUNTER_1() and its name are alike
 *   TB_CLEAN_CACHE(start, bytes)   writes those bytes back to RAM, for a probe or a reset
 *   TB_SECTION             the buffer's linker section, such as ".noinit"; else .bss
 *   TB_STRING_INDEX_SLOTS  slots, a power of two, for a hash index of the string table; else none
 *   TB_SMALL               if defined, leaves the fast path out: less code, slower events
 */
#ifndef TBUF_BAREMETAL_H
#define TBUF_BAREMETAL_H

#include "history.h"
#include "port.h"
#include "rtos_config.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef TB_CPUS
#define TB_CPUS 1
#endif

TB_REQUIRE_((TB_CPUS) >= 1 && (TB_CPUS) <= TB_MAX_CPUS, "tbuf_config.h: TB_CPUS is from 1 to 4096");

/* Made by TB_DEFINE_BUFFER(). A copy of the `bytes` at `region` is a trace that `tbuf` opens. */
struct tb_static_buffer {
	void *region;
	size_t bytes;
	uint32_t slots_;
	uint32_t names_;
	uint32_t string_bytes_;
};

#ifdef TB_HISTORY_BYTES

/* The buffer that TB_HISTORY_BYTES asks for. The runtime defines it, and writes to no other. */
extern const struct tb_static_buffer tb_history_buffer;

#define TB_DEFINE_BUFFER(name, entries, names, string_bytes) \
	TB_REQUIRE_(                                         \
		0,                                           \
		"tbuf: with TB_HISTORY_BYTES the buffer is tb_history_buffer: remove this line")

#else

/*
 * At file scope: defines `name`, a buffer with `entries` for each CPU (a power of two), room for
 * `names` names, and `string_bytes` (a multiple of 64) for TB_LOG formats and the names of spans
 * and values. An entry and a name take 64 bytes each.
 */
#define TB_DEFINE_BUFFER(name, entries, names, string_bytes)                                       \
	TB_REQUIRE_(                                                                               \
		(entries) >= TB_MIN_SLOTS && (entries) <= TB_MAX_SLOTS &&                          \
			!((entries) & ((entries)-1)),                                              \
		"tbuf: a buffer has a power of two of entries from 8 to 2^28, such as 64 or 128"); \
	TB_REQUIRE_((uint64_t)(names) <= TB_MAX_NAMES, "tbuf: a buffer has from 0 to 2^20 names"); \
	TB_REQUIRE_((uint64_t)(string_bytes) <= TB_MAX_STRING_BYTES &&                             \
			    !((string_bytes) % TB_REGION_ALIGN),                                   \
		    "tbuf: a buffer has a multiple of 64 bytes for strings, up to 8 MB");          \
	static char name##_region[TB_REGION_BYTES(TB_CPUS, entries, names, string_bytes)]          \
		__attribute__((used, aligned(TB_REGION_ALIGN))) TB_PLACED_;                        \
	static const struct tb_static_buffer name = { name##_region, sizeof(name##_region),        \
						      entries, names, string_bytes }

#endif

/*
 * Empties the buffer and starts recording, as a new boot. `flags` is 0, or any of
 * TB_CONFIG_DISCARD and TB_CONFIG_LOW_IS_URGENT. Call it on one CPU, while no other traces.
 * Returns 0, or TB_ERR_UNSUPPORTED or TB_ERR_NO_CLOCK as tb_init() does. Nothing is then recorded.
 */
int tb_start(const struct tb_static_buffer *buffer, uint32_t flags);

/*
 * Takes up what the buffer held before a warm reset, frozen, for tb_read() and tb_buffer(). Call it
 * before anything traces, and end with tb_start(), or with tb_detach() to leave the old entries for
 * a debugger. Returns 0, or TB_ERR_NO_BUFFER after a cold start.
 */
int tb_recover(const struct tb_static_buffer *buffer);

/* Cortex-M with no TB_CLOCK(): call it first in the SysTick handler, in case there is no DWT. */
void tb_systick(void);

/*
 * The CPU's own counters, for tb_set_counter(), which refuses with TB_ERR_UNSUPPORTED one that the
 * machine lacks. It sets up the calling CPU; each other CPU calls tb_pmc_open(counter.argument).
 */
extern const struct tb_counter tb_pmc_cycles;
extern const struct tb_counter tb_pmc_instructions;

/* An initializer: programmable counter `index`, from 0, counts the CPU's `event` (24 bits). */
#define TB_PMC_EVENT(name, index, event)                                        \
	{                                                                       \
		name, tb_pmc_read_, tb_pmc_open, TB_PMC_ARGUMENT_(index, event) \
	}

/* Sets the calling CPU up for a counter of this header. Returns 0 or TB_ERR_UNSUPPORTED. */
int tb_pmc_open(uintptr_t argument);

/* Internal: what the macros above are made of. */

#define TB_PMC_ARGUMENT_(index, event) ((uintptr_t)(index) | (uintptr_t)(event) << 8)

int64_t tb_pmc_read_(uintptr_t argument);

#ifdef TB_SECTION
#define TB_PLACED_ __attribute__((section(TB_SECTION)))
#else
#define TB_PLACED_
#endif

#ifdef __cplusplus
}
#endif

#endif
