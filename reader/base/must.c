/* Passes a failed allocation to the command line, which alone may end the process. */
#include "reader/base/must.h"

#include <stdatomic.h>
#include <stdbool.h>

static void (*end_process)(void *user);
static void *end_process_user;

void on_out_of_memory(void (*handler)(void *user), void *user)
{
	end_process = handler;
	end_process_user = user;
}

void die_out_of_memory(void)
{
	static _Atomic bool dying;

	/* Of two threads, the second waits for the first to end the process. */
	while (atomic_exchange(&dying, true))
		continue;
	if (end_process)
		end_process(end_process_user);
	__builtin_trap();
}
