/* The CPUs that taskset or a cpuset has left to this thread. */
#include <sched.h>

#include "reader/os/worker.h"

unsigned int usable_cpus(void)
{
	cpu_set_t allowed;

	/* It fails only on a machine with more CPUs than the set holds. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return CPU_SETSIZE;
	return (unsigned int)CPU_COUNT(&allowed);
}
