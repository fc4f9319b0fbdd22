# shellcheck shell=bash
# The traces that both exports are tried on. Source it after shell.sh.
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/calls.sh
. "$ROOT/tests/support/calls.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# An import with a soft interrupt, a hard one inside it, and a loss.
write_ftrace() {
	cat >ftrace <<-'END'
		<idle>-0 [000] d..2 7.000010: sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=a b next_pid=7 next_prio=120
		a b-7 [000] ..s1 7.000020: softirq_entry: vec=3 [action=NET_RX]
		a b-7 [000] d.H1 7.000021: irq_handler_entry: irq=30 name=eth0
		a b-7 [000] d.H1 7.000022: irq_handler_exit: irq=30 ret=handled
		a b-7 [000] ..s1 7.000025: softirq_exit: vec=3 [action=NET_RX]
		CPU:0 [LOST 12 EVENTS]
		a b-7 [000] d..2 7.000090: sched_switch: prev_comm=a b prev_pid=7 prev_prio=120 prev_state=D ==> next_comm=swapper next_pid=0 next_prio=120
	END
}

# Writes "trace", with each kind of span and two masked sections.
play_spans_and_masks() {
	play 1 "0 0 name 1" "0 0 create 1" "0 0 create 2" "1 0 preempt 1" "10 0 begin 1" "20 0 object_begin 1" \
		"30 0 function_begin 1" "40 0 object_end 1" "50 0 function_end 1" "60 0 end 1" \
		"100 0 mask @0x1234" "300 0 unmask" "400 0 mask @0x2468" "600 0 preempt 2" "610 0 unmask"
}

# Writes "trace", in which thread 1 calls thread 2 on the fast path.
play_a_call() {
	play 1 "0 0 name_syscall 5" "0 0 create 1" "0 0 create 2" "0 0 wake 1" "1 0 preempt 1" "10 0 syscall 5" \
		"11 0 ipc 7 4" "11 0 deliver 1 2" "12 0 handoff 2" "30 0 fault 14 0x1000" "35 0 fault_exit" \
		"50 0 reply 1" "51 0 handoff 1" "60 0 sysret 0"
}

# on_every_input COMMAND: runs it on each trace in turn.
on_every_input() {
	local name
	for name in story odd gap counters rough; do
		scene $name
	done
	scene busy 1500
	write_ftrace
	awk -v seed=1 -f "$ROOT/tests/exports/random_trace.awk" >random
	TBUF_BUFFER=whole minikernel --ticks 60 --cpus 2 >/dev/null
	TBUF_BUFFER=servers "$BUILD/minikernel-servers" --ticks 60 --cpus 2 >/dev/null
	TBUF_BUFFER=wrapped TBUF_ENTRIES=256 minikernel --ticks 100 --cpus 4 >/dev/null
	contains "$(csv list wrapped type)" lost

	for name in story odd gap counters rough busy ftrace random whole servers wrapped; do
		echo "on $name"
		"$1" "$name"
	done
}

on_a_real_trace() {
	needs_data "$DATA/android-8cpu.ftrace.txt"
	"$1" "$DATA/android-8cpu.ftrace.txt"
}

# fits_in_little_memory OPTION...: exports a million entries, with a heap of 8 MB.
fits_in_little_memory() {
	scene busy 200000
	tbuf record busy -o recording
	(ulimit -d 8192 && tbuf export recording "$@")
}
