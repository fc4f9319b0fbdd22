/* The C11 memory model's operations on plain words, for every CPU that has compare-and-swap. */
#ifndef TB_ATOMICS_H
#define TB_ATOMICS_H

#include <tbuf/format.h>

/* These take a pointer to a uint32_t, or to a uint64_t where that is the word size. */
#define tb_arch_load(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define tb_arch_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define tb_arch_store(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)
#define tb_arch_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

/* Whether `*pointer` was `old`, and is now `value`. Fully ordered, and never fails spuriously. */
#define tb_arch_cas(pointer, old, value) __sync_bool_compare_and_swap(pointer, old, value)

#endif
