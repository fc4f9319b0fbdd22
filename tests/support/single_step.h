/* Runs code one instruction at a time, with the x86 trap flag. */
#ifndef SINGLE_STEP_H
#define SINGLE_STEP_H

/*
 * Calls `body`, and after each instruction `at_step` (unless NULL) from a signal handler, with the
 * number of steps before it. Returns the number of steps, which includes a few of its own, or -1 on
 * a machine with no trap flag.
 */
long single_step(void (*body)(void), void (*at_step)(long step));

#endif
