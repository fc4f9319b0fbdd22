# A script for programs/play.c from `seed`: every kind of event on three CPUs, beside a tick that is
# sometimes late. Its switches and interrupts are orderly, and the rest need make no sense.

function pick(count) {
	seed = seed * 16807 % 2147483647
	return seed % count
}

function say(text) {
	print time += pick(4) ? pick(12) : pick(150), cpu, text
}

function one_of(words,    list) {
	return list[pick(split(words, list)) + 1]
}

function is_running(thread) {
	return thread == running[0] || thread == running[1] || thread == running[2]
}

# The higher a thread's number, the longer it sleeps.
function switch_threads(    thread, verb) {
	thread = pick(pick(12) ? 7 : 11)
	if (thread && is_running(thread))
		return
	verb = running[cpu] ? one_of("preempt preempt sleep sleep wait wait_lock wait_reply handoff") : "preempt"
	if (running[cpu] && !pick(25))
		verb = "die"
	if (verb == "wait_lock")
		say("block " 1 + pick(3))
	if (verb == "wait_reply")
		say(pick(2) ? "ipc " 20 + pick(2) " " pick(3) : "ipc_thread " 1 + pick(6) " 1")
	if (verb == "handoff" && !thread)
		return
	if (thread && verb != "handoff" && pick(3))
		say("wake " thread)
	say(verb " " thread)
	running[cpu] = thread
}

function interrupt(irq) {
	say("irq " irq)
	if (pick(2))
		say("wake " 1 + pick(6))
	say("irq_exit " irq)
}

function call_or_return(    thread) {
	thread = running[cpu] ? running[cpu] : -cpu
	if (depth[thread] && pick(5) < (depth[thread] > 1 ? 3 : 1))
		say("return " calls[thread, depth[thread]--])
	else
		say("call " (calls[thread, ++depth[thread]] = 1 + pick(6)))
}

function other(    verb) {
	verb = one_of("acquire release begin end send receive alloc free syscall sysret reply rare")
	if (verb == "rare")
		verb = one_of("refuse depth heap stack lend space deliver deliver fault fault_exit ipi mask unmask name mark create")

	if (verb ~ /^(send|receive|refuse)$/)
		say(verb " " 5 + pick(2))
	else if (verb == "depth")
		say("depth " 5 + pick(2) " " pick(3) " 8")
	else if (verb == "alloc" || verb == "free")
		say(verb " 9 " 16 * pick(9) " " 1 + pick(99) " @" 1 + pick(3))
	else if (verb == "heap")
		say("heap 9 " pick(999) " 4096")
	else if (verb == "ipi")
		say("ipi " pick(3) " 3")
	else if (verb ~ /^(stack|lend|space|deliver|fault)$/)
		say(verb " " 1 + pick(6) " " 1 + pick(6))
	else if (verb == "reply" || verb == "create")
		say(verb " " 1 + pick(6))
	else
		say(verb " " 1 + pick(3))
}

BEGIN {
	running[0] = running[1] = running[2] = 0
	seed = seed * 7919 + 1
	loses = pick(2)
	for (step = 0; step < 1100; step++) {
		if (time + 300 >= due) {
			time = time > due ? time : due + (pick(20) ? 0 : 1700)
			print time, 0, "irq 1"
			print time, 0, "irq_exit 1"
			due = time - time % 1000 + 1000
		}
		cpu = pick(7) % 3
		kind = pick(12)
		if (kind < 3)
			switch_threads()
		else if (kind < 4)
			interrupt(2 + pick(2))
		else if (kind < 6)
			call_or_return()
		else if (loses && !pick(150))
			say("lost")
		else
			other()
	}
}
