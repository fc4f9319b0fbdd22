/* Takes a lock that is a variable, one with a name, one inside a variable, and one that is a
 * number. */
#include <tbuf/tbuf.h>

static int bus_lock;
static int channel_locks[2];

int main(void)
{
	tb_name_object(&channel_locks[0], "given");
	tb_lock_acquire(&bus_lock);
	tb_lock_acquire(&channel_locks[0]);
	tb_lock_acquire(&channel_locks[1]);
	tb_lock_acquire(7);
	return 0;
}
