#!/usr/bin/env bash
# What the packed history holds and costs on a Cortex-M4 at -Os, with 8192 bytes and a clock of
# 168 MHz. Costs are the excess over the same workload with a ring alone. All are exact, on any host.
set -e
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"

make -s -C "$ROOT" -j"$(getconf _NPROCESSORS_ONLN)" BUILD="${BUILD#"$ROOT"/}" \
	firmware-bench-{no-,bare-,}history >/dev/null
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

flash_bytes() {
	arm-none-eabi-size "$BOARD_ELF" | awk 'END { print $1 + $2 }'
}

# The runtime's variables in the image, its region among them.
ram_bytes() {
	arm-none-eabi-nm -S -t d "$BOARD_ELF" | awk '$3 ~ /^[bBdD]$/ && $4 ~ /^tb_/ { n += $2 } END { print n }'
}

board_dump m4 bench-no-history -icount shift=7,sleep=off
ring_instructions=$(board_value instructions)
ring_flash=$(flash_bytes)

# The bytes of the image's functions and constants that come from the packer and its encoder.
packer_bytes() {
	local objects=$BUILD/obj/firmware/m4/$1-runtime/runtime
	arm-none-eabi-nm -S -t d "$BOARD_ELF" | awk 'NR == FNR { own[$3]; next }
		$3 ~ /^[tTrR]$/ && $4 in own { n += $2 } END { print n }' \
		<(arm-none-eabi-nm --defined-only "$objects"/{history,block_encode}.c.o) -
}

# measure PREFIX IMAGE
measure() {
	board_dump m4 "$2" -icount shift=7,sleep=off
	[ "$(ram_bytes)" -le 8192 ] || fail "tbuf takes $(ram_bytes) bytes of RAM"

	# The dump was taken where the firmware counted the fewest. Its one gap is the wrap.
	tbuf list ram --format csv --columns type 2>err | tail -n +2 >types
	equal 1 "$(grep -c '^lost$' types)"
	equal "$(board_value fewest)" "$(grep -vc '^lost$' types)"

	echo "$1events_in_8k $(board_value fewest)"
	awk -v prefix="$1" -v events="$(board_value events)" -v bytes="$(board_value bytes)" \
		-v instructions=$(($(board_value instructions) - ring_instructions)) 'BEGIN {
		printf "%spack_bytes_per_event %.2f\n", prefix, bytes / events
		printf "%spack_instructions_per_event %.0f\n", prefix, instructions / events
	}'
	echo "$1pack_longest_pause_instructions $(board_value longest)"
	echo "$1pack_code_bytes $(packer_bytes "$2")"
	echo "$1history_linked_bytes $(($(flash_bytes) - ring_flash))"
	echo "$1history_ram_bytes $(ram_bytes)"
}

measure no_states_ bench-bare-history
measure "" bench-history
