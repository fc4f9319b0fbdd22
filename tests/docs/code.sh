# shellcheck shell=bash
# Gives the code that a page shows to the tool that a user would give it to.

CONTEXT=$ROOT/tests/docs/context.h
WARNINGS=(-std=c11 -O1 -Wall -Wextra -Wno-unused-parameter -Werror)
FRAGMENT=(-DFRAGMENT -Wno-unused-function -Wno-unused-const-variable)
HOST_CC=(cc "${WARNINGS[@]}" -Iinclude -c -o /dev/null)

# As the guide has it: the folder of `make dist-runtime`, and a tbuf_config.h beside the firmware.
BOARD_FOLDER=$BUILD/dist/tbuf-cortex-m
BOARD_CC=(arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -ffreestanding "${WARNINGS[@]}" -DON_BOARD
	-I. -I"$BOARD_FOLDER" -c -o /dev/null)

compile_program() {
	"${HOST_CC[@]}" "$1"
}

compile_configuration() {
	equal tbuf_config.h "$1"
	"${BOARD_CC[@]}" -include "$CONTEXT" "$BOARD_FOLDER/tbuf.c"
	"${BOARD_CC[@]}" "${FRAGMENT[@]}" -xc "$CONTEXT"
}

# compile_block FILE FENCE
compile_block() {
	local compiler=("${HOST_CC[@]}") before='' after=''
	[[ $2 != *on=board* ]] || compiler=("${BOARD_CC[@]}")
	[[ $2 != *in=function* ]] || before='void shown(void) {' after='}'
	grep -q '^#include' "$1" || compiler+=("${FRAGMENT[@]}")

	touch tbuf_config.h
	printf '%s\n' "$before" "$(cat "$1")" "$after" | "${compiler[@]}" -include "$CONTEXT" -xc -
}

# The boards suite goes on to build and boot the same lines.
check_cmake() {
	mkdir .cmake
	cp -r "$BOARD_FOLDER" .cmake/tbuf
	touch .cmake/main.c
	printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(firmware C)' \
		'add_executable(firmware main.c)' "$(cat "$1")" >.cmake/CMakeLists.txt
	cmake -Werror=dev -S .cmake -B .cmake/out
}

# Against an emulated board. What the commands save as trace.bin must open.
check_gdb() {
	stays_within_the_test "$(cat "$1")"
	provide_files " firmware.elf"
	start_gdb_target
	timeout "$COMMAND_HANG_SECONDS" gdb-multiarch -nx -batch -iex 'set debuginfod enabled off' \
		-ex "target remote $GDB_ADDRESS" -x "$1" firmware.elf
	tbuf info trace.bin >/dev/null
}

check_ld() {
	printf '%s\n' 'MEMORY { RAM : ORIGIN = 0x20000000, LENGTH = 64K }' \
		"SECTIONS { .bss : { *(.bss) } >RAM $(cat "$1") }" >.script.ld
	arm-none-eabi-as -o .empty.o </dev/null
	arm-none-eabi-ld --fatal-warnings -T .script.ld .empty.o -o .linked
}

# value_in MAKEFILE VARIABLE SETTING...
value_in() {
	make -s -f "$1" --eval "shown: ; @echo \$($2)" "${@:3}" shown
}

# A driver's Kbuild must have what the example driver gets, which the linux suite builds.
check_make() {
	equal "$(value_in Kbuild subdir-ccflags-y src=tree)" "$(value_in "$1" ccflags-y TBUF=tree)"
	equal "tree/$(value_in mk/module.mk MODULE_DIR BUILD=build)/Module.symvers" \
		"$(value_in "$1" KBUILD_EXTRA_SYMBOLS TBUF=tree)"
}
