#!/usr/bin/env bash
# The minikernel's system calls, clients and servers on emulated boards.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/servers.sh
. "$ROOT/tests/support/servers.sh"

serves_on() {
	board_dump "$1" servers
	has_the_servers_counts ram serial
	equal "app fs indexer" "$(inversions ram)"
	equal "app,2 disk,1 fs,2" "$(tbuf threads ram --by space --where 'space > 0' --sort name \
		--format csv --columns name,threads | tail -n +2 | tr -d '\r' | xargs)"
}

test_on_a_cortex_m3() {
	serves_on m3
}

test_on_four_risc_v_harts() {
	serves_on rv64
}

run_tests
