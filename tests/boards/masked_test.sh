#!/usr/bin/env bash
# A clock that is made from SysTick misses the ticks that a mask hides, and must not claim them.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"

# Each "masked" is followed by a "ready" with the true length. The board's two readings lie outside.
never_gives_a_wrong_length_on() {
	board_dump "$1" masked -icount shift=4,sleep=off
	tbuf list ram --format csv --columns type,cycles,at_least,subject >rows
	equal "20 6 0" "$(awk -F, '
		$1 == "masked" { cycles = $2; at_least = $3; count++; exact += !at_least }
		$1 == "ready" { wrong += cycles > $4 || (!at_least && cycles < $4 - 500) }
		END { print count, exact, wrong }' rows)"
}

for_boards never_gives_a_wrong_length_on m0 m3

test_a_pending_tick_casts_no_doubt_on_a_timer_that_is_the_clock() {
	board_dump m3 masked-timer -icount shift=4,sleep=off
	equal "20 0" "$(tbuf list ram --format csv --columns type,at_least |
		awk -F, '$1 == "masked" { count++; doubted += $2 } END { print count, doubted }')"
}

run_tests
