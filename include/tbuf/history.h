/*
 * The packed history: a second stage behind a small ring, which holds an event in about four bytes.
 * One line in "tbuf_config.h" switches it on, and chooses the size of every part:
 *
 *   TB_HISTORY_BYTES          all of tbuf's RAM, for all CPUs
 *
 * Each of these is optional:
 *
 *   TB_HISTORY_NAMES          room for names; else 12 for each 8192 bytes, up to 96
 *   TB_HISTORY_STRING_BYTES   room for TB_LOG formats and the names of spans; a multiple of 64
 *   TB_HISTORY_SLOTS          each ring's slots, a power of two from 16
 *   TB_HISTORY_STATES         0 keeps no table of the states and lock owners that outlive a wrap
 *   TB_PREEMPT_DISABLE()      keeps the present thread on its CPU, and gives a uintptr_t for
 *   TB_PREEMPT_ENABLE(saved)  this, which undoes it; both from any context. Else BASEPRI holds off
 *                             the lowest priority on a Cortex-M3 and up, and other cores mask
 *                             interrupts while they pack one slot
 *
 * tb_range() and tb_read() see the ring alone. tb_hide() and tb_unhide() reach the history too, but
 * give TB_ERR_UNSUPPORTED for hiding an interrupt that it holds as a repeat of the one before.
 *
 * <tbuf/baremetal.h> includes this file.
 */
#ifndef TBUF_HISTORY_H
#define TBUF_HISTORY_H

#include "port.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Packs up to TB_PACK_MOST of this CPU's slots that wait in the ring. The tracing calls do this by
 * themselves, so call it only to do the work at a better time. It never waits. Returns 1 if more
 * can be packed now, 0, or TB_ERR_NO_BUFFER if there is no buffer with a history.
 */
int tb_pack(void);

#define TB_PACK_LEAST 6u /* a tracing call packs once this many slots wait */
#define TB_PACK_MOST 8u

/* Internal: how a number of bytes is shared out. Each size is for one CPU, unless it says so. */

#define TB_CLAMP_(value, least, most) \
	((value) < (least) ? (least) : (value) > (most) ? (most) : (value))

#define TB_PLAN_NAMES_(bytes) TB_CLAMP_((bytes) / 2048 * 3, 4, 96)
#define TB_PLAN_STRING_BYTES_(bytes)                            \
	((bytes) < 16384 ? TB_CLAMP_((bytes) / 2560, 1, 6) * 64 \
			 : TB_CLAMP_((bytes) / 1024, 16, 128) * 64)
#define TB_PLAN_SLOTS_(bytes) ((bytes) < 16384 ? 16 : (bytes) < 65536 ? 32 : 64)
#define TB_PLAN_SITES_(bytes) TB_CLAMP_((bytes) / 1024 * 7, 16, 63)

/* The room for the state that outlives the blocks; a multiple of 8. */
#define TB_KEPT_BYTES_(names) (((names) < 4 ? 4 : (names)) * 32)

/* An RTOS port's table of stacks and heaps, which "rtos_config.h" sizes. */
#define TB_PLAN_LEVEL_BYTES_ 0

/* The static variables of the runtime and of an RTOS port, for all CPUs. */
#define TB_PLAN_STATICS_(cpus)                                                              \
	(TB_PLAN_LEVEL_BYTES_ + 22 * sizeof(void *) + (cpus) * (200 + 8 * sizeof(void *)) + \
	 ((cpus) > 1) * ((cpus) + 2) * 64)

#define TB_PLAN_HISTORY_BYTES_(bytes, cpus, slots, names, string_bytes)                          \
	(((long long)(bytes) - (long long)(TB_PLAN_STATICS_(cpus) +                              \
					   TB_REGION_BYTES(cpus, slots, names, string_bytes))) / \
	 (cpus) / TB_REGION_ALIGN * TB_REGION_ALIGN)

#define TB_PLAN_BLOCK_ROOM_(history_bytes, kept_bytes, sites) \
	((history_bytes)-32 - (kept_bytes) - (sites)*16)
#define TB_PLAN_BLOCKS_(room) (((room) + 255) / 256)
#define TB_PLAN_LEAST_BLOCKS_ 3

struct tb_history_plan_ {
	uint32_t bytes; /* 0 for no history; a multiple of TB_REGION_ALIGN */
	uint32_t kept_bytes;
	uint32_t site_count;
	uint32_t block_count;
	uint32_t block_bytes;
};

#ifdef __cplusplus
}
#endif

#endif
