/* The trap flag raises SIGTRAP after each instruction; the handler itself runs without it. */
#include "single_step.h"

#include <signal.h>
#include <stddef.h>

#ifdef __x86_64__

#define TRAP_FLAG 0x100ul

static void (*hook)(long step);
static volatile long steps;

static void on_trap(int signal)
{
	(void)signal;
	if (hook)
		hook(steps);
	steps++;
}

long single_step(void (*body)(void), void (*at_step)(long step))
{
	struct sigaction action = { .sa_handler = on_trap };
	struct sigaction before;

	hook = at_step;
	steps = 0;
	sigaction(SIGTRAP, &action, &before);

	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
	body();
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);

	sigaction(SIGTRAP, &before, NULL);
	return steps;
}

#else

long single_step(void (*body)(void), void (*at_step)(long step))
{
	(void)body;
	(void)at_step;
	return -1;
}

#endif
