/* Starting a static buffer afresh, or taking it up after a warm reset. */
#include "../../layout.h"

#ifndef TB_CLOCK_BITS
#ifdef TB_CLOCK
#define TB_CLOCK_BITS (8 * sizeof(TB_CLOCK()))
#else
#define TB_CLOCK_BITS TB_ARCH_CYCLE_BITS
#endif
#endif

#ifndef TB_CLOCK_HZ
#ifdef TB_CLOCK
#define TB_CLOCK_HZ 0
#else
#define TB_CLOCK_HZ tb_arch_cycle_hz()
#endif
#endif

#ifndef TB_KERNEL_CLOCK_HZ
#define TB_KERNEL_CLOCK_HZ 0
#endif

#ifndef TB_KERNEL_CLOCK_BITS
#define TB_KERNEL_CLOCK_BITS 32
#endif

_Static_assert(TB_CLOCK_BITS <= 64 && TB_KERNEL_CLOCK_BITS <= 32,
	       "tbuf_config.h: TB_CLOCK_BITS is at most 64, and TB_KERNEL_CLOCK_BITS at most 32");

/* Whether that is known at compile time to be false. A rate may be a variable. */
#define NEVER(condition) __builtin_choose_expr(__builtin_constant_p(condition), !(condition), 0)
#define IS_NARROW (TB_CLOCK_BITS < TB_WIDE_TSC_BITS)
#define TURN (1ull << (IS_NARROW ? TB_CLOCK_BITS : 0))

#ifndef TB_KERNEL_CLOCK
_Static_assert(
	!IS_NARROW || (TB_LONGEST_SILENCE_MS) > 0,
	"tbuf_config.h: the clock is narrow and wraps, so a long delay would read as a short one. Define TB_KERNEL_CLOCK() as the tick count and TB_KERNEL_CLOCK_HZ as its rate; or, if each CPU is sure to log an event at least every N ms, define TB_LONGEST_SILENCE_MS as N");
_Static_assert(
	!IS_NARROW || !NEVER((uint64_t)(TB_LONGEST_SILENCE_MS) * (TB_CLOCK_HZ) / 1000 < TURN),
	"tbuf_config.h: the clock wraps within TB_LONGEST_SILENCE_MS, so define TB_KERNEL_CLOCK()");
#endif

_Static_assert((uint64_t)(TB_LONGEST_SILENCE_MS) >> (32 - TB_HEADER_SILENCE_SHIFT) == 0,
	       "tbuf_config.h: TB_LONGEST_SILENCE_MS is at most 16777215");

struct tb_port_cpu_state tb_port_cpus[TB_PORT_CPU_STATES];

#ifdef TB_COUNTER_0
static TB_UNTRACED int64_t read_counter_0(uintptr_t unused)
{
	(void)unused;
	return (int64_t)((uint64_t)TB_FIXED_VALUE(TB_COUNTER_0()) << 1 >> 1);
}
#endif

#ifdef TB_COUNTER_1
static TB_UNTRACED int64_t read_counter_1(uintptr_t unused)
{
	(void)unused;
	return (int64_t)((uint64_t)TB_FIXED_VALUE(TB_COUNTER_1()) << 1 >> 1);
}
#endif

#if defined(TB_COUNTER_0) || defined(TB_COUNTER_1)
const struct tb_counter tb_fixed_counters[2] = {
#ifdef TB_COUNTER_0
	[0] = { TB_COUNTER_0_NAME, read_counter_0, NULL, 0 },
#endif
#ifdef TB_COUNTER_1
	[1] = { TB_COUNTER_1_NAME, read_counter_1, NULL, 0 },
#endif
};
#endif

#ifdef TB_HISTORY_BYTES

_Static_assert(
	TB_PORT_BLOCKS >= TB_PLAN_LEAST_BLOCKS_,
	"tbuf_config.h: TB_HISTORY_BYTES leaves no room for a history. Give it 4096 bytes for each CPU, and more for more names, strings or slots");
_Static_assert((TB_HISTORY_BYTES) <= 1 << 24, "tbuf_config.h: TB_HISTORY_BYTES is at most 16 MB");
_Static_assert(TB_HISTORY_SLOTS >= 2 * TB_PACK_MOST && !(TB_HISTORY_SLOTS & (TB_HISTORY_SLOTS - 1)),
	       "tbuf_config.h: TB_HISTORY_SLOTS is a power of two from 16");
_Static_assert((TB_HISTORY_STRING_BYTES) % TB_REGION_ALIGN == 0,
	       "tbuf_config.h: TB_HISTORY_STRING_BYTES is a multiple of 64");
_Static_assert((long long)(TB_HISTORY_NAMES) >= 0 && TB_PORT_KEPT_BYTES <= UINT16_MAX,
	       "tbuf_config.h: TB_HISTORY_NAMES is from 0 to 2047");

static char tb_history_region[TB_REGION_BYTES(TB_CPUS, TB_HISTORY_SLOTS, TB_HISTORY_NAMES,
					      TB_HISTORY_STRING_BYTES) +
			      TB_CPUS * TB_PORT_HISTORY_BYTES]
	__attribute__((aligned(TB_REGION_ALIGN))) TB_PLACED_;

const struct tb_static_buffer tb_history_buffer = { tb_history_region, sizeof(tb_history_region),
						    TB_HISTORY_SLOTS, TB_HISTORY_NAMES,
						    TB_HISTORY_STRING_BYTES };

#endif

TB_UNTRACED int tb_start(const struct tb_static_buffer *buffer, uint32_t flags)
{
	struct tb_config config;

#ifndef TB_CLOCK
	tb_arch_start_cycles();
#endif
	/* By assignment, which never calls memset. */
	config.cpus = TB_CPUS;
	config.slots = buffer->slots_;
	config.names = buffer->names_;
	config.string_bytes = buffer->string_bytes_;
	config.flags = flags & ~TB_CONFIG_ZEROED;
	config.disabled = 0;
	config.boot = 0;
	config.tsc_bits = TB_CLOCK_BITS;
	config.kclock_bits = TB_KERNEL_CLOCK_BITS;
	config.kclock_hz = TB_KERNEL_CLOCK_HZ;
	config.tsc_hz = TB_CLOCK_HZ;

	/* The geometry was checked at compile time. */
	return tb_lay_out(buffer->region, &config);
}

TB_UNTRACED int tb_recover(const struct tb_static_buffer *buffer)
{
	struct tb_header *header = buffer->region;
	int error = tb_attach(header, buffer->bytes);

	if (error)
		return error;

	/* With no entry: the clocks have started again, and it would lie before the others. */
	if (!(header->control & (TB_CONTROL_FROZEN | TB_CONTROL_ARMED))) {
		header->freeze_reason = TB_FREEZE_RESET;
		header->freeze_code = 0;
	}
	tb_control_change(TB_CONTROL_ARMED, TB_CONTROL_FROZEN, false);
	return 0;
}
