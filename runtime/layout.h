/*
 * Laying a buffer out. It is inline so that a port whose geometry was checked at compile time gets
 * little more than a row of stores.
 */
#ifndef TB_LAYOUT_H
#define TB_LAYOUT_H

#include "history.h"
#include "shared/classes.h"

/* A port may state how long a CPU logs nothing at most, so that a narrow TSC hides no wrap. */
#ifndef TB_LONGEST_SILENCE_MS
#define TB_LONGEST_SILENCE_MS 0
#endif

/* A port may be able to tell that reading its clock would trap. */
#ifndef tb_port_clock_is_readable
#define tb_port_clock_is_readable() true
#endif

/* A port may have to prepare the rings before any write, and to know when writes may begin. */
#ifndef tb_port_before_open
#define tb_port_before_open() ((void)0)
#define tb_port_after_open() ((void)0)
#endif

/* Stops recording, and takes a valid geometry as the writer's own. */
TB_INLINE void tb_adopt(struct tb_header *header, uint32_t cpus, uint32_t slots, uint32_t names,
			uint32_t string_bytes)
{
	tb_arch_store_release(&tb_control_, &tb_all_classes_off);
	tb_state.header = header;
	tb_state.rings = (char *)header + TB_REGION_BYTES((size_t)0, slots, names, string_bytes) +
			 cpus * TB_HISTORY_STRIDE;
	tb_state.mask = slots - 1;
	tb_state.cpus = cpus;
	tb_state.ring_bytes = TB_RING_BYTES(slots);
	tb_state.name_count = names;
	tb_state.string_bytes = string_bytes;
	tb_state.generation++;
	tb_state.read_counters = NULL;
	tb_state.filter = NULL;
	tb_state.watch = NULL;
	if (TB_COUNTED_PATH)
		tb_state.write_counted = NULL;
}

/* An exclusive store also fails after an interrupt, or another CPU's store nearby. */
#define TB_EXCLUSIVE_PROBES 1000

/*
 * Whether the atomic instructions work in this memory. Where they do not and nothing can stand in,
 * the first write would retry for ever, so such a buffer is never opened.
 */
TB_INLINE bool tb_can_swap_in(struct tb_header *header)
{
#ifdef tb_arch_try_exclusive
	for (unsigned int tries = TB_EXCLUSIVE_PROBES; tries; tries--)
		if (tb_arch_try_exclusive(&header->boot))
			return true;
	return false;
#else
	(void)header;
	return true;
#endif
}

/* Lets the tracing calls through. Releases tb_state and the region to O, in ring.h. */
TB_INLINE void tb_open(struct tb_header *header)
{
	tb_port_before_open();
	tb_arch_store_release(&tb_control_, &header->control);
	tb_port_after_open();
}

/* tb_init(), for a geometry known to be valid and to fit. */
TB_INLINE int tb_lay_out(struct tb_header *header, const struct tb_config *config)
{
	uint32_t boot = config->boot ? config->boot : header->boot + 1;
	uint32_t classes = TB_CLASS_ALL & ~config->disabled;
	bool has_clock = tb_port_clock_is_readable();
	size_t used;

	tb_adopt(header, config->cpus, config->slots, config->names, config->string_bytes);
	used = (size_t)((char *)tb_ring_of(config->cpus) - (char *)header);

	/* The magic goes first. Volatile, or the compiler would call memset. */
	if (!(config->flags & TB_CONFIG_ZEROED))
		for (size_t i = 0; i < used / sizeof(uint32_t); i++)
			((volatile uint32_t *)header)[i] = 0;

	header->version = TB_FORMAT_VERSION;
	header->word_size = sizeof(uintptr_t);
	header->boot = boot;
	header->flags = config->flags & (TB_HEADER_LOW_IS_URGENT | TB_HEADER_STEADY_TSC);
	header->flags |= TB_HEADER_SYSCALL_AND_MEMORY | (TB_PORT_FAST_PATH ? TB_HEADER_MUTES : 0);
	header->flags |= (uint32_t)(TB_LONGEST_SILENCE_MS) << TB_HEADER_SILENCE_SHIFT;
	header->flags |= TB_HISTORY_STRIDE ? TB_HEADER_HISTORY : 0;
	header->cpus = config->cpus;
	header->slots = config->slots;
	header->name_offset = sizeof(*header);
	header->name_count = config->names;
	header->ring_offset = (uint32_t)(tb_state.rings - (char *)header);
	header->string_offset =
		header->ring_offset - config->string_bytes - config->cpus * TB_HISTORY_STRIDE;
	header->string_bytes = config->string_bytes;
	header->tsc_bits = config->tsc_bits ? config->tsc_bits : 64;
	header->kclock_bits = config->kclock_bits ? config->kclock_bits : 32;
	header->kclock_hz = config->kclock_hz;
	header->tsc_hz = config->tsc_hz;
	tb_port_name_counters(header);
	header->control = classes | (config->flags & TB_CONTROL_DISCARD);

	/* The buffer stays closed, and tells whoever reads it why it is empty. */
	if (!has_clock) {
		header->control |= TB_CONTROL_FROZEN;
		header->freeze_reason = TB_FREEZE_NO_CLOCK;
	}

	for (uint32_t cpu = 0; cpu < config->cpus; cpu++) {
		tb_ring_of(cpu)->seen = classes;
		tb_ring_of(cpu)->salt = tb_salt(boot, cpu);
	}

	tb_history_start(true);

	header->magic[1] = TB_MAGIC_1;
	/* Releases the layout to tb_attach(). */
	tb_arch_store_release(&header->magic[0], TB_MAGIC_0);
	tb_port_publish(header, used);

	if (!has_clock)
		return TB_ERR_NO_CLOCK;
	if (!tb_can_swap_in(header))
		return TB_ERR_UNSUPPORTED;
	tb_open(header);
	return 0;
}

#endif
