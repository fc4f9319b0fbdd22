#!/usr/bin/env bash
# --follow on list, switches and ready: each row comes while the source is still open.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/puppet.sh
. "$ROOT/tests/support/puppet.sh"

# follow VIEW SOURCE COLUMNS: into the file VIEW.
follow() {
	local rows=$1
	tbuf "$1" "$2" --follow --format csv --columns "$3" >"$rows" 2>"$rows.err" &
	follower=$!
}

rows_come_while_a_cpu_is_silent() {
	local list switches ready
	follow list "$1" cpu,type,text && list=$follower
	follow switches "$1" cpu,prev,next,next_name && switches=$follower
	follow ready "$1" cpu,thread,name,by && ready=$follower

	tell "create 0 1" "create 0 2" "switch 0 0 1" "ready 0 2" "switch 0 1 2" "log 0 1"
	eventually has list "line 0"
	eventually has ready "^0,2,t2,1$"
	eventually has switches "^0,0,1,t1$"
	! has switches "^0,1,2" || fail "a switch came before its run had ended"

	tell "switch 0 2 0"
	eventually has switches "^0,1,2,t2$"
	end_with TERM "$list"
	end_with TERM "$switches"
	end_with TERM "$ready"
	equal "" "$(cat list.err switches.err ready.err)"
}

a_dead_writer_costs_one_entry() {
	follow list "$1" cpu,type,text
	tell "log 0 1" "abandon 1" "log 0 1" "log 1 1"
	kill_puppet
	eventually has list "line 2"
	eventually has list "line 1"
	end_with TERM "$follower"
	equal 1 "$(grep -c '^1,lost,"\?1 ' list)"
	equal 3 "$(grep -c "line " list)"
}

start_recorder() {
	tbuf record buffer --follow -o run.tb 2>record.err &
	recorder=$!
	eventually test -s run.tb
}

test_a_silent_cpu_holds_no_row_back() {
	start_puppet
	rows_come_while_a_cpu_is_silent buffer
}

test_a_silent_cpu_holds_no_row_of_a_growing_recording_back() {
	start_puppet
	start_recorder
	rows_come_while_a_cpu_is_silent run.tb
}

test_a_writer_that_died_in_mid_write_holds_no_row_back() {
	start_puppet
	a_dead_writer_costs_one_entry buffer
}

test_a_dead_writer_holds_no_row_of_another_cpu_back_from_a_recording() {
	start_puppet
	start_recorder
	follow list run.tb cpu,type,text
	tell "log 0 1" "abandon 1" "log 0 1"
	eventually has list "line 1"

	tell "log 1 1"
	end_with TERM "$recorder"
	wait "$follower"
	equal 1 "$(grep -c '^1,lost,"\?1 ' list)"
	equal 3 "$(grep -c "line " list)"
}

test_cpus_are_merged_in_the_order_of_writing() {
	start_puppet
	follow list buffer text
	for _ in {1..100}; do
		tell "log 0 1" "log 1 2"
	done
	eventually has list "line 299"
	end_with TERM "$follower"
	equal "$(seq -f 'line %g' 0 299)" "$(grep line list)"
}

test_following_a_recording_ends_when_its_recorder_is_killed() {
	start_puppet
	start_recorder
	follow list run.tb text
	tell "log 0 3"
	eventually has list "line 2"
	kill -KILL "$recorder"
	wait "$follower"
	contains "$(cat list.err)" "was not closed"
}

run_tests
