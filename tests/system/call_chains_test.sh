#!/usr/bin/env bash
# why through a chain of servers, and check's inversion through a server and cycle of calls.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# The parts of the delay that why chooses, on one line.
parts() {
	tbuf why trace --format csv --columns awaited,cause,id,time "$@" | tail -n +2 | tr -d '\r' | xargs
}

# The findings of check, on one line.
found() {
	exits 1 tbuf check trace --strict --format json
	jq -r '[.check, .worst_ns, if .unfinished then 1 else 0 end, .threads] | join(",")' out | xargs
}

# Thread 3 runs. 1 and 2 have run, and wait.
START=('0 0 context 1' '0 0 mark' '1 0 wake 2' '2 0 wait 2' '3 0 wake 3' '4 0 wait 3')

test_why_follows_a_fast_path_through_two_servers_to_the_stall() {
	play 1 "${START[@]}" '10 0 ipc 7 1' '10 0 deliver 3 2' '10 0 handoff 2' '30 0 ipc 8 2' \
		'30 0 deliver 2 1' '30 0 handoff 1' '50030 0 reply 2' '50030 0 handoff 2' '50040 0 reply 3' \
		'50040 0 handoff 3' '190000 0 ipc 7 1' '190000 0 deliver 3 2' '190000 0 handoff 2' \
		'190010 0 reply 3' '190010 0 handoff 3'
	equal "1,running,1,50000000 2,running,2,30000" "$(parts)"
	tbuf why trace >out
	contains "$(cat out)" "3 (priority 3) waited 50.03 ms for the reply to label 1 on 7"
	contains "$(cat out)" "Within that, 2 (priority 2) waited 50.00 ms for the reply to label 2 on 8"
}

test_why_explains_a_fast_path_that_logs_only_handoffs() {
	play 1 "${START[@]}" '10 0 handoff 2' '50010 0 handoff 3' '50020 0 mark'
	equal "2,running,2,50000000" "$(parts)"
}

# 3 calls 2, which has nothing to do for a second. Its next call takes 50 ms of work.
test_a_call_that_blocks_by_design_is_not_the_worst_delay() {
	local state call=('0 ipc 7 1' '0 deliver 3 2' '0 handoff 2')
	for state in 17 21; do
		play 1 "${START[@]}" "${call[@]/#/10 }" "20 0 handoff 1 $state" '21 0 sleep 0' '1000000 0 irq 5' \
			'1000000 0 wake 2' '1000000 0 irq_exit 5' '1000000 0 preempt 2' '1000010 0 reply 3' \
			'1000010 0 handoff 3 21' "${call[@]/#/1000020 }" '1050020 0 reply 3' '1050020 0 handoff 3 21' \
			"${call[@]/#/1050030 }" '1050040 0 sleep 0' '3000000 0 mark'
		equal "2,running,2,50000000" "$(parts)"
		equal "2,wait,5,999980000 2,running,2,20000" "$(parts --at 500ms)"
	done
}

test_a_server_that_waits_for_a_device_makes_its_client_late() {
	play 1 "${START[@]}" '10 0 ipc 7 1' '10 0 deliver 3 2' '10 0 handoff 2' '20 0 wait 0' '9020 0 irq 5' \
		'9020 0 wake 2' '9020 0 irq_exit 5' '9020 0 preempt 2' '9030 0 reply 3' '9030 0 handoff 3' \
		'9040 0 wake 1' '9940 0 wait 1'
	equal "2,wait,5,9000000 2,running,2,20000" "$(parts)"
}

# The states are those of a wait for a request, a lock and an event.
test_a_handoff_whose_state_gives_another_reason_is_no_call() {
	local state
	for state in 21 18 22; do
		play 1 "${START[@]}" '10 0 handoff 2' "510 0 handoff 3 $state" '90000 0 handoff 2' '90010 0 mark'
		equal "2,running,2,500000" "$(parts)"
	done
}

test_why_follows_the_server_of_a_call_that_timed_out_or_is_still_open() {
	local call=("${START[@]}" '10 0 ipc 7 1' '10 0 deliver 3 2' '10 0 handoff 2')
	play 1 "${call[@]}" '900 0 irq 5' '900 0 reply 3 -1' '902 0 wake 3' '903 0 irq_exit 5' '903 0 preempt 3'
	equal "2,running,2,890000 3,wait,5,2000 3,irq,5,1000" "$(parts)"

	play 1 "${call[@]}" '900 0 irq 5' '900 0 wake 3' '900 0 irq_exit 5' '900 0 preempt 3' '905 0 reply 3 -1'
	equal "2,running,2,890000" "$(parts)"

	play 1 "${call[@]}" '700 0 mark'
	equal "2,running,2,690000" "$(parts)"
	contains "$(tbuf why trace)" "which 2 had not given when the trace ended"
}

test_why_follows_a_wake_up_to_the_cpu_that_sent_its_interrupt() {
	play 2 '0 0 context 1' '0 0 mark' '0 1 context 2' '0 1 mark' '10 0 wait 0' '500 1 ipi 0 9' \
		'507 0 irq 9' '508 0 wake 1' '509 0 irq_exit 9' '509 0 preempt 1'
	equal "2,running,2,490000 1,wait,9,8000 1,irq,9,1000" "$(parts --with-wait)"
}

# call_while_2_runs SERVER: 3 calls that server, which thread 2 then preempts for 5 ms.
call_while_2_runs() {
	play 1 "${START[@]}" '10 0 ipc 7 1' "10 0 deliver 3 $1" "10 0 handoff $1" '20 0 wake 2' \
		'20 0 preempt 2' "5020 0 wait $1" '5030 0 reply 3' '5030 0 handoff 3' '5040 0 mark'
}

test_check_finds_an_inversion_through_a_server_less_urgent_than_its_client() {
	call_while_2_runs 1
	equal "priority-inversion,5000000,0,3 1 2" "$(found)"

	call_while_2_runs 4
	tbuf check trace --strict
}

test_check_finds_a_cycle_of_calls_and_not_a_chain() {
	local chain=("${START[@]}" '10 0 ipc 7 1' '10 0 deliver 3 2' '10 0 handoff 2' '20 0 ipc 8 1'
		'20 0 deliver 2 1' '20 0 handoff 1')
	play 1 "${chain[@]}" '30 0 ipc 7 2' '31 0 wait 0' '131 0 mark'
	equal "call-cycle,100000,1,1 2" "$(found)"

	play 1 "${chain[@]}" '30 0 ipc 9 2' '31 0 wait 0' '131 0 mark'
	tbuf check trace --strict

	play 1 "${chain[@]}" '30 0 ipc_thread 3 2' '31 0 wait 0' '231 0 irq 5' '231 0 reply 1 -1' \
		'231 0 wake 1' '232 0 irq_exit 5' '232 0 preempt 1' '240 0 mark'
	equal "call-cycle,200000,0,1 3 2" "$(found)"
}

test_a_cycle_may_pass_through_a_lock() {
	play 1 "${START[@]}" '5 0 acquire 6' '10 0 ipc 7 1' '10 0 deliver 3 2' '10 0 handoff 2' \
		'20 0 block 6' '20 0 wait_lock 0' '120 0 mark'
	equal "call-cycle,100000,1,2 3" "$(found)"
}

run_tests
