#!/usr/bin/env bash
# The module and BPF against two independent witnesses of the same run: ftrace and /proc.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

OUT=$BUILD/guest/out

# The kernel ends a preempted run at the wake-up, not at the switch, and a busy host stretches that.
TOLERANCE_PERCENT=10

# ftrace's text as "CPU switch PREV NEXT STATE PRIORITY PRIORITY" and "CPU ready BY THREAD IN_IRQ".
# It is read here, and not by tbuf, which is on trial.
ftrace_events() {
	sed -E -n -e 's/.*\[0*([0-9]+)\] .* sched_switch: .* prev_pid=([0-9]+) prev_prio=(\S+) prev_state=(\S+) .* next_pid=([0-9]+) next_prio=(\S+)$/\1 switch \2 \5 \4 \3 \6/p' \
		-e 's/.*-([0-9]+) +\[0*([0-9]+)\] ..(.).* sched_wak(ing|eup_new): comm=(.*) pid=([0-9]+) .*/\2 ready \1 \6 \3 \5/p' \
		"$OUT/ftrace.txt" | awk '
		BEGIN {
			split("R preempted R+ preempted S sleep D uninterruptible I wait T suspended " \
			      "P suspended X exited Z exited", pairs)
			for (i = 1; i in pairs; i += 2)
				state[pairs[i]] = pairs[i + 1]
		}
		$2 == "switch" { $5 = state[$5] }
		$2 == "ready" { $5 = $5 != "." }
		{ print }'
}

# Each CPU's events, in order, from the first run there of one of the load's marks to the next.
between_marks() {
	awk 'NR == FNR { if ($1 == "mark") cpu_of[$2] = marks++ % 2; next }
	$2 == "switch" && $4 in cpu_of && cpu_of[$4] == $1 && !seen[$4]++ { passed[$1]++ }
	passed[$1] == 1 { print }
	END { exit passed[0] != 2 || passed[1] != 2 }' "$OUT/load.out" - | sort -s -k 1,1
}

rows() {
	local view=$1 trace=$2 columns=$3
	shift 3
	tbuf "$view" "$OUT/$trace" --format csv --columns "$columns" "$@" | tail -n +2 | tr , ' '
}

same_as_ftrace() {
	[ "$(grep -c "$1" expected)" -ge 2000 ] || fail "the load was too light to show anything"
	diff expected actual >difference || fail "$(head -n 20 difference)"
}

switches_equal_ftrace() {
	ftrace_events | grep ' switch ' | between_marks >expected
	rows switches "$1" cpu,prev,next,prev_state,prev_priority,next_priority |
		sed 's/ / switch /' | between_marks >actual
	same_as_ftrace switch
	for state in preempted sleep uninterruptible suspended exited; do
		grep -qw $state actual || fail "no thread left as $state"
	done
}

# A wake-up of ksoftirqd comes between two handlers, where BPF cannot know that it is in an interrupt.
wakes_and_switches() {
	awk '$2 == "switch" { print $1, $2, $3, $4 }
	$2 == "ready" { print $1, $2, $3, $4, $6 ~ /^ksoftirqd/ ? "-" : $5 }' | between_marks
}

wake_ups_equal_ftrace() {
	ftrace_events | wakes_and_switches >expected
	rows list "$1" cpu,type,ctx,subject,in_irq,subject_name | wakes_and_switches >actual
	same_as_ftrace ready
	grep -q 'ready .* 1$' actual || fail "no wake-up came from an interrupt"
}

run_time_agrees_with_proc() {
	local thread ns runs seen_ns seen_runs
	equal 3 "$(grep -c '^worker' "$OUT/load.out")"
	while read -r _ thread ns runs; do
		read -r seen_ns seen_runs < <(rows threads "$1" run_ns,switches --where "thread == $thread")
		echo "thread $thread: $seen_ns ns in $seen_runs runs; /proc says $ns in $runs"
		equal "$runs" "$seen_runs"
		((seen_ns * 100 >= ns * (100 - TOLERANCE_PERCENT)))
		((seen_ns * 100 <= ns * (100 + TOLERANCE_PERCENT)))
	done < <(grep '^worker' "$OUT/load.out")
}

threads_and_interrupts_have_names() {
	rows switches "$1" next_name | sort -u >names
	for name in was-here rcu_preempt serve worker; do
		grep -qx $name names || fail "no thread $name"
	done
	rows list "$1" text --where 'type == irq_enter' | sort -u >names
	for name in local_timer softirq:SCHED; do
		grep -q $name names || fail "no interrupt $name"
	done
}

nothing_looks_wrong() {
	exits 0 tbuf threads "$OUT/$1"
	equal "" "$(cat err)"
	equal "" "$(rows list "$1" text --where 'type == lost')"
}

# The load's "faulter" touches 500 new pages, and takes some faults for its own code besides.
counters_are_charged_to_the_thread() {
	local faults
	faults=$(rows switches "$1" pmc1 --where 'next == '"$(rows threads "$1" thread --thread faulter)" |
		awk '{ sum += $1 } END { print sum }')
	((faults >= 500 && faults < 600)) || fail "$faults faults"
	contains "$(tbuf info "$OUT/$1")" context-switches
}

for check in switches_equal_ftrace wake_ups_equal_ftrace run_time_agrees_with_proc \
	threads_and_interrupts_have_names nothing_looks_wrong; do
	eval "test_module_$check() { $check module.tb; }; test_bpf_$check() { $check bpf.tb; }"
done

test_module_counters_are_charged_to_the_thread() {
	counters_are_charged_to_the_thread module-counted.bin
}

test_bpf_counters_are_charged_to_the_thread() {
	counters_are_charged_to_the_thread bpf-counted.tb
}

# Its name is stored as it first fires, when the recorder has read the table once already.
test_bpf_names_a_device_s_interrupt() {
	contains "$(rows list bpf-counted.tb text --where 'type == irq_enter')" virtio0-requests
}

test_bpf_says_what_stands_in_for_what_it_lacks() {
	contains "$(tbuf info "$OUT/bpf.tb")" CLOCK_MONOTONIC
	equal "" "$(tbuf list "$OUT/bpf.tb" --format json --columns ip | grep -v null | head -n 1)"
}

run_tests
