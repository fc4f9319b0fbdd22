/*
 * Any CPU with C11 atomics. It has no cycle counter that we know of, so the port brings the clock.
 */
#ifndef TB_ARCH_H
#define TB_ARCH_H

#include "tb_atomics.h"

#define tb_arch_prefetch_to_write(address) __builtin_prefetch(address, 1)

#define TB_ARCH_HAS_CYCLES 0

#endif
