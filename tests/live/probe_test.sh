#!/usr/bin/env bash
# An emulated board that runs on, with a real OpenOCD on its RAM: the stream over RTT, and the source
# openocd:. The simulated core counts its halts.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/openocd.sh
. "$ROOT/tests/support/openocd.sh"

STEPS=300

# start IMAGE [QEMU_OPTION...]
start() {
	BOARD_SHARED_RAM=ram board_start m3 "$@"
	board_await started
	openocd_start ram "$BOARD_RAM"
	TARGET=("$OPENOCD" --elf "$BOARD_ELF" --timeout 100)
}

# allow STEP: lets the firmware log up to there.
allow() {
	openocd_tcl "mww $((BOARD_RAM + $(board_offset allowed))) $1" >/dev/null
}

has_passed() {
	[ $(($(openocd_tcl "read_memory $((BOARD_RAM + $(board_offset passed))) 32 1"))) -ge "$1" ]
}

follow() {
	tbuf list "$@" --follow --format csv --columns type,text >rows 2>err &
	FOLLOWER=$!
}

has_step() {
	grep -q "step $1\$" rows
}

stop() {
	kill "$FOLLOWER"
	wait "$FOLLOWER"
	equal 0 "$(core_halts)"
	openocd_stop
	board_stop
}

# rtt_serve CHANNEL: sets RTT_PORT.
rtt_serve() {
	openocd_tcl "rtt server start 0 $1" >/dev/null
	RTT_PORT=$(openocd_port rtt | tail -n 1)
}

# As docs/live.md has it. The firmware's clock counts instructions, so a slow host is never absent.
follow_rtt() {
	start "$1" -icount shift=0
	openocd_tcl "rtt setup $((BOARD_RAM + $(board_offset board_data))) 0x10000 \"SEGGER RTT\""
	openocd_tcl "rtt start; rtt polling_interval 1"
	rtt_serve "$(board_value channel)"
	follow "tcp:127.0.0.1:$RTT_PORT" --timeout 0
	eventually grep -q "accepting 'rtt' connection" openocd.log
	allow $STEPS
	eventually has_step $STEPS
	equal "$(seq -f 'step %g' $STEPS)" "$(sed -n 's/^log,//p' rows)"
	equal "" "$(grep lost rows || true)"
}

test_rtt_carries_the_stream() {
	follow_rtt rtt
	equal 0 "$(board_value channel)"
	stop
}

test_rtt_carries_the_stream_beside_the_applications_console() {
	local link line
	follow_rtt rtt-console
	equal 2 "$(board_value channel)"
	equal 1 "$(head -c 64K ram | grep -ao 'SEGGER RTT' | wc -l)"

	rtt_serve 0
	exec {link}<>"/dev/tcp/127.0.0.1/$RTT_PORT"
	read -r -u "$link" line
	equal "the application's" "$line"
	stop
}

test_with_no_reader_a_flush_returns() {
	start rtt
	allow $STEPS
	board_await "done"
	openocd_stop
	board_stop
}

test_openocd_follows_and_controls_a_running_board() {
	start probed
	follow "${TARGET[@]}"
	allow 100
	eventually has_step 100

	contains "$(tbuf ctl "${TARGET[@]}" disable log)" "off: irq,log"
	allow 200
	eventually has_passed 200
	tbuf ctl "${TARGET[@]}" enable log >/dev/null
	allow $STEPS
	eventually has_step $STEPS
	equal "$(seq -f 'step %g' 100 && seq -f 'step %g' 201 $STEPS)" "$(sed -n 's/^log,//p' rows)"

	tbuf ctl "${TARGET[@]}" freeze >/dev/null
	equal "9 entries hidden" "$(tbuf hide "${TARGET[@]}" --where 'text ~ "step [0-9]$"')"
	equal 191 "$(tbuf list ram 2>/dev/null | grep -c step)"
	tbuf ctl "${TARGET[@]}" clear >/dev/null
	equal 0 "$(tbuf list ram --all 2>/dev/null | grep -c step)"
	stop
}

run_tests
