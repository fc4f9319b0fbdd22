/* What the writer knows of its buffer. */
#ifndef TB_STATE_H
#define TB_STATE_H

#include <tbuf/port.h>

#include "shared/mutes.h"

/* The port first: it may tell the architecture that there is one CPU. */
#include "tb_port.h"

#include "tb_arch.h"

/* With atomic instructions, every word is swapped alike. tb_no_atomics.h has the other case. */
#ifndef TB_ARCH_NO_ATOMICS
#define TB_ARCH_NO_ATOMICS 0
#define tb_arch_cas_or_give_up tb_arch_cas
#define tb_arch_cas_on(cpu, word, old, value) tb_arch_cas(word, old, value)
#define tb_arch_try_claim(word) tb_arch_cas(word, 0, 1)
#define tb_arch_end_claim(word) tb_arch_store_release(word, 0)
#endif

/* A port may have counters of its own, for slot `head` of `ring`. Gives their TB_ENTRY_PMC(). */
#ifndef tb_port_counters
#define TB_PORT_COUNTER(index) ((const struct tb_counter *)NULL)
#define tb_port_counters(ring, head, pmc) ((pmc)[0] = (pmc)[1] = 0)
#define tb_port_name_counters(header) ((void)0)
#endif

#define tb_unlikely(condition) __builtin_expect(!!(condition), 0)

/* For a file's own function that would cost its callers something if it were inlined. */
#define TB_APART static __attribute__((noinline)) TB_UNTRACED

/* For a function that records its return address. */
#define TB_ENTRY_POINT __attribute__((noinline)) TB_UNTRACED
#define TB_CALLER() ((uintptr_t)__builtin_return_address(0))

/* Writes one slot. Only a switch gives its context, `prev`. */
typedef void tb_counted_writer(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip, uintptr_t prev);

/* Whether an entry is to be written. Only its kind, IP, context and first word are set. */
typedef bool tb_entry_filter(struct tb_header *header, const struct tb_entry *entry);

/*
 * Every address that the writer stores to comes from this private copy of the geometry, so nothing
 * that others write into the region can send a store outside it.
 */
struct tb_state {
	/* The fast path's three, in the order in which a Cortex-M takes them with one load. */
	char *rings;
	uint32_t mask; /* slots - 1 */
	struct tb_header *header;

	uint32_t cpus;
	size_t ring_bytes;
	uint32_t name_count;
	uint32_t string_bytes;
	uint32_t generation; /* counts buffers, so that a call site knows when its string id is
				stale */
	/* Set by tb_set_counter(). Gives the readings, and the entry flags that describe them. */
	uint32_t (*read_counters)(struct tb_ring *ring, uint32_t head, uint32_t pmc[2]);
	/*
	 * tb_filter(), for a port with no fast path, and the triggers that it calls. Pointers, so
	 * that unused ones are not linked.
	 */
	tb_entry_filter *filter;
	void (*watch)(const struct tb_entry *entry);
	tb_counted_writer *write_counted; /* set with read_counters */
};

extern struct tb_state tb_state;

/* Where scripts/tbuf.gdb looks for it. */
_Static_assert(offsetof(struct tb_state, header) == 2 * sizeof(char *), "the header's place");

/* Where tb_control_ points while there is no buffer. */
extern const uint32_t tb_all_classes_off;

/* O, in ring.h: tb_state is whole for whoever sees tb_open(). */
TB_INLINE struct tb_header *tb_buffer_in_use(void)
{
	return tb_arch_load_acquire(&tb_control_) == &tb_all_classes_off ? NULL : tb_state.header;
}

/* Whether `cpu` has no ring. The first test lets a port with one CPU compile the second away. */
TB_INLINE bool tb_stray(unsigned int cpu)
{
	return !(__builtin_constant_p(cpu) && cpu == 0) && tb_unlikely(cpu >= tb_state.cpus);
}

#if __SIZEOF_POINTER__ == 8
#define TB_HEAD(ring) (&(ring)->head.wide)
#else
#define TB_HEAD(ring) (&(ring)->head.narrow[0])
#endif

TB_INLINE struct tb_ring *tb_ring_of(unsigned int cpu)
{
	return (struct tb_ring *)(void *)(tb_state.rings + cpu * tb_state.ring_bytes);
}

TB_INLINE struct tb_entry *tb_slot_at(struct tb_ring *ring, uint32_t index)
{
	char *from_start = (char *)ring + index * sizeof(struct tb_entry);

	/* Hidden, so that the ring's own size folds into the offset of each store. */
	__asm__("" : "+r"(from_start));
	return (struct tb_entry *)(void *)(from_start + sizeof(*ring));
}

TB_INLINE struct tb_entry *tb_slot_of(struct tb_ring *ring, uint32_t number)
{
	return tb_slot_at(ring, number & tb_state.mask);
}

TB_INLINE struct tb_entry *tb_name_table(void)
{
	return (struct tb_entry *)(void *)(tb_state.header + 1);
}

TB_INLINE char *tb_string_table(void)
{
	return (char *)(tb_name_table() + tb_state.name_count);
}

TB_INLINE uint32_t tb_table_salt(void)
{
	return tb_salt(tb_state.header->boot, TB_TABLE_CPU);
}

/* Adds to a count in the region, and returns what it was. */
uint32_t tb_count(uint32_t *count, uint32_t step);

/* Clears, then sets, bits of the control word. `cleared`: the rings were just cleared. */
void tb_control_change(uint32_t clear, uint32_t set, bool cleared);

/* False if the buffer is frozen, or if a freeze after `events` would put off one that is due. */
bool tb_may_freeze(uint32_t events);

/* Freezes the buffer after `events` more. The caller has logged that. */
void tb_begin_freeze(uint32_t reason, uint32_t code, uint32_t events);

/* It also logs what has been muted. */
bool tb_filter(struct tb_header *header, const struct tb_entry *entry);

/* A port that needs small code more than speed leaves out the fast path, and muting by a host. */
#ifndef TB_PORT_FAST_PATH
#define TB_PORT_FAST_PATH 1
#endif

/* Built for size, the runtime leaves entries with counters' readers to the general path. */
#if TB_PORT_FAST_PATH && !defined(__OPTIMIZE_SIZE__)
#define TB_COUNTED_PATH 1
#else
#define TB_COUNTED_PATH 0
#endif

#endif
