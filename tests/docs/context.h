/*
 * The reader's own code, as the pages' C blocks imagine it. Nothing of tbuf's is declared here.
 *
 * A FRAGMENT is a block with no #include, which gets tbuf's headers from this file. ON_BOARD is
 * defined for one that belongs to firmware.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A kernel */

struct thread {
	int priority;
};

struct queue {
	int depth;
};

extern struct thread *thread, *prev, *next;
extern struct queue requests;
extern int bus_lock;

int run_kernel(void);
void save_to_flash(const void *bytes, size_t size);
bool uart_has_room(void);
void uart_put(uint8_t byte);
void wait_for_interrupt(void);
bool my_lbr_valid(unsigned int index);
bool my_lbr_missed(unsigned int index);
uint64_t my_lbr_from(unsigned int index);
uint64_t my_lbr_to(unsigned int index);
uint32_t my_lbr_cycles(unsigned int index);

/* Stand-ins for CMSIS and FreeRTOS, which are not part of this repository */

typedef long BaseType_t;
#define pdFALSE 0
extern void *jobs, *reader_task;

void SCB_CleanDCache_by_Addr(void *start, int32_t bytes);
void create_tasks_and_queues(void);
void vQueueAddToRegistry(void *queue, const char *name);
void vTaskStartScheduler(void);
void vTaskNotifyGiveFromISR(void *task, BaseType_t *woken);
void portYIELD_FROM_ISR(BaseType_t woken);

#if defined(FRAGMENT) && defined(ON_BOARD)

#include <tbuf/baremetal.h>
#include <tbuf/freertos.h>

#ifndef TB_HISTORY_BYTES
TB_DEFINE_BUFFER(trace, 16, 0, 0);
#endif

#elif defined(FRAGMENT)

#include <tbuf/profile.h>
#include <tbuf/tbuf.h>

/* A tool built on the reader */

extern struct tb_trace *trace;
extern struct tb_error error;
extern int state;

enum tb_next start(void *user);
enum tb_next on_ready(void *user, const void *event);
enum tb_next note_gap(void *user, const struct tb_gap *gap);
void report(void *user);
void use(const struct tb_ready_data *data);
void show(const char *function, uint64_t calls);
_Noreturn void fail(const char *message);

#endif
