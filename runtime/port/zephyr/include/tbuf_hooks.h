/*
 * The functions that the kernel's hooks call. All are internal. `ip` is the address that the
 * kernel's function returns to, which is the application's call of it.
 *
 * Every source of the build sees this file, so it includes none of tbuf's headers.
 */
#ifndef TBUF_ZEPHYR_HOOKS_H
#define TBUF_ZEPHYR_HOOKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct arch_esf;
struct k_mem_slab;
struct k_msgq;
struct k_mutex;
struct k_queue;
struct k_sem;
struct k_thread;
struct k_timer;
struct k_work;
struct sys_heap;

#define TB_ZEPHYR_IP_ ((uintptr_t)__builtin_return_address(0))

enum tb_zephyr_wait_ {
	TB_ZEPHYR_SLEEP_,
	TB_ZEPHYR_LOCK_,
	TB_ZEPHYR_SEMAPHORE_,
	TB_ZEPHYR_SEND_,
	TB_ZEPHYR_RECEIVE_,
	TB_ZEPHYR_EVENT_,
};

/* scheduler.c */
void tb_zephyr_create_(const struct k_thread *thread);
void tb_zephyr_name_(const struct k_thread *thread);
void tb_zephyr_abort_(const struct k_thread *thread);
void tb_zephyr_suspend_(const struct k_thread *thread);
void tb_zephyr_ready_(const struct k_thread *thread);
void tb_zephyr_priority_(const struct k_thread *thread, int priority);
void tb_zephyr_yield_(bool yields);
void tb_zephyr_wait_(const void *object, enum tb_zephyr_wait_ wait, uintptr_t ip);
void tb_zephyr_switch_out_(void);
void tb_zephyr_switch_in_(void);

/* objects.c */
void tb_zephyr_locked_(const struct k_mutex *mutex, uintptr_t ip);
void tb_zephyr_unlock_(const struct k_mutex *mutex, uintptr_t ip);
void tb_zephyr_condvar_wait_(const void *condvar, uintptr_t ip);
void tb_zephyr_give_(const struct k_sem *sem, uintptr_t ip);
void tb_zephyr_sem_reset_(struct k_sem *sem);
void tb_zephyr_msgq_put_(const struct k_msgq *msgq, bool at_front, bool waits, uintptr_t ip);
void tb_zephyr_msgq_refused_(const struct k_msgq *msgq, uintptr_t ip);
void tb_zephyr_msgq_get_(const struct k_msgq *msgq, uintptr_t ip);
void tb_zephyr_msgq_get_blocking_(const struct k_msgq *msgq, uintptr_t ip);
void tb_zephyr_msgq_got_(const struct k_msgq *msgq, int result, uintptr_t ip);
void tb_zephyr_msgq_purge_(const struct k_msgq *msgq);
void tb_zephyr_send_(const struct k_queue *queue, const void *item, uintptr_t ip);
void tb_zephyr_send_list_(const void *queue, const void *head, const void *tail, uintptr_t ip);
void tb_zephyr_receive_(const void *queue, const void *item, uintptr_t ip);

/* memory.c */
void *tb_zephyr_alloc_(struct sys_heap *heap, void *block, size_t bytes, uintptr_t ip);
void tb_zephyr_k_free_(const void *block, uintptr_t ip);
void tb_zephyr_freed_(struct sys_heap *heap, const void *block, uintptr_t ip);
void tb_zephyr_realloc_(const struct sys_heap *heap, const void *old, uintptr_t ip);
void *tb_zephyr_reallocated_(struct sys_heap *heap, void *old, void *block, size_t bytes,
			     uintptr_t ip);
void tb_zephyr_slab_alloc_(const struct k_mem_slab *slab, const void *block, uintptr_t ip);
void tb_zephyr_slab_free_(const struct k_mem_slab *slab, const void *block, uintptr_t ip);

/* sections.c */
void tb_zephyr_expire_(struct k_timer *timer);
void tb_zephyr_work_(void (*handler)(struct k_work *), struct k_work *work);
unsigned int tb_zephyr_masked_(unsigned int key);
unsigned int tb_zephyr_unmask_(unsigned int key);

/* start.c; the second is Zephyr's z_fatal_error(), renamed */
uint64_t tb_zephyr_cycles_(void);
void tb_zephyr_fatal_error_(unsigned int reason, const struct arch_esf *esf);

#ifdef __cplusplus
}
#endif

#endif
