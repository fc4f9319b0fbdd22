# shellcheck shell=bash
# A real OpenOCD on a simulated Cortex-M3 (debug_port.h). A test sources this after shell.sh. Every
# port is one that the system chose, on the loopback address.
#
#   openocd_start RAM_FILE ADDRESS [COMMAND...]   the commands come before OpenOCD's `init`; sets
#                                                 OPENOCD and OPENOCD_GDB, which are sources
#   openocd_tcl COMMAND       runs it through the Tcl port, and prints the result
#   core_state                "running" or "halted", as the simulated core has it
#   core_halts                how often it has been halted
#   core_hits_a_breakpoint
#   openocd_stop

# openocd_port SERVICE
openocd_port() {
	sed -n "s/.*Listening on port \([0-9]*\) for $1 connections.*/\1/p" openocd.log | grep .
}

openocd_listens() {
	kill -0 "$OPENOCD_PID" 2>/dev/null || fail "OpenOCD ended: $(cat openocd.log)"
	openocd_port gdb >/dev/null && openocd_port tcl >/dev/null
}

# shellcheck disable=SC2034 # for the tests
openocd_start() {
	: >core.log
	: >openocd.log
	"$BUILD/tests/system/programs/jtag_board" "$1" "$2" >core.log &
	CORE_PID=$!
	eventually grep -q running core.log

	printf '%s\n' 'bindto 127.0.0.1' 'gdb_port 0' 'tcl_port 0' 'telnet_port disabled' \
		'adapter driver remote_bitbang' 'remote_bitbang host 127.0.0.1' \
		"remote_bitbang port $(sed -n 's/^jtag:.*://p' core.log)" 'transport select jtag' \
		'jtag newtap board cpu -irlen 4 -expected-id 0x4ba00477' \
		'dap create board.dap -chain-position board.cpu' \
		'target create board.cpu cortex_m -dap board.dap' "${@:3}" >openocd.cfg
	openocd -f openocd.cfg >openocd.log 2>&1 &
	OPENOCD_PID=$!
	eventually openocd_listens
	OPENOCD_GDB=gdb:127.0.0.1:$(openocd_port gdb)
	OPENOCD_TCL=$(openocd_port tcl)
	OPENOCD=openocd:127.0.0.1:$OPENOCD_TCL
}

openocd_tcl() {
	local link result
	exec {link}<>"/dev/tcp/127.0.0.1/$OPENOCD_TCL"
	printf '%s\032' "$1" >&"$link"
	IFS= read -r -d $'\032' -u "$link" result
	exec {link}>&-
	echo "$result"
}

core_state() {
	tail -n 1 core.log
}

core_halts() {
	grep -c halted core.log || true
}

openocd_sees_a_halt() {
	[ "$(openocd_tcl 'board.cpu curstate')" = halted ]
}

core_hits_a_breakpoint() {
	kill -USR1 "$CORE_PID"
	eventually openocd_sees_a_halt
}

openocd_stop() {
	kill "$OPENOCD_PID"
	wait "$OPENOCD_PID" "$CORE_PID" || true
}
