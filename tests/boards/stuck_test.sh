#!/usr/bin/env bash
# The minikernel on emulated boards: a deadlock that outlives its entries, a trigger, and muting.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"

# The emulated clocks count instructions, so a busy host delays nothing.
STEADY=(-icount 'shift=5,sleep=off')

# within LEAST MOST VALUE
within() {
	(($3 >= $1 && $3 <= $2)) || fail "$3 is not from $1 to $2"
}

names_the_deadlock() {
	exits 1 tbuf check --strict "$1"
	contains "$(cat out)" "found: deadlock"
	grep -qE 'logger:2 waits for the lock flash, which updater:3 took [0-9.]+ s before' out || fail "$(cat out)"
	contains "$(cat out)" "updater:3 waits for the lock spi, which logger:2 took"
}

test_a_deadlock_that_is_a_million_events_old_is_named() {
	local ms format
	board_dump m4 deadlocked "${STEADY[@]}"
	within 1000000 1001000 "$(board_value events)"
	ms=$(board_value stuck_ticks)

	tbuf info ram --format json >info.json
	within 500 5000 "$(jq .delivered info.json)"
	equal "logger waiting lock flash updater waiting lock spi" \
		"$(jq -r '.other_threads[] | select(.reason == "lock") | .name, .state, .reason, .on' info.json | xargs)"
	equal "flash updater spi logger" "$(jq -r '.held_locks | sort_by(.lock)[] | .lock, .name' info.json | xargs)"
	within $((ms - 3)) $((ms + 1)) "$(jq '.other_threads[] | select(.name == "logger") | .for_ns / 1e6 | floor' info.json)"
	names_the_deadlock ram

	contains "$(tbuf why ram --thread logger --with-wait 2>&1)" "for the lock flash, which updater:3 still held"
	tbuf record ram -o kept.tb
	names_the_deadlock kept.tb
	tbuf timeline ram >/dev/null
	for format in perfetto ctf; do
		tbuf export ram --to $format -o "out.$format"
	done
}

a_thread_that_never_runs_again_fires_its_trigger() {
	board_dump "$1" starved "${STEADY[@]}"
	tbuf info ram --format json >info.json
	equal "late victim 20000000" "$(jq -r '.freeze_reason, .trigger[0].name, .trigger[0].limit_ns' info.json | xargs)"

	# The tick, which is muted, finds the limit passed.
	tbuf why ram >out
	contains "$(cat out)" "This delay fired a trigger"
	grep -qE '^victim:2 .* was ready for 2[01]\.[0-9]+ ms, and had still not run' out || fail "$(cat out)"
	contains "$(cat out)" "hog:3 (priority 2) held CPU 0"
	contains "$(cat out)" "muted: irq tick"
	equal 0 "$(tbuf list ram --since 5ms --format csv --columns type 2>/dev/null | grep -c irq_enter || true)"
}
for_boards a_thread_that_never_runs_again_fires_its_trigger m0 m4

texts() {
	tbuf list ram --format csv --columns type,text 2>/dev/null
}

has_text() {
	texts >listed && grep -q "$1" listed
}

lacks_text() {
	texts >listed && grep -q switch listed && ! grep -q "$1" listed
}

test_ctl_mutes_by_name_and_by_number() {
	BOARD_SHARED_RAM=ram board_start m3 endless
	eventually has_text 'lock_acquire,bus'

	exits 0 tbuf ctl ram mute irq 1 mute object bus
	equal "muted: irq tick muted: object bus" "$(grep muted out | xargs)"
	eventually lacks_text 'irq_enter\|,bus'
	contains "$(tbuf threads ram)" "muted: irq tick (that time counts as the thread's or as idle); object bus ("

	exits 2 tbuf ctl ram mute object buss
	contains "$(cat err)" 'no object has the name "buss"'
	exits 2 tbuf ctl ram mute irq 0x100000000
	exits 2 tbuf ctl ram mute bus

	exits 0 tbuf ctl ram unmute irq tick
	equal "muted: object bus" "$(grep muted out)"
	eventually has_text 'irq_enter,tick'
	board_stop
}

run_tests
