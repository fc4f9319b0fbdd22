# shellcheck shell=bash
# Writes schedules with exact times, as ftrace text.

# schedule: turns lines of "MICROSECONDS CPU EVENT" on standard input into a trace. Thread N is
# named tN and has priority N, and 0 is idle. The events:
#
#   switch STATE NEXT [PREV]   wake THREAD   enter IRQ   exit IRQ   begin SPAN   end   lost
schedule() {
	awk '
		function name(id) { return id ? "t" id : "swapper" }
		function emit(text) {
			printf "%s-%d [%03d] d.%s. %d.%06d: %s\n", name(on[$2]), on[$2], $2,
				depth[$2] ? "h" : ".", 100 + $1 / 1000000, $1 % 1000000, text
		}
		BEGIN { print "# tracer: nop" }
		$3 == "switch" {
			if (NF == 6)
				on[$2] = $6
			emit(sprintf("sched_switch: prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s" \
				" ==> next_comm=%s next_pid=%d next_prio=%d",
				name(on[$2]), on[$2], on[$2], $4, name($5), $5, $5))
			on[$2] = $5
		}
		$3 == "wake" { emit("sched_waking: comm=" name($4) " pid=" $4 " prio=" $4 " target_cpu=000") }
		$3 == "enter" { depth[$2]++; emit("irq_handler_entry: irq=" $4 " name=i" $4) }
		$3 == "exit" { emit("irq_handler_exit: irq=" $4 " ret=handled"); depth[$2]-- }
		$3 == "begin" { emit("tracing_mark_write: B|1|" $4) }
		$3 == "end" { emit("tracing_mark_write: E") }
		$3 == "lost" { print "CPU:" $2 " [LOST 5 EVENTS]" }'
}

# rounds DELAY...: t1 is woken each millisecond, is ready for that many microseconds, and runs 100.
rounds() {
	local delay at=0
	echo "0 0 switch R 0"
	for delay in "$@"; do
		printf '%s\n' "$at 0 wake 1" "$((at + delay)) 0 switch R 1" \
			"$((at + delay + 100)) 0 switch S 0"
		at=$((at + 1000))
	done
}
