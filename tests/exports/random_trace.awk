# Writes ftrace text for three CPUs from `seed`, with losses, ties, exits, switches that go unlogged,
# and interrupts that enter and exit in any order.

function pick(count) {
	seed = seed * 16807 % 2147483647
	return seed % count
}

function event(text) {
	printf "t-%d [%03d] d..2 7.%06d: %s\n", running[cpu], cpu, time, text
}

# Idle, or one of the CPU's own four threads, but not the one that runs.
function another(    thread) {
	do
		thread = pick(5)
	while ((thread ? 10 * cpu + thread : 0) == running[cpu])
	return thread ? 10 * cpu + thread : 0
}

function switch_to(thread) {
	event(sprintf("sched_switch: prev_comm=t prev_pid=%d prev_prio=1 prev_state=%s ==> " \
		      "next_comm=t next_pid=%d next_prio=1", running[cpu],
		      running[cpu] ? substr("RSDX", pick(4) + 1, 1) : "R", thread))
	running[cpu] = thread
	strayed[cpu] = 0
}

BEGIN {
	running[0] = running[1] = running[2] = 0
	for (step = 0; step < 2000; step++) {
		time += pick(3)
		cpu = pick(3)
		what = pick(20)
		if (what < 8)
			switch_to(another())
		else if (what < 12)
			event("sched_waking: comm=t pid=" 10 * pick(3) + pick(4) + 1 " prio=1 target_cpu=000")
		else if (what < 15)
			event("irq_handler_entry: irq=" pick(3) " name=device")
		else if (what < 18)
			event("irq_handler_exit: irq=" pick(3) " ret=handled")
		else if (what == 18)
			printf "CPU:%d [LOST %d EVENTS]\n", cpu, pick(9) + 1
		else if (!strayed[cpu]++)
			running[cpu] = another()
	}
}
