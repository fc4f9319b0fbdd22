#!/usr/bin/env bash
# The events of tbuf/kernel.h in the model: handoffs, modes, spaces, migrations and lent time.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# rows COMMAND COLUMNS [OPTION...]: of the file "trace", on one line.
rows() {
	tbuf "$1" trace --format csv --columns "$2" "${@:3}" | tail -n +2 | tr -d '\r' | xargs
}

test_each_event_is_listed_in_words() {
	play 2 '0 0 create 1' '0 0 create 2' '0 0 name_syscall 5' '0 0 name 7' '1 0 space 1 3' \
		'2 0 context 1' '3 0 syscall 5' '4 0 syscall 6 9' '5 0 sysret -2' '6 0 fault 14 0x1000' \
		'7 0 fault_exit' '8 0 fault_only 13 0x20' '9 0 ipi 1 4' '10 0 ipc 7 8' \
		'11 0 ipc_thread 2 8' '12 0 deliver 1 2' '13 0 lend 1 2' '14 0 handoff 2 25' '15 0 reply 1 3'
	tbuf list trace --since 1us --format csv --columns type,text | tail -n +2 | tr -d '\r' >listed
	diff - listed <<-EOF
		thread_space,t1:1 is in space 3 p3
		syscall_enter,c5
		syscall_enter,6(9)
		syscall_exit,result=-2
		fault_enter,14 at 0x1000
		fault_exit,
		fault,13 at 0x20
		ipi_send,4 to CPU 1
		ipc_call,o7 label 8
		ipc_call,t2:2 label 8
		ipc_deliver,t1:1 to t2:2
		lend_time,t2:2 lender=t1:1
		handoff,t1:1 [1] reply -> t2:2 [2]
		ipc_reply,t1:1 error=3
	EOF
}

# The partner and the duration of each entry of that type.
pairs() {
	rows list partner,duration --where "type == $1"
}

test_list_pairs_an_exit_with_its_own_threads_entry() {
	play 1 '0 0 context 1' '10 0 syscall 5' '12 0 fault 14 0' '13 0 fault 13 0' '16 0 fault_exit' \
		'20 0 fault_exit' '21 0 fault 14 0' '22 0 wait 2' '25 0 sysret 0' '26 0 syscall 6' '27 0 syscall 7' \
		'30 0 sysret 0' '31 0 sysret 0' '32 0 syscall 8' '33 0 die 1' '40 0 sysret -2' '41 0 fault_exit' \
		'42 0 create 2' '43 0 wait 2' '44 0 sysret 0' '45 0 syscall 5' '46 0 lost' '47 0 sysret 0'
	equal ", 9,3000 , 0,30000 , 20," "$(pairs syscall_exit)"
	equal "2,3000 1,8000 ," "$(pairs fault_exit)"
}

test_list_pairs_a_reply_with_its_clients_innermost_call() {
	play 1 '0 0 context 1' '10 0 ipc 7 9' '12 0 ipc_thread 3 1' '13 0 handoff 3' '14 0 ipc 8 1' '20 0 reply 1' \
		'21 0 irq 4' '22 0 reply 1 -1' '23 0 irq_exit 4' '24 0 reply 1' '25 0 lost' '26 0 reply 3'
	equal "1,8000 0,12000 , 3," "$(pairs ipc_reply)"
}

# switches_by FORM: the same schedule with handoffs, or with a ready event before each switch.
switches_by() {
	local step
	printf '%s\n' '0 0 create 1' '0 0 create 2' '0 0 create 3' '0 0 wake 1' '1 0 preempt 1'
	for step in '10 2' '30 3' '60 2' '100 1' '150 3'; do
		[ "${step% *}" != 150 ] || echo '140 0 irq 4'
		if [ "$1" = handoff ]; then
			echo "${step% *} 0 handoff ${step#* }"
		else
			printf '%s\n' "${step% *} 0 wake ${step#* }" "${step% *} 0 wait ${step#* }"
		fi
	done
	printf '%s\n' '155 0 irq_exit 4' '160 0 mark' '160 0 flush'
}

scheduler_views() {
	tbuf switches "$1" --format csv --columns time,prev,next,readier,ready_irq,wait,ready,run
	tbuf ready "$1" --format csv --columns all
	tbuf ready "$1" --legacy --format csv --columns all
	tbuf threads "$1" --format csv
	tbuf why "$1" --thread t1 --at 100us --with-wait --format csv
}

