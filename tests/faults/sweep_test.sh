#!/usr/bin/env bash
# The sweep itself catches each way of taking a fault badly.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/faults/sweep.sh
. "$ROOT/tests/faults/sweep.sh"

# catches VERDICT KIND [OPTION...] -- VICE
catches() {
	exits 1 "$BUILD/faults/careless" "${@:2}"
	contains "$(cat out)" "$1"
}

test_a_careful_program_passes() {
	exits 0 "$BUILD/faults/careless" memory -- none
	equal "2 runs, 2 struck, 2 failed, 0 wrong" "$(cat out)"
	exits 0 "$BUILD/faults/careless" disk -- none
}

test_a_crash_a_silence_and_a_false_cause_are_caught() {
	catches "it crashed" memory -- crash
	catches "differs, and it did not fail" memory -- silence
	catches "does not name the cause" memory -- blame
}

test_a_good_file_that_is_lost_is_caught() {
	mkdir results
	echo good >results/file
	catches "changed or left files" disk -- clobber
	equal good "$(cat results/file)"
}

test_a_result_that_is_silently_short_or_made_up_is_caught() {
	seq 9 >victim
	catches "differs, with no warning" cut -f victim -- trust
	catches "made a row up" scribble -r -f victim -- trust
}

test_a_fault_that_never_strikes_proves_nothing() {
	seq 9 >victim
	catches "0 struck" disk -f victim -- trust
}

run_tests
