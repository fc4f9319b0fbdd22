/*
 * What a port supplies, and how it sets a buffer up.
 *
 * The core is compiled against two headers found on the include path. "tb_arch.h" comes from one
 * folder of arch/ and gives the atomics and the cycle counter. "tb_port.h" comes from one folder of
 * runtime/port/, or from your kernel, and defines these, each callable from any context:
 *
 *   unsigned int tb_port_cpu(void)           the present CPU, from 0
 *   uint64_t tb_port_tsc(void)               the fine clock
 *   uint32_t tb_port_kclock(void)            the kernel clock, at the cost of one load
 *   uintptr_t tb_port_context(void)          the present thread; 0 is idle
 *   void tb_port_set_context(uintptr_t)      after a switch
 *   uint32_t tb_port_irq_depth(void)         how many interrupts are open on this CPU
 *   void tb_port_set_irq_depth(uint32_t)
 *   bool tb_port_stale(uint64_t tsc)         whether something that the port keeps is out of date,
 *   void tb_port_refresh(void)               and how to renew it; most ports keep nothing
 *   void tb_port_publish(const void *, size_t)   those bytes changed: clean the cache, if need be
 *
 * A kernel that knows its context and nesting by itself makes the two setters empty.
 *
 * These macros are optional, and serve tb_masked_begin():
 *
 *   TB_PORT_MOST_CPUS                  how many CPUs keep a section; else 64
 *   TB_PORT_DEFINE_LOCAL(type, name)   or else define a variable that each CPU has,
 *   tb_port_local(name)                and give the address of this CPU's
 *   tb_port_masked_depth()             the address of this CPU's uint16_t depth of sections,
 *   tb_port_end_nesting()              and zero it and the depth of interrupts, at a switch
 *
 * Without the last two, a thread must not be switched out and in again inside one section.
 */
#ifndef TBUF_PORT_H
#define TBUF_PORT_H

#include "tbuf.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TB_REGION_ALIGN 64u

/* The bytes that a buffer needs. `string_bytes` is a multiple of TB_REGION_ALIGN. */
#define TB_REGION_BYTES(cpus, slots, names, string_bytes)                                \
	(sizeof(struct tb_header) + (names) * sizeof(struct tb_entry) + (string_bytes) + \
	 (cpus)*TB_RING_BYTES(slots))

#define TB_CONFIG_LOW_IS_URGENT TB_HEADER_LOW_IS_URGENT /* a smaller priority number wins */
#define TB_CONFIG_STEADY_TSC TB_HEADER_STEADY_TSC	/* it has 64 bits, and never stops */
#define TB_CONFIG_DISCARD TB_CONTROL_DISCARD /* keep the oldest entries, not the newest */
#define TB_CONFIG_ZEROED 0x10000u	     /* the region is all zeros already */

/* A field left 0 means none, or unknown. */
struct tb_config {
	uint32_t cpus;
	uint32_t slots; /* in each ring: a power of two from TB_MIN_SLOTS */
	uint32_t names;
	uint32_t string_bytes;
	uint32_t flags;	   /* TB_CONFIG_* */
	uint32_t disabled; /* classes that start switched off */
	uint32_t boot;	   /* something that differs between starts; 0 steps what the region held */
	uint32_t tsc_bits; /* 0 means 64 */
	uint32_t kclock_bits; /* 0 means 32 */
	uint32_t kclock_hz;
	uint64_t tsc_hz;
};

/*
 * Lays a buffer out in `region`, which is aligned to TB_REGION_ALIGN and stays the caller's, and
 * starts recording. No tracing call may be under way in an earlier buffer. Returns 0,
 * TB_ERR_ARGUMENT, TB_ERR_NO_ROOM if `bytes` is below TB_REGION_BYTES(), TB_ERR_UNSUPPORTED if
 * the CPU's atomic instructions never succeed in that memory, or TB_ERR_NO_CLOCK.
 */
int tb_init(void *region, size_t bytes, const struct tb_config *config);

/*
 * Writes on in a buffer that tb_init() laid out, in another process or before a warm reset.
 * Returns 0, or TB_ERR_NO_BUFFER if `region` holds none that this build can write.
 */
int tb_attach(void *region, size_t bytes);

/* Stops recording. The region may be freed once the calls under way have returned. */
void tb_detach(void);

/* The buffer in use, or NULL. A port may fill in its load address, build id and pid. */
struct tb_header *tb_buffer(void);

/*
 * Notes the image's build id, so that the reader can tell an ELF file of another build. Returns 0,
 * TB_ERR_NO_BUFFER, or TB_ERR_ARGUMENT if it is longer than TB_BUILD_ID_MAX.
 */
int tb_set_build_id(const void *bytes, size_t size);

/*
 * Stores a fact about the system, as "key=value", in the string table. `info` shows it. Returns 0,
 * TB_ERR_NO_BUFFER or TB_ERR_NO_ROOM.
 */
int tb_describe(const char *property);

#ifdef __cplusplus
}
#endif

#endif
