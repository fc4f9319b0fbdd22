/*
 * The packer, which moves whole slots from a CPU's ring into the blocks of that CPU's history.
 *
 * It is a reader of the ring like any other, so writers never wait for it. They drive it: a tracing
 * call that has sealed its entry packs, if TB_PACK_LEAST slots wait. So the packer gets time in
 * proportion to the events, however busy the system is. The entry of an interrupt leaves it to the
 * exit. One context packs at a time, and any other that finds the lock taken goes on its way.
 *
 * A thread that is preempted for long must not keep that lock, and should not keep a slot unsealed,
 * since the ring is small. So preemption is held off. Where only masking all interrupts can do
 * that, it is done for the packing of one slot at a time, and not for a write.
 *
 * A port has a history if it defines TB_PORT_HISTORY as its struct tb_history_plan_, and
 * TB_PORT_PACKERS as its most CPUs. It gives tb_port_hold() and tb_port_release(), and defines
 * TB_PORT_HOLD_MASKS as whether they mask interrupts.
 */
#ifndef TB_HISTORY_H
#define TB_HISTORY_H

#include <tbuf/history.h>

#include "block_encode.h"
#include "state.h"

/* Like tb_state, it has a private copy of all that decides where a store goes. */
struct tb_packer {
	struct tb_encoder encoder;
	struct tb_history *history;
	uint32_t next;	 /* the first slot that is neither packed nor counted as lost */
	uint32_t newest; /* the open block, and its first slot */
	uint32_t first;
	uint32_t busy;
};

#ifdef TB_PORT_HISTORY

#define TB_HISTORY_STRIDE (TB_PORT_HISTORY.bytes)
#define TB_MOST_CPUS (TB_HISTORY_STRIDE ? (uint32_t)TB_PORT_PACKERS : TB_MAX_CPUS)

extern struct tb_packer tb_packers[TB_PORT_PACKERS];

/* Whether a buffer of this geometry, laid out before, has the histories that this build writes. */
bool tb_history_fits(const struct tb_header *header, uint32_t cpus, uint32_t names,
		     uint32_t string_bytes);

/* Takes up the histories of the buffer in tb_state: as they are, or zeroed and to be laid out. */
void tb_history_start(bool fresh);

/* As tb_pack(), for any CPU that has a history. Returns whether more can be packed now. */
bool tb_pack_cpu(unsigned int cpu);

/* Wipes the sites and the blocks, once the ring's floor has been raised over them. */
void tb_history_clear(unsigned int cpu);

TB_INLINE struct tb_history *tb_history_of(unsigned int cpu)
{
	return TB_HISTORY_STRIDE ? tb_packers[cpu].history : NULL;
}

TB_INLINE struct tb_site *tb_history_sites(unsigned int cpu)
{
	return tb_packers[cpu].encoder.sites;
}

TB_INLINE struct tb_block_head *tb_history_block(unsigned int cpu, uint32_t index)
{
	char *blocks = (char *)(tb_history_sites(cpu) + TB_PORT_HISTORY.site_count);

	return (struct tb_block_head *)(void *)(blocks + index * TB_PORT_HISTORY.block_bytes);
}

/* For a tracing call that has written, or has been refused. */
void tb_pack_if_due(void);

/* Around a write that a thread may make. */
TB_INLINE uintptr_t tb_write_begin(void)
{
	return TB_PORT_HOLD_MASKS ? 0 : tb_port_hold();
}

TB_INLINE void tb_write_end(uintptr_t held)
{
	if (!TB_PORT_HOLD_MASKS)
		tb_port_release(held);
	tb_pack_if_due();
}

#else

#define TB_HISTORY_STRIDE 0u
#define TB_MOST_CPUS TB_MAX_CPUS

#define tb_history_fits(header, cpus, names, string_bytes) (!((header)->flags & TB_HEADER_HISTORY))
#define tb_history_start(fresh) ((void)0)
#define tb_pack_cpu(cpu) false
#define tb_history_clear(cpu) ((void)0)
#define tb_history_of(cpu) ((struct tb_history *)NULL)
#define tb_history_sites(cpu) ((struct tb_site *)NULL)
#define tb_history_block(cpu, index) ((struct tb_block_head *)NULL)
#define tb_pack_if_due() ((void)0)
#define tb_write_begin() ((uintptr_t)0)
#define tb_write_end(held) ((void)(held))

#endif

#endif
