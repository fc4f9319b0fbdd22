# shellcheck shell=bash
# What the pages take for granted: a checkout, the files that their commands name, and targets to
# connect to. Each is made when a command first names it.
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"

PROGRAMS=$BUILD/tests/system/programs
GDB_TARGET='gdb:localhost:[0-9]+'
TCP_TARGET='tcp:localhost:[0-9]+'
SERIAL_TARGET='serial:/dev/tty[A-Z]+[0-9]'

# Time is then a count of instructions, so a board's trace is the same on any host.
COUNTED_TIME=(-icount 'shift=3,sleep=off')
BOARD_CLOCK_HZ=25000000

unset TBUF_BUFFER TBUF_ENTRIES TBUF_MODE TBUF_COUNTERS TBUF_JOIN MAKEFLAGS

# A copy of the tree with the build in it, and a home of its own.
make_checkout() {
	local part
	for part in "$ROOT"/*; do
		case ${part##*/} in
		build) ;;
		examples | reader | tests) ln -s "$part" . ;; # large; see own_the_checkout
		*) cp -a "$part" . ;;
		esac
	done
	ln -s "$BUILD" build
	export HOME=$PWD/.home
	export PKG_CONFIG_PATH=$HOME/.local/lib/pkgconfig LD_LIBRARY_PATH=$HOME/.local/lib
	mkdir -p "$HOME/firmware"

	touch scripts/suites/extended
	only_check_names scripts/test scripts/suites/%s
	only_check_names scripts/bench tests/bench/%s.sh
}

# Replaces the links to the real reader and build with copies, for a page that changes and rebuilds them.
own_the_checkout() {
	[ -L build ] || return 0
	rm build reader
	cp -a "$ROOT/reader" .
	mkdir -p build/obj
	find "$BUILD/" -maxdepth 1 -type f -exec cp -a -t build {} +
	find "$BUILD/obj/" -mindepth 1 -maxdepth 1 -regex '.*/\(bpf\|reader\|runtime\)' -exec cp -a -t build/obj {} +
}

# only_check_names SCRIPT PATTERN: these two take minutes, and one of them is running this test.
only_check_names() {
	test -x "$1"
	# shellcheck disable=SC2016 # for the stand-in to expand
	printf '#!/bin/sh\nfor name; do ls "$(printf %s "$name")" || exit; done\n' "$2" >"$1"
}

# Files. make_NAME makes one, with "_" for the dot.

make_app_c() {
	cp tests/docs/app.c app.c
}

make_firmware_elf() {
	cp "$BUILD/firmware/m4/minikernel.elf" firmware.elf
}

make_ram_bin() {
	mkdir .dumped
	(cd .dumped && board_dump m4 minikernel "${COUNTED_TIME[@]}")
	mv .dumped/ram ram.bin
}

make_ram_hex() {
	provide_files " ram.bin"
	objcopy -I binary -O ihex ram.bin ram.hex
}

# QEMU drops ticks while the board sleeps, so the rate is not left to be measured by them.
make_trace_tb() {
	provide_files " ram.bin"
	tbuf record ram.bin -o trace.tb --tsc-hz $BOARD_CLOCK_HZ
}

make_servers_tb() {
	mkdir .served
	(cd .served && board_dump m3 servers "${COUNTED_TIME[@]}")
	tbuf record .served/ram -o servers.tb --tsc-hz $BOARD_CLOCK_HZ
}

make_minicom_cap() {
	mkdir .streamed
	(cd .streamed && board_start m3 streaming "${COUNTED_TIME[@]}" && board_await halted && board_stop)
	mv .streamed/serial minicom.cap
}

make_crash_bin() {
	"$PROGRAMS/dump_buffer" crash.bin
}

make_lbr_tbuf() {
	TBUF_BUFFER=lbr.tbuf "$PROGRAMS/brancher"
}

make_brstack_txt() {
	echo '401020 0x401010/0x401020/M/-/-/3  0x401030/0x401000/P/-/-/7' >brstack.txt
}

make_ftrace_txt() {
	cat >ftrace.txt <<-'END'
		# tracer: nop
		<idle>-0 [000] d..2. 1.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=sh next_pid=7 next_prio=120
		    sh-7 [000] d..2. 1.000100: sched_switch: prev_comm=sh prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
	END
}

# With its log, xray-log.prog.*
make_prog() {
	clang -fxray-instrument -fxray-instruction-threshold=1 tests/docs/app.c -o prog
	XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic' \
		XRAY_BASIC_OPTIONS=func_duration_threshold_us=0 ./prog
}

has_run_a_round() {
	[[ $(tbuf list kernel.tbuf 2>&1) == *"round 0 done"* ]]
}

# It runs until the test ends.
make_kernel_tbuf() {
	TBUF_BUFFER=kernel.tbuf "$BUILD/minikernel" --ticks 0 >/dev/null &
	eventually has_run_a_round
}

# provide_files COMMAND: those that it reads, unless they are there.
provide_files() {
	local maker file reads=${1//-o /-o}
	for maker in $(compgen -A function make_ | grep -vx make_checkout); do
		file=${maker#make_}
		file=${file/_/.}
		[[ -e $file || ! "$reads " =~ (\ |--[a-z_]+=)$file\  ]] || "$maker"
	done
	[[ $1 != *pkg-config* || -d $PKG_CONFIG_PATH ]] || env -u BUILD make install PREFIX="$HOME/.local"
}

# Targets. Each listens on a port of the loopback address that the system chose for it.

start_gdb_target() {
	[ -z "${GDB_ADDRESS:-}" ] || return 0
	mkdir .debugged
	cd .debugged || return
	board_start m4 minikernel "${COUNTED_TIME[@]}" -gdb tcp:127.0.0.1:0
	board_await halted
	board_monitor "info chardev"
	GDB_ADDRESS=$(grep -aom 1 '127\.0\.0\.1:[0-9]*' monitor.log)
	cd .. || return
}

# serve_stream ADDRESS: plays a board's stream to one reader, and then stays open.
serve_stream() {
	provide_files " minicom.cap"
	: >.socat
	socat -d -d -U "$1" FILE:minicom.cap,ignoreeof 2>.socat &
}

# start_targets COMMAND: sets AIMED to the command, with those targets in place of the ones it names.
start_targets() {
	local port
	AIMED=$1
	if [[ $1 =~ $GDB_TARGET ]]; then
		start_gdb_target
		AIMED=$(sed -E "s,$GDB_TARGET,gdb:$GDB_ADDRESS,g" <<<"$AIMED")
	fi
	if [[ $1 =~ $TCP_TARGET ]]; then
		serve_stream TCP4-LISTEN:0,bind=127.0.0.1
		eventually grep -q 'listening on' .socat
		AIMED=$(sed -E "s,$TCP_TARGET,tcp:$(grep -om 1 '127\.0\.0\.1:[0-9]*' .socat),g" <<<"$AIMED")
	fi
	if [[ $1 =~ $SERIAL_TARGET ]]; then
		port=$(mktemp -u .port-XXXXXX)
		serve_stream "PTY,link=$port,rawer,wait-slave"
		eventually test -e "$port"
		AIMED=$(sed -E "s,$SERIAL_TARGET,serial:$port,g" <<<"$AIMED")
	fi
}
