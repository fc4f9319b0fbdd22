# Replays the sorted rows of packets.awk as a viewer does. Prints each state that lasts: its name, the
# thread, its start, and its end or "open". A run has its CPU too, and no stay of no length splits it.
# Fails unless each CPU's switches form a chain.

function name_of(bits) {
	return bits == 0 ? "ready" : bits == 16 ? "dead" : bits == 8 ? "unknown" : "waiting"
}

function become(thread, now) {
	if (state[thread] !~ /^(running)?$/ && since[thread] != $1)
		print state[thread], thread, since[thread], $1
	state[thread] = now
	since[thread] = $1
}

# The CPU's thread has held it since its last switch, which was before now.
function hold(cpu) {
	if (cpu in holder && holder[cpu] == running[cpu] && held_until[cpu] == switched[cpu])
		return
	if (cpu in holder)
		print "running", holder[cpu], held_from[cpu], held_until[cpu], cpu
	holder[cpu] = running[cpu]
	held_from[cpu] = switched[cpu]
}

BEGIN { FS = "\t" }

$2 == "waking" && state[$5] !~ /running|ready/ { become($5, "ready") }

$2 == "switch" {
	if ($4 != $5 || $8 < 0 || $8 >= 2 ^ 31 || ($3 in running && running[$3] != $5)) {
		print "bad switch: " $0 >"/dev/stderr"
		exit 1
	}
	if ($3 in running && switched[$3] != $1) {
		hold($3)
		held_until[$3] = $1
	}
	if ($5)
		become($5, name_of($7))
	if ($8)
		become($8, "running")
	running[$3] = $8
	switched[$3] = $1
}

END {
	for (cpu in running) {
		hold(cpu)
		print "running", holder[cpu], held_from[cpu], "open", cpu
	}
	for (thread in state)
		if (state[thread] ~ /ready|waiting|unknown|dead/)
			print state[thread], thread, since[thread], "open"
}
