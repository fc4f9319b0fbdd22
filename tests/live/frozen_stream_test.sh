#!/usr/bin/env bash
# A stream's header says that the buffer is frozen before the last entries have been sent.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"

listens() {
	sed -n 's/.*listening on.*:\([0-9]*\)$/\1/p' socat.log | grep .
}

# The line is slow, and stays open at the end as a serial port does.
test_record_waits_for_the_entries_from_before_a_freeze() {
	local sender
	board_start m3 panic
	board_await halted
	board_stop

	# shellcheck disable=SC2094 # the log only says when the reader has connected
	while IFS= read -r line; do
		printf '%s\n' "$line"
		eventually grep -qs 'starting data transfer' socat.log
		sleep 0.2
	done <serial | socat -d -d -u STDIN,ignoreeof TCP-LISTEN:0,bind=127.0.0.1 2>socat.log &
	sender=$!
	eventually listens

	exits 0 tbuf record "tcp:127.0.0.1:$(listens)" -o run.tb --timeout 0
	kill $sender 2>/dev/null || true
	contains "$(cat err)" "the buffer is frozen"
	equal "$(seq -f 'step %g' 38 100)" "$(tbuf list run.tb 2>/dev/null | grep -o 'step.*')"
}

run_tests
