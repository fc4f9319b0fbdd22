/*
 * Sections with interrupts masked. A short one costs two readings of the clock, and writes nothing.
 *
 * The state is a CPU's own, and interrupts are masked while it changes. A handler that the mask
 * lets through, such as an NMI, may open sections too, and leaves the depth as it found it.
 *
 * A switch ends the nesting, since the next thread may well run unmasked. If the next call is an
 * end all the same, that thread was resumed with the mask on, and the ring shows since when.
 */
#include "ring.h"
#include "shared/cycles_in.h"

#define DEFAULT_THRESHOLD_US 100u
#define ASSUMED_HZ 100000000u /* for the threshold, where the TSC's rate is unknown */
#define MOST_SLOTS_SEARCHED 32u

struct open_mask {
	uint64_t since;
	uintptr_t ip; /* of the outermost begin; 0 while no section is open */
	uintptr_t thread;
	uint32_t stamp; /* present_stamp() at the begin */
	uint32_t kclock;
	uint32_t hz;	      /* the low half, at the begin */
	uint32_t limit;	      /* the threshold in cycles; all ones if that is more */
	uint32_t limit_stamp; /* limit_stamp() when it was worked out */
	uint16_t depth;	      /* unless the port keeps it */
};

/* A port may say where each CPU's state lies. Else it is an array. */
#ifdef TB_PORT_DEFINE_LOCAL
TB_PORT_DEFINE_LOCAL(struct open_mask, open_masks);
#define section_here() tb_port_local(open_masks)
#else
#ifndef TB_PORT_MOST_CPUS
#define TB_PORT_MOST_CPUS 64
#endif
static struct open_mask open_masks[TB_PORT_MOST_CPUS];

TB_INLINE struct open_mask *section_here(void)
{
	unsigned int cpu = tb_port_cpu();

	return cpu < TB_PORT_MOST_CPUS ? &open_masks[cpu] : NULL;
}
#endif

#ifdef tb_port_masked_depth
#define depth_of(section) tb_port_masked_depth()
#else
#define depth_of(section) (&(section)->depth)
#endif

/* Whether the clock may have missed time in a section that read as so many cycles. */
#ifndef tb_arch_cycles_may_lag
#define tb_arch_cycles_may_lag(cycles) false
#endif

/* Kept as a difference from the default, so that it needs no initialised data. */
static struct {
	uint32_t above_default_us;
	uint32_t changes;
} masked_threshold;

TB_UNTRACED void tb_masked_threshold_(uint32_t us)
{
	tb_arch_store(&masked_threshold.above_default_us, us - DEFAULT_THRESHOLD_US);
	tb_arch_store_release(&masked_threshold.changes, masked_threshold.changes + 1);
}

/* It differs once the class has been off or the buffer another, when a call may have been missed.
 */
TB_INLINE uint32_t present_stamp(void)
{
	return (tb_arch_load(&tb_state.header->control) >> 16) + (tb_state.generation << 16);
}

TB_ENTRY_POINT void tb_masked_begin_(uintptr_t ip)
{
	struct open_mask *section = section_here();
	uint16_t *depth;

	tb_arch_acquire(); /* O, in ring.h */
	if (!section)
		return;
	tb_port_refresh();

	depth = depth_of(section);
	if (*depth && section->stamp == present_stamp() && section->thread == tb_port_context()) {
		++*depth;
		return;
	}

	section->stamp = present_stamp();
	section->thread = tb_port_context();
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*depth = 1;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	section->ip = ip ? ip : TB_CALLER();
	section->hz = (uint32_t)tb_state.header->tsc_hz;
	section->kclock = tb_port_kclock();
	section->since = tb_port_tsc();
}

/* All ones, in as many bits as the TSC has. */
TB_INLINE uint64_t tsc_mask(void)
{
	uint32_t bits = tb_state.header->tsc_bits;

	/* Shifts of 32 bits, since a small core would call a library for a wider one. */
	if (bits >= 64)
		return ~0ull;
	return bits < 32 ? (1u << bits) - 1 : (uint64_t)((1u << (bits - 32)) - 1) << 32 | ~0u;
}

/*
 * How much of a section of `cycles` that ends `now` was surely masked, given a switch in it. The
 * mask stays on across one switch. Between two, a thread may have run without it.
 */
