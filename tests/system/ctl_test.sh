#!/usr/bin/env bash
# tbuf ctl, on the buffer of a running process.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/puppet.sh
. "$ROOT/tests/support/puppet.sh"

logged() {
	tbuf list buffer --format csv --columns text | sed -n 's/^line //p' | xargs
}

gaps() {
	tbuf list buffer --format csv --columns type | grep -cx lost || true
}

test_classes_are_switched() {
	start_puppet
	tell "log 0 1"
	exits 0 tbuf ctl buffer disable log,irq
	contains "$(cat out)" "off: irq,log"
	tell "log 0 1" "irq 0 5" "ready 0 3"
	tbuf ctl buffer disable all enable log
	tell "log 0 1" "ready 0 4"
	equal "0 2" "$(logged)"
	equal ready "$(tbuf list buffer --format csv --columns type | grep -E 'ready|irq')"
}

test_a_freeze_and_a_thaw_leave_a_gap() {
	start_puppet
	tell "log 0 1"
	exits 0 tbuf ctl buffer freeze
	contains "$(cat out)" "frozen"
	tell "log 0 1" "log 1 1"
	exits 0 tbuf ctl buffer thaw
	contains "$(cat out)" "recording"
	tell "log 1 1"
	equal "0 3" "$(logged)"
	equal 1 "$(gaps)"
}

test_a_clear_forgets_entries_but_no_name() {
	start_puppet
	tell "create 0 7" "log 0 2" "log 1 2"
	tbuf ctl buffer clear
	tell "log 1 1" "ready 0 7"
	equal 4 "$(logged)"
	equal t7 "$(tbuf ready buffer --format csv --columns name | tail -1)"
}

# Every byte of both rings' slots, which are the end of the file but for a ring's 128 bytes of counts.
slot_bytes() {
	tail -c $((2 * $1 * 64 + 128)) buffer | head -c $(($1 * 64))
	tail -c $(($1 * 64)) buffer
}

test_a_clear_leaves_no_byte_of_an_entry() {
	TBUF_ENTRIES=256 start_puppet
	tell "log 0 300" "log 1 70"
	[ "$(slot_bytes 256 | tr -d '\0' | wc -c)" -gt 5000 ] || fail "those are not the slots"
	tbuf ctl buffer clear
	equal 0 "$(slot_bytes 256 | tr -d '\0' | wc -c)"

	tell "log 0 300"
	tbuf ctl mem:buffer clear
	equal 0 "$(slot_bytes 256 | tr -d '\0' | wc -c)"
	tell "log 0 1"
	exits 0 tbuf list buffer
	equal "670" "$(logged)$(cat err)"
}

test_a_clear_frees_a_discarding_ring() {
	TBUF_MODE=discard TBUF_ENTRIES=8 start_puppet
	tell "log 0 20"
	tbuf ctl buffer clear
	tell "log 0 2"
	equal "20 21" "$(logged)"
}

test_nothing_is_done_if_any_action_is_wrong() {
	start_puppet
	exits 2 tbuf ctl buffer freeze melt
	contains "$(cat err)" melt
	exits 2 tbuf ctl buffer freeze disable log,lok
	contains "$(cat err)" '"lok"'
	exits 2 tbuf ctl buffer freeze enable
	exits 0 tbuf ctl buffer
	contains "$(cat out)" recording
}

test_what_is_not_a_writable_buffer_is_refused() {
	start_puppet
	tbuf record buffer -o run.tb --duration 1ms
	exits 2 tbuf ctl run.tb freeze
	contains "$(cat err)" "is not a buffer (recording)"
	gzip -1 <buffer >buffer.gz
	exits 2 tbuf ctl buffer.gz freeze
}

run_tests
