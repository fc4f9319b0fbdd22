#!/usr/bin/env bash
# Processes and system calls by the module, BPF and ftrace, against a program's own counts.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

OUT=$BUILD/guest/out
read -r FIRST SECOND <"$OUT/calls.out"

rows() {
	local view=$1 trace=$2 columns=$3
	shift 3
	tbuf "$view" "$trace" --format csv --columns "$columns" "$@" | tail -n +2
}

has_the_programs_counts() {
	rows list "$1" type,text --thread "$SECOND" >entries
	equal 300 "$(grep -c '^syscall_enter,"\?getppid' entries)"
	equal 200 "$(grep -c '^syscall_enter,"\?close' entries)"
	equal 200 "$(grep -c '^syscall_exit,result=-9$' entries)"
}

a_signal_causes_no_error() {
	equal "close,200,200,0 rt_sigreturn,1,0,0 rt_sigsuspend,1,0,1" "$(rows syscalls "$1" name,count,errors,interrupted \
		--thread "$SECOND" --name close --name rt_sigreturn --name rt_sigsuspend --sort name | xargs)"
	equal 1 "$(rows list "$1" text --where "type == syscall_exit and ctx == $SECOND" | grep -cx 'result=?')"
}

has_its_threads_in_one_process() {
	equal "$FIRST,calls" "$(rows threads "$1" space,space_name --where "thread == $FIRST")"
	equal "$FIRST,calls,second" "$(rows threads "$1" space,space_name,name --where "thread == $SECOND")"
}

# Read here, and not by tbuf. Only tbuf's own probes can tell the 32-bit call from number 20.
calls_equal_ftrace() {
	sed -E -n "s/.*-$SECOND +\(.* sys_enter: NR ([0-9]+) .*/\1/p" "$OUT/calls.txt" |
		sed 's/^20$/1000020/' >expected
	rows list "$1" syscall --where "type == syscall_enter and ctx == $SECOND" |
		xargs printf '%d\n' >actual
	grep -qx 1000020 expected
	diff expected actual
}

older_threads_have_a_process() {
	local sleeper
	sleeper=$(cat "$OUT/sleeper")
	equal "$sleeper,sleeper" "$(rows threads "$1" space,space_name --where "thread == $sleeper")"
}

for check in has_the_programs_counts has_its_threads_in_one_process calls_equal_ftrace \
	older_threads_have_a_process a_signal_causes_no_error; do
	eval "test_module_$check() { $check '$OUT/module-calls.tb'; }"
	eval "test_bpf_$check() { $check '$OUT/bpf-calls.tb'; }"
done

test_neither_records_system_calls_unless_asked() {
	equal "" "$(rows list "$OUT/module.tb" type --where 'type == syscall_enter')"
	equal "" "$(rows list "$OUT/bpf.tb" type --where 'type == syscall_enter')"
}

test_ftrace_gives_the_same_by_number_by_name_and_by_both() {
	grep -v ' sys_enter: \| sys_exit: ' "$OUT/calls.txt" >named
	grep -v ' sys_getppid\| sys_close' "$OUT/calls.txt" >numbered
	for text in named numbered "$OUT/calls.txt"; do
		has_the_programs_counts "$text"
	done
	has_its_threads_in_one_process "$OUT/calls.txt"
	a_signal_causes_no_error "$OUT/calls.txt"
}

run_tests
