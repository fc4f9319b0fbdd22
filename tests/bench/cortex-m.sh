#!/usr/bin/env bash
# What tbuf and barectf cost on a Cortex-M4 at -Os. Each figure is an image's excess over the same
# program with empty hooks, so the call sites count too. All are exact, on any host.
set -e
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

IMAGES=(none none-lto tbuf counters discard general small smallest barectf barectf-bare)

# Both tracers have this much for their events, which fixed_ram_bytes leaves out.
STORAGE_BYTES=4096

# A tracer that recorded nothing would be cheap. The last entry is a switch, after many.
check_tbuf() {
	local last number type
	last=$(tbuf list ram --format csv | tail -n 1)
	IFS=, read -r _ _ number type _ <<<"$last"
	[[ $type == switch && $number -gt 8192 ]] || fail "$1 ends in: $last"
}

check_counters() {
	tbuf list ram --format csv --columns pmc1,pmc2 | tail -n 1 | grep -qE '^[1-9][0-9]*,[0-9]+$' ||
		fail "the last entry lacks a counter"
}

# Its packet is full of rounds of four events, and only a switch names the first task.
check_barectf() {
	local switches
	switches=$(od -An -v -w4 -tu4 -j "$(board_offset storage_region)" -N $STORAGE_BYTES ram |
		grep -cw $((BOARD_RAM + $(board_offset tasks)))) || true
	[ "$switches" -ge $((STORAGE_BYTES / 128)) ] || fail "$1 holds $switches switches"
}

make -s -C "$ROOT" -j"$(getconf _NPROCESSORS_ONLN)" BUILD="${BUILD#"$ROOT"/}" \
	"${IMAGES[@]/#/firmware-bench-}" firmware-bench-freertos{,-history} >/dev/null
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

declare -A instructions stack flash ram
for image in "${IMAGES[@]}"; do
	board_dump m4 "bench-$image" -icount shift=7,sleep=off
	instructions[$image]=$(board_value instructions)
	stack[$image]=$(board_value stack)
	read -r text data bss _ < <(arm-none-eabi-size "$BOARD_ELF" | tail -n 1)
	flash[$image]=$((text + data))
	ram[$image]=$((data + bss))

	case $image in
	none*) ;;
	barectf*) check_barectf "$image" ;;
	*) check_tbuf "$image" ;;
	esac
	[ "$image" != counters ] || check_counters
done

# report PREFIX IMAGE BASELINE
report() {
	echo "$1switch_instructions $((instructions[$2] - instructions[$3]))"
	echo "$1linked_bytes $((flash[$2] - flash[$3]))"
	echo "$1stack_bytes $((stack[$2] - stack[$3]))"
	echo "$1fixed_ram_bytes $((ram[$2] - ram[$3] - STORAGE_BYTES))"
}

echo "cpu Cortex-M4, emulated by QEMU"
report barectf_ barectf none
echo "barectf_bare_switch_instructions $((instructions[barectf-bare] - instructions[none]))"
report small_ small none-lto
report "" tbuf none
echo "smallest_linked_bytes $((flash[smallest] - flash[none-lto]))"
for image in counters discard general; do
	echo "${image}_switch_instructions $((instructions[$image] - instructions[none]))"
done
echo "general_stack_bytes $((stack[general] - stack[none]))"

# report_freertos PREFIX IMAGE: what the port's hooks add in a mock of the kernel.
report_freertos() {
	board_dump m4 "$2" -icount shift=7,sleep=off
	equal "second yielded first" \
		"$(tbuf switches ram --format csv | columns "prev_name prev_state next_name" | tail -n 1)"
	equal "alloc heap_usage free heap_usage" "$(tbuf list ram --format csv | columns type | tail -n 4 | xargs)"
	echo "$1yield_instructions $(board_value yield)"
	echo "$1heap_pair_instructions $(board_value heap)"
}

report_freertos freertos_mock_ bench-freertos
report_freertos freertos_mock_history_ bench-freertos-history