TB_APART uint64_t masked_across_switch(uint64_t now, uint64_t cycles)
{
	uint64_t since_switch = 0;
	bool switched = false;
	struct tb_ring *ring;
	uint32_t number;

	if (tb_stray(tb_port_cpu()) || !tb_enabled(TB_CLASS_SCHED))
		return 0;
	ring = tb_ring_of(tb_port_cpu());
	number = (uint32_t)tb_arch_load_acquire(TB_HEAD(ring));

	for (uint32_t left = MOST_SLOTS_SEARCHED; left; left--) {
		const volatile struct tb_entry *slot = tb_slot_of(ring, --number);
		uint64_t age = (now - slot->tsc) & tsc_mask();

		if (slot->number != number)
			break;
		if (slot->kind & TB_ENTRY_CONTINUES)
			continue;
		if (age > cycles)
			return switched ? cycles : 0;
		if (TB_KIND_TYPE(slot->kind) != TB_EV_SWITCH)
			continue;
		if (switched)
			break;
		switched = true;
		since_switch = age;
	}
	return since_switch;
}

/* A narrow TSC may have wrapped, if it does so within a second or the kernel clock gained one. */
TB_INLINE bool may_have_wrapped(const struct open_mask *section)
{
	const struct tb_header *header = tb_state.header;
	uint32_t ticks = (tb_port_kclock() - section->kclock) << (-header->kclock_bits & 31) >>
			 (-header->kclock_bits & 31);

	return header->tsc_bits < TB_WIDE_TSC_BITS &&
	       (tsc_mask() < header->tsc_hz || (header->kclock_hz && ticks >= header->kclock_hz));
}

/* It differs once the threshold or the TSC's rate has changed. */
TB_INLINE uint32_t limit_stamp(void)
{
	return tb_arch_load_acquire(&masked_threshold.changes) + (uint32_t)tb_state.header->tsc_hz;
}

TB_INLINE uint64_t renew_limit(struct open_mask *section, uint64_t hz)
{
	uint64_t limit;

	section->limit_stamp = limit_stamp();
	limit = tb_cycles_in(tb_arch_load(&masked_threshold.above_default_us) +
				     DEFAULT_THRESHOLD_US,
			     hz ? hz : ASSUMED_HZ);
	section->limit = limit >> 32 ? ~0u : (uint32_t)limit;
	return limit;
}

TB_APART void log_if_long(struct open_mask *section, uint64_t now, bool switched, uint32_t detail)
{
	uint64_t hz = tb_state.header->tsc_hz;
	uint64_t cycles = (now - section->since) & tsc_mask();
	uint64_t limit = section->limit;
	uint64_t words[TB_FIRST_WORDS + 1];

	/* Nearly a whole wrap of a wide TSC is a small step back. */
	if (section->stamp != present_stamp() || cycles >> (TB_WIDE_TSC_BITS - 1))
		return;
	if (section->limit_stamp != limit_stamp() || !section->limit || section->limit == ~0u)
		limit = renew_limit(section, hz);

	if (tb_arch_cycles_may_lag(cycles)) {
		detail |= TB_MASKED_AT_LEAST;
		/* Such a clock steps back when it misses a period. */
		if (cycles > tsc_mask() / 2)
			detail |= TB_MASKED_UNKNOWN;
	}
	if (may_have_wrapped(section))
		detail |= TB_MASKED_AT_LEAST;
	if (section->hz != (uint32_t)hz)
		detail |= TB_MASKED_UNKNOWN;
	if (switched) {
		uint64_t masked = masked_across_switch(now, cycles);

		detail |= TB_MASKED_AT_LEAST | (masked == cycles ? TB_MASKED_CARRIED : 0);
		cycles = masked;
	}
	if (cycles <= limit)
		return;

	words[0] = hz;
	words[1] = detail & TB_MASKED_UNKNOWN ? 0 : cycles;
	words[2] = section->thread;
	tb_ring_write(TB_KIND(TB_EV_MASKED, detail), words,
		      TB_FIRST_WORDS + !!(detail & TB_MASKED_CARRIED),
		      switched && !(detail & TB_MASKED_CARRIED) ? 0 : section->ip, NULL);
}

TB_UNTRACED void tb_masked_end_(void)
{
	struct open_mask *section = section_here();
	uint16_t *depth;
	uint64_t now;

	tb_arch_acquire(); /* O, in ring.h */
	if (!section)
		return;
	depth = depth_of(section);
	if (*depth > 1) {
		--*depth;
		return;
	}
	if (!section->ip)
		return;

	now = tb_port_tsc();
	if (tb_unlikely(now - section->since >= section->limit ||
			section->limit_stamp != limit_stamp())) {
		bool switched = !*depth || section->thread != tb_port_context();

		/* A mask that the write itself takes, through a port's hook, nests in this one. */
		*depth = 1;
		log_if_long(section, now, switched, 0);
	}
	section->ip = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*depth = 0;
}
