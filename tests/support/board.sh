# shellcheck shell=bash
# Boots firmware on an emulated board. A test sources this after shell.sh, and runs one board at a
# time in its own folder. A BOARD is one of examples/boards; an IMAGE is one of mk/firmware,
# or the path of an ELF file.
#
#   board_dump BOARD IMAGE [QEMU_OPTION...]    runs until board_halt(), and saves the RAM as "ram"
#   board_run BOARD IMAGE [QEMU_OPTION...]     runs until board_exit(), and fails unless with 0
#   board_start BOARD IMAGE [QEMU_OPTION...]   starts it in the background, for these:
#     board_await TEXT        waits for that on the serial port
#     board_monitor COMMAND   gives QEMU's monitor a command, and waits until it is done
#     board_save FILE         saves the RAM in use, which starts at address $BOARD_RAM
#     board_stop
#   board_value KEY           what board_report() printed for it, a line each time
#   board_offset SYMBOL       where that lies in the saved RAM
#
# The serial port goes to the file "serial", or to the QEMU character device in $BOARD_SERIAL. With
# $BOARD_SHARED_RAM set, the RAM is that file (not on m0).

BOARD_HANG_SECONDS=120
# shellcheck disable=SC2034 # for the tests
mapfile -t ALL_BOARDS < <(basename -s .mk "$ROOT"/examples/boards/*/*.mk)

# Sets BOARD_QEMU, BOARD_RAM, BOARD_SUCCESS and BOARD_ELF.
board_choose() {
	local semihosting=(-semihosting-config 'enable=on,target=native') kernel
	local arm=(qemu-system-arm "${semihosting[@]}")
	local silent=(-audiodev 'none,id=none' -global pl041.audiodev=none)
	BOARD_ELF=$2
	[[ $2 == */* ]] || BOARD_ELF=$BUILD/firmware/$1/$2.elf
	[ -f "$BOARD_ELF" ] || fail "there is no $BOARD_ELF: make firmware"

	kernel=$BOARD_ELF
	BOARD_SUCCESS=0
	case $1 in
	m0) BOARD_RAM=0x20000000 BOARD_QEMU=("${arm[@]}" -M microbit) ;;
	m3) BOARD_RAM=0x21000000 BOARD_QEMU=("${arm[@]}" -M mps2-an385) ;;
	m4) BOARD_RAM=0x21000000 BOARD_QEMU=("${arm[@]}" -M mps2-an386) ;;
	r5) BOARD_RAM=0 BOARD_QEMU=("${arm[@]}" -M versatilepb -m 16M -cpu cortex-r5 "${silent[@]}") ;;
	a15) BOARD_RAM=0x40000000 BOARD_QEMU=("${arm[@]}" -M virt -m 16M -cpu cortex-a15 -smp 2) ;;
	rv32 | rv64)
		BOARD_RAM=0x80000000
		BOARD_QEMU=("qemu-system-riscv${1#rv}" -M virt -m 16M -smp 4 -bios none)
		;;
	rv32-no-a)
		BOARD_RAM=0x80000000
		BOARD_QEMU=(qemu-system-riscv32 -M virt -m 16M -cpu 'rv32,a=false' -smp 2 -bios none)
		;;
	arm64)
		BOARD_RAM=0x40000000
		BOARD_QEMU=(qemu-system-aarch64 "${semihosting[@]}" -M virt -m 16M -cpu cortex-a53 -smp 4)
		;;
	x86-32 | x86-64)
		BOARD_RAM=0 BOARD_SUCCESS=3 kernel=multiboot.elf
		BOARD_QEMU=(qemu-system-x86_64 -m 16M -cpu 'qemu64,+pdpe1gb' -smp 2 -vga none)
		BOARD_QEMU+=(-device isa-debug-exit)
		x86_64-linux-gnu-objcopy -O elf32-i386 -R .bss -R .noinit -R .stacks "$BOARD_ELF" "$kernel"
		;;
	*) fail "there is no board \"$1\"" ;;
	esac

	BOARD_QEMU+=(-accel tcg -nic none -display none -kernel "$kernel")
	BOARD_QEMU+=(-serial "${BOARD_SERIAL:-file:serial}")
	[ -z "${BOARD_SHARED_RAM:-}" ] || BOARD_QEMU+=(-machine memory-backend=ram -object
		"memory-backend-file,id=ram,size=16M,mem-path=$BOARD_SHARED_RAM,share=on")
}

board_run() {
	local status=0
	board_choose "$1" "$2"
	timeout "$BOARD_HANG_SECONDS" "${BOARD_QEMU[@]}" -monitor none "${@:3}" 2>qemu.log || status=$?
	[ $status = "$BOARD_SUCCESS" ] || fail "$2 on $1 ended with $status: $(cat qemu.log serial)"
}

board_start() {
	board_choose "$1" "$2"
	rm -f monitor serial
	mkfifo monitor
	exec {BOARD_MONITOR}<>monitor
	timeout "$BOARD_HANG_SECONDS" "${BOARD_QEMU[@]}" -monitor stdio "${@:3}" \
		<monitor >monitor.log 2>qemu.log &
	BOARD_PID=$!
	BOARD_COMMANDS=0
}

# board_has COMMAND...: whether it succeeds, and a failure if it never can because QEMU has ended.
board_has() {
	"$@" && return
	kill -0 "$BOARD_PID" 2>/dev/null || "$@" || fail "QEMU ended: $(cat qemu.log serial)"
	return 1
}

board_await() {
	eventually board_has grep -saqF -- "$1" serial
}

board_has_prompted() {
	[ "$(grep -ac '^(qemu)' monitor.log)" -gt "$BOARD_COMMANDS" ]
}

board_monitor() {
	echo "$1" >&"$BOARD_MONITOR"
	BOARD_COMMANDS=$((BOARD_COMMANDS + 1))
	eventually board_has board_has_prompted
}

board_offset() {
	local address
	address=$(readelf -sW "$BOARD_ELF" | awk -v name="$1" '$8 == name { print $2 }')
	[ -n "$address" ] || fail "$BOARD_ELF has no symbol $1"
	echo $((0x$address - BOARD_RAM))
}

# An image with no symbols gives $BOARD_RAM_USED itself.
board_save() {
	board_monitor "memsave $BOARD_RAM ${BOARD_RAM_USED:-$(board_offset board_stack_top)} \"$1\""
	[ -s "$1" ] || fail "QEMU saved no RAM: $(tail -n 2 monitor.log)"
}

board_stop() {
	echo quit >&"$BOARD_MONITOR"
	wait "$BOARD_PID" || true
	exec {BOARD_MONITOR}>&-
}

board_dump() {
	board_start "$@"
	board_await halted
	board_save ram
	board_stop
}

board_value() {
	awk -v key="$1" '$1 == key { print $2 }' serial
}

# for_boards FUNCTION BOARD...: makes a test of it for each board.
for_boards() {
	local board
	for board in "${@:2}"; do
		eval "test_$1_${board//-/_}() { $1 $board; }"
	done
}
