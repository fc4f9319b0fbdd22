#!/usr/bin/env bash
# A process that traces because of its environment alone: the variables, and what befalls the file.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

PROGRAM=$BUILD/tests/system/programs/no_setup
unset TBUF_MODE TBUF_COUNTERS
export TBUF_BUFFER=buffer TBUF_ENTRIES=64

# figure KEY: from the last run, or the last line if there were several.
figure() {
	awk -v key="$1" '$1 == key { value = $2 } END { print value }' out
}

# untraced MESSAGE: the program runs on, and says why in one line.
untraced() {
	exits 0 "$PROGRAM"
	equal untraced "$(cat out)"
	equal 1 "$(wc -l <err)"
	contains "$(cat err)" "$1"
}

test_without_a_file_nothing_is_made_or_said() {
	TBUF_BUFFER='' exits 0 "$PROGRAM"
	equal untraced "$(cat out err)"
	equal "err out" "$(echo *)"
}

test_the_variables_shape_the_buffer() {
	exits 0 "$PROGRAM"
	equal "1 64 0" "$(figure written) $(figure slots) $(figure discard)"
	TBUF_ENTRIES=1000 TBUF_MODE=discard exits 0 "$PROGRAM"
	equal "1 1024 1" "$(figure written) $(figure slots) $(figure discard)"
	equal "" "$(cat err)"
	equal "buffer err out" "$(echo *)"
}

test_the_buffer_identifies_the_program() {
	exits 0 "$PROGRAM"
	equal "$(readelf -n "$PROGRAM" | awk '/Build ID/ { print $3 }')" "$(figure build_id)"
	equal $(($(readelf -lW "$PROGRAM" | awk '$1 == "LOAD" && !seen++ { print $3 }'))) \
		$(($(figure start_less_load)))
	grep -qaF "executable=$(realpath "$PROGRAM")" buffer
}

test_bad_values_are_named() {
	local entries
	for entries in many 64k 7 0 -64 1e6 268435457 99999999999999999999999; do
		TBUF_ENTRIES=$entries untraced "TBUF_ENTRIES is \"$entries\"; give a whole number from 8"
	done
	TBUF_MODE=ring untraced 'TBUF_MODE is "ring"'
	TBUF_SWAP=rseq untraced 'TBUF_SWAP is "rseq"; give "locked" or "unlocked"'
	TBUF_BUFFER=missing/buffer untraced "missing/buffer: cannot open it: No such file"
	equal "err out" "$(echo *)"
}

test_a_bad_counter_costs_only_the_counter() {
	TBUF_COUNTERS=bogomips exits 0 "$PROGRAM"
	contains "$(cat err)" 'no counter is called "bogomips"'
	equal "1 ," "$(figure written) $(figure counters)"
	TBUF_COUNTERS=a,b,c exits 0 "$PROGRAM"
	contains "$(cat err)" "give one or two names"
}

test_counters_are_set_in_order_or_refused_by_name() {
	TBUF_COUNTERS='page-faults, task-clock' exits 0 "$PROGRAM"
	if [ -s err ]; then
		contains "$(cat err)" '"task-clock"'
		equal , "$(figure counters)"
	else
		equal page-faults,task-clock "$(figure counters)"
	fi
}

test_what_is_no_buffer_is_left_alone() {
	echo "a thesis" >buffer
	untraced "buffer: not a tbuf buffer"
	equal "a thesis" "$(cat buffer)"

	mkfifo pipe
	TBUF_BUFFER=pipe untraced "pipe: not a tbuf buffer"
	TBUF_BUFFER=. untraced ".: not a tbuf buffer"
}

test_an_empty_file_is_taken_and_a_link_is_followed() {
	touch target
	ln -s target buffer
	exits 0 "$PROGRAM"
	equal 1 "$(figure written)"
	equal "target 600" "$(readlink buffer) $(stat -c %a target)"
}

test_lack_of_space_is_an_error_and_keeps_the_old_trace() {
	exits 0 "$PROGRAM"
	cp buffer kept
	(
		ulimit -f 8
		untraced "buffer: cannot reserve"
		TBUF_BUFFER=new untraced "new: cannot reserve"
	)
	cmp buffer kept
	equal "buffer err kept out" "$(echo *)"
}

test_a_process_joins_a_living_writer_and_replaces_a_dead_one() {
	local boot
	exits 0 "$PROGRAM" "TBUF_ENTRIES=8 '$PROGRAM'"
	equal "2 64" "$(figure written) $(figure slots)"
	equal 1 "$(grep ^boot out | sort -u | wc -l)"

	boot=$(figure boot)
	exits 0 "$PROGRAM"
	equal 1 "$(figure written)"
	[ "$boot" != "$(figure boot)" ]
}

test_processes_that_start_together_share_one_buffer() {
	local i
	# shellcheck disable=SC2016 # the shell that the program starts expands it
	local meet='echo >>arrived; until [ $(wc -l <arrived) = 6 ]; do sleep 0.02; done'
	for i in 1 2 3 4 5 6; do
		"$PROGRAM" "$meet" >"out.$i" &
	done
	wait
	equal "written 6" "$(grep -h ^written out.* | sort -u)"
}

run_tests
