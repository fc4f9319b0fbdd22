/*
 * The C11 memory model's operations on plain words, for every CPU that has compare-and-swap.
 * runtime/ring.h says which order each access needs. GCC 12 and Clang 14 give at least these:
 *
 *                 AArch64                     Armv7-M                 RISC-V
 *   load_acquire  ldar                        ldr; dmb                lw; fence r,rw
 *   store_release stlr                        dmb; str                fence rw,w; sw or amoswap
 *   acquire       dmb ishld                   dmb                     fence r,rw
 *   cas           casal, or ldaxr; stlxr, or  dmb; ldrex; strex; dmb  lr.aqrl; sc.aqrl, or
 *                 ldxr; stlxr; dmb                                    fence rw,w; lr.aq; sc.aq
 */
#ifndef TB_ATOMICS_H
#define TB_ATOMICS_H

#include <tbuf/format.h>

/* For what every write loads: a variable that another CPU stores to must not come before it. */
#define TB_ARCH_STARTS_A_LINE __attribute__((aligned(64)))

/* These take a pointer to a uint32_t, or to a uint64_t where that is the word size. */
#define tb_arch_load(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define tb_arch_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define tb_arch_store(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)
#define tb_arch_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

/* Makes an acquire of each load before it. */
#define tb_arch_acquire() __atomic_thread_fence(__ATOMIC_ACQUIRE)

/*
 * Whether `*pointer` was `old`, and is now `value`. It never fails spuriously. Success acquires and
 * releases. Rely on no more: Clang's form for AArch64 is not a full barrier, and a failure has no
 * store that could release.
 */
#define tb_arch_cas(pointer, old, value) __sync_bool_compare_and_swap(pointer, old, value)

#endif