test_a_handoff_is_a_ready_event_and_a_switch_in_every_view_and_form() {
	local lines form
	mapfile -t lines < <(switches_by ready | grep -v flush)
	play 1 "${lines[@]}"
	scheduler_views trace >expected

	mapfile -t lines < <(switches_by handoff)
	play_stream 1 "${lines[@]}"
	mv trace stream
	play 1 "${lines[@]::${#lines[@]}-1}"
	equal "1,0,,1000,9000 2,1,,0,20000 3,2,,0,30000 2,3,,0,40000 1,2,,0,50000 3,1,4,0," \
		"$(rows switches next,ready_by,ready_irq,ready,run)"
	tbuf record trace --output recording
	for form in trace stream recording; do
		scheduler_views $form | diff expected -
	done
}

test_a_handoff_to_a_thread_that_is_ready_keeps_its_ready_time() {
	play 1 '0 0 context 1' '0 0 wake 2' '30 0 handoff 2' '40 0 mark'
	equal 2,30000 "$(rows switches next,ready)"
}

test_a_client_waits_for_a_reply_whichever_half_of_the_call_its_kernel_names() {
	play 1 '0 0 context 1' '0 0 ipc 7 1' '1 0 handoff 2 21' '9 0 reply 1' '9 0 handoff 1 21' '10 0 ipc 7 1' \
		'11 0 reply 1 -1' '12 0 handoff 2 21' '15 0 mark'
	equal 8000,3000 "$(rows threads wait_reply,wait_receive --thread 1)"
}

MODES=('0 0 context 1' '0 0 mark' '10 0 syscall 5' '15 0 irq 1' '17 0 irq_exit 1' '20 0 fault 14 16'
	'23 0 fault_exit' '30 0 wait 2' '40 0 sysret 0' '45 0 wake 1' '50 0 preempt 1' '55 0 sysret -2'
	'60 0 fault 14 16' '64 0 fault_exit' '70 0 mark')

test_user_kernel_and_interrupt_time_add_up_to_the_run_time() {
	play 1 "${MODES[@]}"
	equal "1,21000,27000,2000,50000 2,10000,10000,0,20000" "$(rows threads thread,user,kernel,irq,run)"
	equal "1,5000,23000 2,10000,10000" "$(rows threads thread,user,kernel --since 12us --until 62us)"
	contains "$(tbuf threads trace)" "user"
}

test_time_with_a_missing_exit_or_a_loss_in_it_belongs_to_neither_mode() {
	play 1 '0 0 context 1' '0 0 mark' '10 0 syscall 5' '30 0 syscall 6' '34 0 sysret 0' '40 0 mark' \
		'41 0 lost' '42 0 mark' '50 0 sysret 0' '57 0 syscall 1' '59 0 die 0'
	equal 17000,6000 "$(rows threads user,kernel --thread 1)"
}

test_a_thread_that_makes_no_system_call_has_no_known_mode() {
	play 1 '0 0 context 1' '0 0 syscall 1' '10 0 preempt 2' '20 0 mark'
	equal , "$(rows threads user,kernel --thread 2)"
}

test_lent_time_goes_to_the_first_lender_until_the_reply() {
	play 1 '0 0 context 1' '0 0 ipc 7 1' '5 0 lend 1 2' '10 0 handoff 2' '20 0 ipc 8 1' '20 0 lend 2 3' \
		'22 0 handoff 3' '30 0 irq 1' '33 0 irq_exit 1' '50 0 reply 2' '51 0 handoff 2' \
		'60 0 reply 1' '65 0 handoff 1' '70 0 mark'
	equal "1,46000,0 2,0,21000 3,0,25000" "$(rows threads thread,lent,borrowed --sort thread)"
}

test_a_migration_is_a_run_on_another_cpu_than_the_last() {
	play 2 '0 0 preempt 1' '10 0 preempt 2' '20 1 preempt 1' '30 1 preempt 0' '40 1 preempt 1' \
		'50 1 preempt 0' '60 0 preempt 1' '70 0 mark'
	equal "1,2 2,0" "$(rows threads thread,migrations --where 'thread > 0' --sort thread)"
	equal 1 "$(rows threads migrations --thread 1 --cpu 1)"
	equal 1 "$(rows threads migrations --thread 1 --since 25us)"
}

