#!/usr/bin/env bash
# Processes and system calls in ftrace text.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# text TASK BODY...: a switch to thread 11, and then one line of that task for each body.
text() {
	local task=$1 us=10 body
	echo "  $task [000] d..2. 5.000001: sched_switch: prev_comm=x prev_pid=11 prev_prio=120 prev_state=R ==> next_comm=x next_pid=11 next_prio=120"
	for body in "${@:2}"; do
		printf '  %s [000] ..... 5.%06d: %s\n' "$task" $((us += 10)) "$body"
	done
}

calls() {
	tbuf list trace --format csv --columns text --where 'type ~ syscall' "$@" | tail -n +2 | tr -d '"' | sed s/result=// | xargs -d '\n'
}

test_each_form_gives_the_call_and_its_result() {
	local forms=(
		'sys_enter: NR 3 (ffffffff, 0, 0, 0, 0, 0)' 'sys_exit: NR 3 = -9'
		'sys_enter: id=3 args=ARRAY[ff, ff]' 'sys_exit: id=3 ret=-9'
		'sys_close(fd: ffffffff)' 'sys_close -> 0xfffffffffffffff7'
		'sys_close(fd: ffffffff)' 'sys_close -> 0xfffffff7'
		'syscalls:sys_enter_close: fd: 0xffffffff' 'syscalls:sys_exit_close: 0xfffffffffffffff7'
		'sys_enter_close: __syscall_nr=3 fd=0x3' 'sys_exit_close: __syscall_nr=3 ret=-9'
	)
	for ((i = 0; i < ${#forms[@]}; i += 2)); do
		text x-11 "${forms[@]:i:2}" >trace
		[[ $(calls --arch x86_64) == close*" -9" ]] || fail "${forms[i]}: $(calls --arch x86_64)"
	done
}

test_the_calls_named_exit_are_entries_and_a_traced_function_is_none() {
	text x-11 'sys_exit_group(error_code: 0)' 'sys_exit(error_code: 0)' 'sys_exit_group <-do_syscall_64' \
		'sys_enter_exit_group: error_code: 0x0' >trace
	equal "syscall_enter syscall_enter text syscall_enter" \
		"$(tbuf list trace --format csv --columns type | tail -n +3 | xargs)"
}

test_numbers_are_named_only_where_the_architecture_shows() {
	local ends='sched_process_exit: comm=x pid=11 prio=120'
	text x-11 'sys_enter: NR 63 ()' 'sys_enter: NR 231 ()' "$ends" >trace
	equal "uname exit_group" "$(calls)"
	text x-11 'sys_enter: NR 63 ()' 'sys_enter: NR 94 ()' "$ends" >trace
	equal "read exit_group" "$(calls)"

	text x-11 'sys_enter: NR 94 ()' 'sys_exit: NR 94 = 0' "$ends" >trace
	exits 0 calls
	equal "94 0" "$(cat out)"
	contains "$(cat err)" --arch
	equal "lchown 0" "$(calls --arch x86_64)"
	exits 2 tbuf list trace --arch vax
}

test_a_call_by_number_and_by_name_counts_once() {
	text x-11 'sys_enter: NR 6 ()' 'sys_close()' 'sys_exit: NR 6 = 0' 'sys_close -> 0x0' 'sys_enter: NR 6 ()' >trace
	equal "close 0 close" "$(calls)"
}

counts() {
	tbuf syscalls "$1" --format csv --columns name,count,errors,interrupted --sort name "${@:2}" | tail -n +2 | xargs
}

test_a_call_that_a_signal_breaks_off_is_no_error() {
	local code bodies=()
	for code in 511 512 513 514 515 516 517; do
		bodies+=('sys_enter: NR 0 ()' "sys_exit: NR 0 = -$code")
	done
	text x-11 "${bodies[@]}" >trace
	equal read,7,3,4 "$(counts trace --arch x86_64)"
	tbuf record trace --arch x86_64 -o recording
	equal read,7,3,4 "$(counts recording)"

	text x-11 'sys_read()' 'sys_read -> 0xfffffffffffffe00' 'sys_read()' 'sys_read -> 0x1' >trace
	equal read,2,0,1 "$(counts trace)"
}

test_a_return_from_a_signal_has_no_result() {
	text x-11 'sys_enter: NR 15 ()' 'sys_exit: NR -1 = -4' 'sys_enter: NR 15 ()' 'sys_exit: NR -1 = -512' >trace
	equal "15 ? 15 ?" "$(calls)"
	equal ,2,0,0 "$(counts trace | sed 's/^15//')"

	# On RISC-V the number at the exit is a register of the interrupted code too.
	text x-11 'sys_enter: NR 139 ()' 'sys_exit: NR 63 = -4' >trace
	equal rt_sigreturn,1,0,0 "$(counts trace --arch riscv64)"
	equal "" "$(tbuf syscalls trace --arch riscv64 --each --format csv --columns name,result | sed -n 's/^rt_sigreturn,//p')"

	text x-11 'sys_enter: NR -1 ()' 'sys_exit: NR -1 = -38' >trace
	contains "$(counts trace)" ,1,1,0
}

test_user_and_kernel_times_are_unknown_unless_every_call_is_traced() {
	modes() {
		tbuf threads "$1" --format csv --columns user,kernel --thread 11 | tail -n 1
	}
	text x-11 'sys_enter: NR 0 ()' 'sys_exit: NR 0 = 1' 'sys_enter: NR 0 ()' >trace
	equal 29000,10000 "$(modes trace)"
	text x-11 'sys_enter: NR 0 ()' 'sys_enter: NR 0 ()' >trace
	equal , "$(modes trace)"
	text x-11 'sys_read()' 'sys_read -> 0x1' 'sys_read()' >trace
	equal , "$(modes trace)"
	tbuf record trace -o recording
	equal , "$(modes recording)"
	contains "$(tbuf info trace)" "enable raw_syscalls"
}

test_a_damaged_call_is_a_loss() {
	text x-11 'sys_close(fd: 3)' 'sys_close -> 0xzz' 'sys_close(fd: 3)' >trace
	contains "$(tbuf info trace)" "1 lost"
}

test_the_tgid_gives_the_process() {
	for task in 'x-11 (     10)' 'x 10/11'; do
		text "$task" 'sched_waking: comm=server pid=10 prio=120 target_cpu=001' 'sys_sync()' >trace
		equal 10,server "$(tbuf threads trace --format csv --columns space,space_name --thread 11 | tail -n 1)"
	done
	text 'x-11 (-------)' 'sys_sync()' >trace
	equal , "$(tbuf threads trace --format csv --columns space,space_name --thread 11 | tail -n 1)"
}

test_a_process_is_selected_before_its_threads_have_lines_of_their_own() {
	local source
	cat >trace <<-EOF
		other-5 (5) [000] d..2. 5.000001: sched_waking: comm=worker pid=11 prio=120 target_cpu=001
		worker-11 (10) [001] d..2. 5.000002: sched_waking: comm=other pid=6 prio=120 target_cpu=002
		other-6 (5) [002] d..2. 5.000003: sched_waking: comm=other pid=7 prio=120 target_cpu=002
		server-10 (10) [003] ..... 5.000004: sys_sync()
	EOF
	tbuf record trace -o recorded 2>/dev/null
	for source in trace recorded; do
		equal "5 11 10" "$(tbuf list $source --space server --format csv --columns ctx | tail -n +2 | xargs)"
	done
}

test_a_process_of_a_real_trace_is_one_row_whichever_of_its_threads_came_first() {
	local trace=$DATA/android-8cpu.ftrace.txt
	needs_data "$trace"
	equal "594,surfaceflinger,$(grep -oE -- '-[0-9]+ +\( +594\)' "$trace" | sort -u | wc -l)" \
		"$(tbuf threads "$trace" --by space --format csv --columns space,name,threads --where 'space == 594' | tail -n +2)"
}

run_tests
