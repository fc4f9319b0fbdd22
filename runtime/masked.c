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
	uint32_t kclock;

	uint32_t stamp; /* present_stamp() at the last begin, from when the next two hold */
	uint32_t limit; /* the threshold in cycles; all ones if it is more */
	uint32_t hz;	/* the low half */

#ifndef tb_port_masked_depth
	uintptr_t thread;
	uint16_t depth;
#endif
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

/*
 * Where a switch does not zero the depth, it shows only as another thread's being in the section.
 */
#ifdef tb_port_masked_depth
#define depth_of(section) tb_port_masked_depth()
#define note_thread(section) ((void)0)
#define is_unbroken(section) (*depth_of(section) != 0)
#else
#define depth_of(section) (&(section)->depth)
#define note_thread(section) ((section)->thread = tb_port_context())
#define is_unbroken(section) ((section)->depth && (section)->thread == tb_port_context())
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

/*
 * It changes with the threshold and the TSC's rate, and whenever a call may have been missed
 * because the class was off or the buffer was another.
 */
TB_INLINE uint32_t present_stamp(void)
{
	const struct tb_header *header = tb_state.header;

	return (uint32_t)header->tsc_hz + tb_arch_load_acquire(&masked_threshold.changes) +
	       (tb_arch_load(&header->control) >> 16) + (tb_state.generation << 16);
}

TB_APART uint64_t threshold_cycles(void)
{
	uint64_t hz = tb_state.header->tsc_hz;

	return tb_cycles_in(tb_arch_load(&masked_threshold.above_default_us) + DEFAULT_THRESHOLD_US,
			    hz ? hz : ASSUMED_HZ);
}

/* Forgets any open section, and works the threshold out anew. */
TB_APART void start_afresh(struct open_mask *section)
{
	uint64_t limit;

	section->stamp = present_stamp();
	limit = threshold_cycles();
	section->limit = limit >> 32 ? ~0u : (uint32_t)limit;
	section->hz = (uint32_t)tb_state.header->tsc_hz;
	*depth_of(section) = 0;
}

TB_ENTRY_POINT void tb_masked_begin_(uintptr_t ip)
{
	struct open_mask *section = section_here();

	tb_arch_acquire(); /* O, in ring.h */
	if (!section)
		return;
	if (tb_unlikely(section->stamp != present_stamp()))
		start_afresh(section);
	if (is_unbroken(section)) {
		++*depth_of(section);
		return;
	}

	note_thread(section);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*depth_of(section) = 1;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	section->ip = ip ? ip : TB_CALLER();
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
 * `*thread` becomes the one that the last switch took off the CPU.
 */
TB_APART uint64_t masked_across_switch(uint64_t now, uint64_t cycles, uint64_t *thread)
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
		if (!tb_is_switch(slot->kind))
			continue;
		if (switched)
			break;
		switched = true;
		since_switch = age;
		*thread = slot->ctx;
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

TB_APART void log_if_long(struct open_mask *section, uint64_t now, bool switched, uint32_t detail)
{
	uint64_t hz = tb_state.header->tsc_hz;
	uint64_t cycles = (now - section->since) & tsc_mask();
	uint64_t words[TB_FIRST_WORDS + 1];

	/* Nearly a whole wrap of a wide TSC is a small step back. */
	if (section->stamp - section->hz != present_stamp() - (uint32_t)hz ||
	    cycles >> (TB_WIDE_TSC_BITS - 1))
		return;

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
		uint64_t masked = masked_across_switch(now, cycles, &words[2]);

		detail |= TB_MASKED_AT_LEAST | (masked == cycles ? TB_MASKED_CARRIED : 0);
		cycles = masked;
	}
	if (cycles <= (section->limit == ~0u ? threshold_cycles() : section->limit))
		return;

	words[0] = hz;
	words[1] = detail & TB_MASKED_UNKNOWN ? 0 : cycles;
	tb_ring_write(TB_KIND(TB_EV_MASKED, detail), words,
		      TB_FIRST_WORDS + !!(detail & TB_MASKED_CARRIED),
		      switched && !(detail & TB_MASKED_CARRIED) ? 0 : section->ip, NULL);
}

TB_UNTRACED void tb_masked_end_(void)
{
	struct open_mask *section = section_here();
	uint64_t now;

	tb_arch_acquire(); /* O, in ring.h */
	if (!section)
		return;
	if (*depth_of(section) > 1) {
		--*depth_of(section);
		return;
	}
	if (!section->ip)
		return;

	now = tb_port_tsc();
	if (tb_unlikely(now - section->since > section->limit)) {
		bool switched = !is_unbroken(section);

		/* A mask that the write itself takes, through a port's hook, nests in this one. */
		note_thread(section);
		*depth_of(section) = 1;
		log_if_long(section, now, switched, 0);
	}
	section->ip = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*depth_of(section) = 0;
}

TB_UNTRACED void tb_masked_so_far_(void)
{
	struct open_mask *section = section_here();

	tb_arch_acquire(); /* O, in ring.h */
	if (section && section->ip && is_unbroken(section))
		log_if_long(section, tb_port_tsc(), false, TB_MASKED_AT_LEAST | TB_MASKED_OPEN);
}
