#!/usr/bin/env bash
# The bytes on the line for each of the minikernel's events, over 10 s of an emulated Cortex-M3.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
set -e

make -s -C "$ROOT" BUILD="${BUILD#"$ROOT"/}" firmware-wire-{sched,all,history,text,cost} >/dev/null
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$scratch"' EXIT
cd "$scratch"

# measure IMAGE PREFIX: all that the port sent counts, even the kernel's closing report.
measure() {
	board_start m3 "$1" -icount shift=4,sleep=off
	board_await halted
	board_stop

	tbuf list serial --format csv --columns type 2>err | tail -n +2 >types
	equal 0 "$(grep -c '^lost$' types)"
	equal "$(board_value switches) $(board_value wakeups)" \
		"$(grep -c '^switch$' types) $(grep -c '^ready$' types)"
	awk -v key="$2" -v bytes="$(wc -c <serial)" \
		'END { printf "%s_events %d\n%s_bytes_per_event %.2f\n", key, NR, key, bytes / NR }' types
}

# With that shift an instruction takes 128 ns, which is 3.2 ticks of the board's clock.
board_run m3 wire-cost -icount shift=7,sleep=off
echo "wire_instructions_per_event $(($(board_value ticks) * 10 / 32 / $(board_value events)))"

measure wire-all wire_all_classes
measure wire-history wire_history
measure wire-text wire_text
measure wire-sched wire
