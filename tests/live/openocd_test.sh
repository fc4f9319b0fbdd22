#!/usr/bin/env bash
# The source gdb: against a real OpenOCD. The simulated core says in which state it was left.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/dump.sh
. "$ROOT/tests/support/dump.sh"
# shellcheck source=tests/support/openocd.sh
. "$ROOT/tests/support/openocd.sh"

RAM=0x20000000
# OpenOCD's `init` gives an empty event its default again.
NO_HALT='init; [target current] configure -event gdb-attach {}'

# start [COMMAND...]: sets BOARD, the arguments that name the buffer.
start() {
	make_buffer
	openocd_start buffer $RAM "$@"
	BOARD=("$OPENOCD_GDB" "--address=$RAM" --timeout=100)
}

# lists_all [OPTION...]
lists_all() {
	exits 0 tbuf list "${BOARD[@]}" --format csv "$@"
	diff expected out
}

is_sure_of_the_state() {
	equal "tbuf: warning: OpenOCD removes any breakpoints and watchpoints when a debugger connects" \
		"$(grep OpenOCD err)"
}

follow() {
	tbuf list "${BOARD[@]}" --follow --format csv >rows 2>err &
	FOLLOWER=$!
	eventually grep -q , rows
}

has_halted() {
	[ "$(core_halts)" -ge "$1" ]
}

core_is() {
	[ "$(core_state)" = "$1" ]
}

is_stopped() {
	[ "$(cut -d' ' -f3 "/proc/$1/stat")" = T ]
}

test_by_default_a_running_board_runs_on_and_tbuf_says_so() {
	start 'debug_level 3'
	lists_all
	equal running "$(core_state)"
	contains "$(cat err)" "OpenOCD cannot tell whether the target ran before tbuf connected, so it is left running"
	grep -q 'first acknowledgment after entering noack mode' openocd.log
}

test_by_default_a_board_that_its_user_halted_is_not_resumed_in_silence() {
	start
	openocd_tcl halt
	lists_all --target halted
	equal halted "$(core_state)"
	equal 1 "$(core_halts)"

	lists_all
	contains "$(cat err)" "left running; --target halted keeps it halted"
}

test_by_default_a_board_at_a_breakpoint_stays_there() {
	start
	core_hits_a_breakpoint
	lists_all
	equal halted "$(core_state)"
	equal 1 "$(core_halts)"
}

test_a_detach_event_that_resumes_is_told_of() {
	start 'board.cpu configure -event gdb-detach { resume }'
	core_hits_a_breakpoint
	lists_all
	contains "$(cat err)" "the target is halted, but OpenOCD resumes it when tbuf disconnects"
	eventually core_is running
}

test_in_no_halt_mode_reading_never_halts() {
	start "$NO_HALT"
	lists_all
	is_sure_of_the_state

	# OpenOCD gives zeros for the whole of a read that begins before the RAM.
	BOARD=("$OPENOCD_GDB" --scan=0x1fffe400+16K --timeout=100)
	lists_all
	equal 0 "$(core_halts)"
}

test_in_no_halt_mode_ctl_and_hide_write_and_the_board_runs_on() {
	start "$NO_HALT"
	cp buffer twin
	tbuf ctl twin disable irq
	exits 0 tbuf ctl "${BOARD[@]}" disable irq
	is_sure_of_the_state
	equal running "$(core_state)"
	cmp twin buffer

	tbuf hide twin --cpu 1
	exits 0 tbuf hide "${BOARD[@]}" --cpu 1
	equal running "$(core_state)"
	cmp twin buffer
	has_halted 2
}

test_clear_wipes_the_same_bytes_as_in_a_file() {
	start "$NO_HALT"
	cp buffer twin
	tbuf ctl twin clear
	exits 0 tbuf ctl "${BOARD[@]}" clear
	cmp twin buffer
	equal running "$(core_state)"
}

test_in_no_halt_mode_a_board_that_its_user_halted_stays_halted() {
	start "$NO_HALT"
	openocd_tcl halt
	lists_all
	is_sure_of_the_state
	exits 0 tbuf ctl "${BOARD[@]}" disable irq
	contains "$(tbuf ctl buffer)" "off: irq"
	equal halted "$(core_state)"
	equal 1 "$(core_halts)"

	exits 0 tbuf info "${BOARD[@]}" --target running
	equal running "$(core_state)"
}

test_ctrl_z_and_ctrl_c_leave_a_followed_board_running() {
	set -m # SIGTSTP does not stop an orphaned process group
	start
	follow
	for _ in 1 2 3 4 5; do
		eventually has_halted $(($(core_halts) + 1))
		# With OpenOCD stopped while the core is halted, tbuf is sure to be holding the core.
		until kill -STOP "$OPENOCD_PID" && eventually is_stopped "$OPENOCD_PID" && core_is halted; do
			kill -CONT "$OPENOCD_PID"
			sleep 0.003
		done
		kill -TSTP "$FOLLOWER"
		kill -CONT "$OPENOCD_PID"
		eventually is_stopped "$FOLLOWER"
		eventually core_is running
		kill -CONT "$FOLLOWER"
	done

	kill -INT "$FOLLOWER"
	wait -f "$FOLLOWER"
	equal running "$(core_state)"
}

test_a_reply_after_the_timeout_leaves_the_board_running() {
	start 'board.cpu configure -event gdb-attach { halt; sleep 2000 }'
	exits 2 tbuf list "$OPENOCD_GDB" --address $RAM --timeout 1
	contains "$(cat err)" "took over 1 s to answer"
	equal 1 "$(core_halts)"
	equal running "$(core_state)"
}

run_tests
