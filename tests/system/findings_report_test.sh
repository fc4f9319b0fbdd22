#!/usr/bin/env bash
# The commands that findings give, check's JUnit report, and the findings in traces of real kernels.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/findings.sh
. "$ROOT/tests/support/findings.sh"
# shellcheck source=tests/support/schedule.sh
. "$ROOT/tests/support/schedule.sh"

# Two threads deadlock, after t3 has waited for a lock while t2 kept its owner off the CPU.
locks() {
	printf '%s\n' "1 0 create 1" "1 0 create 2" "1 0 create 3" "5 0 preempt 1" "10 0 acquire 7" "20 0 wake 3" \
		"20 0 wake 2" "25 0 preempt 3" "30 0 block 7" "35 0 wait_lock 2" "900 0 sleep 1" "910 0 release 7" \
		"910 0 wake 3" "912 0 acquire 8" "915 0 preempt 3" "920 0 acquire 7" "925 0 block 8" "930 0 wait_lock 1" \
		"935 0 block 7" "940 0 wait_lock 0" "2000 0 mark"
}

test_the_command_of_each_finding_about_the_schedule_shows_it() {
	locks | plays
	contains "$(shown deadlock)" "still held when the trace ended"
	contains "$(shown priority-inversion)" "t2:2 (priority 2) held CPU 0, while t1:1 needed it"

	{ printf '%s\n' "1 0 preempt 0" "2 0 wake 1" "5000 0 preempt 1" && ticks 1000 4000; } | plays
	contains "$(shown idle-while-ready)" "CPU 0 was idle"
	{ echo "1 0 preempt 1" && ticks 100 4000 20 5 10; } | plays
	contains "$(shown interrupt-storm)" "CPU 0"

	printf '%s\n' "0 0 switch R 2" "40 0 switch S 0 3" | schedule >"it's a trace"
	contains "$(shown broken-hook "it's a trace" 2>/dev/null)" "t3"
}

# in_report XPATH: of the file "out".
in_report() {
	xmllint --xpath "$1" out
}

# junit STATUS "TESTS FAILURES ERRORS" OPTION...: the head must agree with the cases.
junit() {
	exits "$1" tbuf check trace --format junit "${@:3}"
	equal "$2" "$(in_report 'concat(//testsuite/@tests, " ", //testsuite/@failures, " ", //testsuite/@errors)')"
	equal "$2" "$(in_report 'concat(count(//testcase), " ", count(//failure), " ", count(//error))')"
}

test_junit_fails_exactly_where_the_check_does() {
	locks | plays
	junit 0 "3 0 0"
	contains "$(in_report 'string(//testcase[@name="priority-inversion t3"]/system-out)')" "To see it: tbuf why trace"
	junit 1 "3 2 0" --strict
	junit 1 "5 1 1" --max-ready t3=1us --max-ready nobody=1s
	contains "$(in_report 'string(//testcase[@name="max-ready t3=1us"]/failure/@message)')" "over the limit"

	printf '%s\n' "1 0 preempt 1" "2 0 lost" "3 0 sleep 0" | plays
	junit 3 "1 0 1"
	exits 2 tbuf threads trace --format junit
}

test_junit_keeps_text_as_text() {
	printf '%s\n' "0 0 switch R 2" "0 0 wake 9" "6000000 0 switch R 9" | schedule |
		sed 's/=t9/=<a\&"]]>\x01\xff/g' >trace
	junit 1 "2 1 0" --strict
	equal 'starvation <a&"]]>\x01\xff' "$(in_report 'string(//testcase/@name)')"
}

# SIGSTOP stands for a loaded host.
test_a_host_that_stops_the_example_kernel_causes_no_finding() {
	local kernel
	TBUF_BUFFER=trace "$BUILD/minikernel" --ticks 300 --inherit >report &
	kernel=$!
	for _ in 1 2 3 4 5 6; do
		sleep 0.03
		kill -STOP $kernel 2>/dev/null || break
		sleep 0.03
		kill -CONT $kernel
	done
	wait $kernel
	equal "" "$(found check)"
}

# real FILE COLUMN...
real() {
	ln -sf "$DATA/$1" trace
	found "${@:2}" | tr , '\n' | grep -v '^idle-while-ready' | paste -sd, || true
}

test_the_faults_of_a_motor_controller_are_named() {
	needs_data "$DATA/freertos-motor.buf.zst" "$DATA/freertos-hang-64.buf.zst" "$DATA/freertos-lossy.stream"
	equal "interrupts-masked storage 2 -,missed-period control 2 interrupts-masked,slow-interrupt uart_rx 26 -" \
		"$(real freertos-motor.buf.zst check name count cause)"
	contains "$(shown missed-period)" "storage (priority 1) had interrupts masked"
	equal "masked storage" "$(tbuf why trace --thread control --at 705ms --with-wait --format csv |
		columns cause name | sed -n 1p)"
	equal "hang b" "$(real freertos-hang-64.buf.zst check name)"
	equal "slow-interrupt uart_rx" "$(real freertos-lossy.stream check name)"
}

test_healthy_kernels_get_no_finding() {
	local file
	for file in {zephyr-m3,threadx-m3,xv6-forktest,xv6-functions,freertos-boot,freertos-trigger,freertos-deadlock-64}.buf.zst \
		android-8cpu.ftrace.txt; do
		needs_data "$DATA/$file"
		equal "$file:" "$file:$(real "$file" check)"
	done
}

run_tests
