#!/usr/bin/env bash
# tbuf syscalls and ipc, with their budgets: on exact traces, and against the minikernel's own counts.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"
# shellcheck source=tests/support/servers.sh
. "$ROOT/tests/support/servers.sh"

# rows COMMAND COLUMNS [OPTION...]: of the file "trace", on one line.
rows() {
	tbuf "$1" trace --format csv --columns "$2" "${@:3}" | tail -n +2 | tr -d '\r' | xargs
}

SYSCALLS=('0 0 name_syscall 5' '0 0 name 6' '0 0 context 1' '10 0 syscall 5' '15 0 irq 1' '17 0 irq_exit 1'
	'20 0 fault 14 0x1000' '23 0 fault_exit' '30 0 wait 2' '40 0 sysret 0' '45 0 wake 1' '46 0 syscall 6'
	'50 0 die 1' '55 0 sysret -2' '60 0 syscall 5' '64 0 sysret 3' '65 0 fault_only 13 8' '70 0 syscall 7'
	'75 0 syscall 8' '175 0 mark')

test_system_calls_are_counted_and_split_into_time_on_and_off_the_cpu() {
	play 1 "${SYSCALLS[@]}"
	equal "6,1,0,4000,0,4000,0 7,1,0,,,, 8,1,0,100000,0,100000,1 c5,2,1,27000,22000,45000,0" \
		"$(rows syscalls name,count,errors,cpu,off_cpu,max,max_unfinished --sort name)"
	equal "c5,-2 6, c5,3 7, 8," "$(rows syscalls name,result --each)"
	equal "14,3000,0x1000 13,,0x8" "$(rows syscalls name,duration,address --each --by fault)"
	contains "$(tbuf why trace --of syscall --name c5)" "The system call c5 in 1 began at 0ns and took 45.00 us"
}

test_a_budget_on_a_system_call_holds_only_if_each_one_is_seen_whole() {
	play 1 "${SYSCALLS[@]}"
	tbuf check trace --max-syscall c5=45us --max-fault 14=3us
	exits 1 tbuf check trace --max-syscall c5=44us
	exits 1 tbuf check trace --max-fault 14=2us
	exits 1 tbuf check trace --max-syscall 8=99us
	exits 3 tbuf check trace --max-syscall 7=1s
}

# 4 calls 2, which is busy for 10 us. It works 7, is preempted by 3 for 20, calls 1 for 30, and sleeps for 40.
# Once answered, 4 is ready for 5.
ROUND_TRIP=('0 0 context 4' '0 0 wake 2' '10 0 ipc 7 9' '12 0 wait 2' '20 0 deliver 4 2' '23 0 wake 3' '23 0 preempt 3'
	'43 0 wait 2' '44 0 ipc 8 1' '44 0 deliver 2 1' '45 0 handoff 1' '73 0 reply 2 -5' '74 0 handoff 2'
	'75 0 sleep 0' '115 0 wake 2' '115 0 preempt 2' '116 0 reply 4' '117 0 wake 4' '122 0 wait 4' '130 0 mark')
PARTS=client,server,label,count,errors,total,queued,work,nested,preempted,blocked,unsplit

test_a_round_trip_is_split_into_parts_that_add_up() {
	play 1 "${ROUND_TRIP[@]}"
	equal "4,2,9,1,0,112000,10000,7000,30000,25000,40000,0 2,1,1,1,1,30000,1000,29000,0,0,0,0" "$(rows ipc $PARTS)"
	equal "4,2,9,0,0,27000,0,1000,6000,20000,0,0" "$(rows ipc $PARTS --since 23us --until 50us --name 9)"
	equal "2,1,-5" "$(rows ipc client,server,error --each --thread 1)"
	tbuf check trace --max-ipc 9=112us
	exits 1 tbuf check trace --max-ipc 9=111us
}

test_a_call_with_no_delivery_has_a_length_and_no_parts() {
	play 1 '0 0 context 1' '10 0 ipc 7 9' '12 0 wait 2' '30 0 wait 1' '33 0 reply 1'
	equal "1,,9,1,0,23000,,,,,,23000" "$(rows ipc $PARTS)"
}

test_a_forwarded_call_is_its_last_servers_and_a_dead_clients_is_an_at_least() {
	play 1 '0 0 context 1' '10 0 ipc 7 9' '10 0 deliver 1 2' '10 0 handoff 2' '20 0 deliver 1 3' '20 0 handoff 3' \
		'50 0 exit 1' '90 0 mark'
	equal "1,3,40000,40000,1" "$(rows ipc client,server,duration,work,unfinished --each)"
}

test_a_call_to_the_pager_nests_in_another() {
	play 1 '0 0 context 1' '10 0 ipc_thread 2 9' '12 0 ipc_thread 3 1' '12 0 deliver 1 3' '12 0 handoff 3' \
		'20 0 reply 1' '20 0 handoff 1' '22 0 deliver 1 2' '22 0 handoff 2' '52 0 reply 1' '52 0 handoff 1'
	equal "2,42000,12000,30000 3,8000,0,8000" "$(rows ipc server,duration,queued,work --each)"
}

test_a_job_lasts_through_its_wait_for_a_reply() {
	play 1 '0 0 create 1' '0 0 wake 1' '0 0 preempt 1' '10 0 ipc 7 9' '10 0 handoff 2 25' '500 0 reply 1' \
		'500 0 handoff 1' '510 0 sleep 0' '520 0 mark'
	exits 1 tbuf check trace --max-response t1=509us
	tbuf check trace --max-response t1=510us
}

test_an_ipi_lasts_from_its_send_to_its_handler() {
	play 2 '0 0 context 1' '0 1 context 2' '0 1 mark' '10 0 ipi 1 9' '12 0 ipi 1 9' '13 1 irq 8' '14 1 irq_exit 8' \
		'17 1 irq 9' '18 1 irq_exit 9'
	equal "9,0,1,2,7000,1" "$(rows ipc name,from_cpu,to_cpu,count,max,max_by --by ipi)"
	tbuf check trace --max-ipi 9=7us
	exits 1 tbuf check trace --max-ipi 9=6us
}

test_the_minikernel_s_own_counts_are_those_of_its_trace() {
	local cpus
	for cpus in 1 2; do
		TBUF_BUFFER=trace "$BUILD/minikernel-servers" --ticks 100 --cpus $cpus >report
		has_the_servers_counts trace report
	done
}

test_the_minikernel_has_an_inversion_through_its_server_unless_that_inherits() {
	TBUF_BUFFER=trace "$BUILD/minikernel-servers" --ticks 60 --cpus 1 >report
	equal "app fs indexer" "$(inversions trace)"
	equal , "$(rows threads lent,borrowed --thread fs)"

	TBUF_BUFFER=trace "$BUILD/minikernel-servers" --ticks 60 --cpus 1 --inherit >report
	equal "" "$(inversions trace)"
	equal "app backup" "$(rows threads name --where 'lent > 0' --sort name)"
	equal "disk fs" "$(rows threads name --where 'borrowed > 0' --sort name)"
}

run_tests
