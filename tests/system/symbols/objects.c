/*
 * Takes a lock that is a variable, one with a name, one inside a variable, and one that is a
 * number.
 */
#include <tbuf/tbuf.h>

static int bus_lock;
static int channel_locks[2];

/* As a port's. */
static void tb_myos_wake(uintptr_t thread)
{
	tb_ready(thread);
}

int main(void)
{
	tb_name_object(&channel_locks[0], "given");
	tb_lock_acquire(&bus_lock);
	tb_lock_acquire(&channel_locks[0]);
	tb_lock_acquire(&channel_locks[1]);
	tb_lock_acquire(7);

	tb_switch(0, 0, TB_PREEMPTED, 1, 1);
	tb_block(&bus_lock, TB_WAIT_LOCK);
	tb_switch(1, 1, TB_WAIT_LOCK, 2, 1);
	tb_myos_wake(1);
	tb_switch(2, 1, TB_PREEMPTED, 1, 1);
	return 0;
}