# The id 3 lives twice: in space 7, and then in space 8.
SPACES=('0 0 create 1' '0 0 space 1 7' '0 0 create 2' '0 0 space 2 8' '0 0 create 3' '0 0 space 3 7'
	'0 0 preempt 1' '10 0 preempt 2' '30 0 preempt 3' '70 0 exit 3' '70 0 die 4' '75 0 create 3'
	'75 0 space 3 8' '78 0 preempt 3' '178 0 mark')

test_the_time_of_a_thread_that_has_run_in_two_spaces_counts_for_neither() {
	# Thread 2 is moved before it first runs.
	play 1 '0 0 space 1 7' '0 0 space 2 7' '0 0 space 2 8' '0 0 preempt 1' '90 0 space 1 8' '100 0 preempt 2' '105 0 mark'
	equal ",(several spaces),100000 8,p8,5000" "$(rows threads space,name,run --by space --where 'run > 0')"
	equal 8 "$(rows threads space --thread 1)"
}

test_threads_are_grouped_and_selected_by_space_and_name() {
	play 1 "${SPACES[@]}"
	equal "8,p8,2,120000 7,p7,2,50000 ,(no known space),1,8000" \
		"$(rows threads space,name,threads,run --by space --where 'run > 0')"
	equal "t3,2,140000,2" "$(rows threads name,threads,run,switches --by name --limit 1)"
	equal "3,40000 1,10000" "$(rows threads thread,run --space p7)"
	equal "3,100000" "$(rows threads thread,run --space 8 --thread t3)"
	equal "1 2" "$(rows switches next --space p7 --until 10us)"
	exits 0 tbuf threads trace --space nowhere
	contains "$(cat err)" '--space "nowhere" matches no space'
}

# 1 and 2 are in space 7 before 3 names it, and 4 never is told. Once all have exited, 5 has that id.
test_a_name_is_the_spaces_own_and_not_that_of_the_thread_that_gave_it() {
	play 1 '0 0 space 1 7 0' '0 0 space 2 7 1' '0 0 space 3 7 2' '0 0 space 4 7 0' '0 0 preempt 1' '1 0 die 2' \
		'3 0 die 3' '7 0 die 4' '15 0 die 5' '15 0 space 5 7 3' '31 0 mark'
	equal "7,p3,1,16000 7,p2,4,15000" "$(rows threads space,name,threads,run --by space --where 'run > 0')"
	equal "4 3 2 1" "$(rows threads thread --space p2)"
}

test_an_old_thread_that_exits_stays_in_its_named_process() {
	local lines
	mapfile -t lines < <(seq -f '%g 0 mark' 1100)
	play 1 '0 0 space 1 1' '0 0 space 2 1' '0 0 preempt 2' "${lines[@]}" '1101 0 space 2 1 0' '1102 0 die 1' \
		'1103 0 mark'
	equal "1,p1,2" "$(rows threads space,name,threads --by space --where 'run > 0')"
}

test_a_space_is_known_after_its_entry_has_been_overwritten() {
	local lines
	mapfile -t lines < <(seq -f '%g 0 mark' 1100)
	play 1 '0 0 create 1' '0 0 space 1 0x7fedcba987' '0 0 preempt 1' "${lines[@]}"
	equal "" "$(rows list type --where 'type == thread_space')"
	equal "1,0x7fedcba987,p$((0x7fedcba987))" "$(rows threads thread,space,space_name)"
}

test_a_function_that_leaves_the_kernel_is_not_charged_the_time_in_user_mode() {
	play 1 '0 0 preempt 1' '0 0 call 3' '10 0 syscall 1' '11 0 call 1' '15 0 call 2' '18 0 sysret 0' \
		'1018 0 syscall 1' '1019 0 call 1' '1023 0 call 2' '1026 0 sysret 0' '2026 0 syscall 1' \
		'2030 0 sysret 0' '2040 0 return 3'
	equal "f1,14000,8000 f2,6000,6000 f3,2040000,2026000" "$(rows profile function,total,self --sort function)"
}

run_tests
