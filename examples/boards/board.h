/*
 * What each emulated board gives its firmware. main() runs on CPU 0 with interrupts on and no timer
 * running; its result goes to board_exit().
 *
 * The board's own "board_machine.h" adds BOARD_CPUS, board_cpu(), BOARD_TIMER_IRQ, and a clock that
 * runs from reset: board_clock() and BOARD_CLOCK_HZ. BOARD_TRACE_CLOCK names the clock for tbuf,
 * where its default will not do, and BOARD_TRACE_CLOCK_HZ is the rate of tbuf's clock if that
 * differs.
 */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stdint.h>

#include "board_machine.h"

#define BOARD_TICK_HZ 1000u

int main(void);

/* Runs `entry` on each other CPU, with interrupts on. A CPU idles when it returns. */
void board_start_cpus(void (*entry)(void));

/* The serial port. Bytes go out as they are. */
void board_put(uint8_t byte);
void board_print(const char *text);
void board_print_number(uint32_t number);

/* Prints a line "key value". */
void board_report(const char *key, uint32_t value);

/* Has the calling CPU's timer interrupt call `handler`, BOARD_TICK_HZ times a second. */
void board_start_timer(void (*handler)(void));
void board_stop_timer(void);

/* Counts CPU 0's timer interrupts. */
extern volatile uint32_t board_ticks;

/* Masks this CPU's interrupts. Returns what board_unmask() needs to undo that. */
uintptr_t board_mask(void);
void board_unmask(uintptr_t before);

/* Sleeps until an interrupt. */
void board_idle(void);

/* Ends the emulator, with a status of 0 or not. */
_Noreturn void board_exit(int status);

/* Prints the line "halted" and stops this CPU, so that the host can read the RAM. */
_Noreturn void board_halt(void);

/* A warm reset. */
_Noreturn void board_reset(void);

/* An unexpected exception. Unless firmware has its own: freezes the buffer, reports and halts. */
void board_fault(uint32_t cause);

/* For the boards' own start-up and interrupt code. */
_Noreturn void board_boot(void);
void board_set_up(void);
void board_wake_cpus(void);
_Noreturn void board_run_other(void);
void board_tick(void);
void board_arm_timer(void);

#endif
