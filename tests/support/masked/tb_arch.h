/*
 * One CPU whose atomic instructions never succeed, so that each swap ends in tb_masked_cas(). The
 * mask does nothing: whatever a test runs in the middle of a write is an NMI.
 */
#ifndef TB_ARCH_H
#define TB_ARCH_H

#define TB_ARCH_MASKS 1
#define TB_ARCH_HAS_CYCLES 0

#define tb_arch_mask() 0
#define tb_arch_unmask(mask) ((void)(mask))

#ifdef NO_MONITOR
#define tb_arch_try_exclusive(word) ((void)(word), exclusive_store_succeeds())
bool exclusive_store_succeeds(void);
#endif

#ifdef FAILING_EXCLUSIVES
#define tb_arch_try_cas(word, old, value) false
#endif

#include "../../../arch/generic/tb_one_cpu.h"

/* Such cores have 4-byte words. The tests stay within the low half of this host's wider head. */
#define tb_arch_cas(word, old, value) \
	tb_arch_cas((volatile uint32_t *)(word), (uint32_t)(old), (uint32_t)(value))

#endif
