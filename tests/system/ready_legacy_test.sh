#!/usr/bin/env bash
# tbuf ready --legacy, beside the view that infers.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

test_each_event_is_timed_to_the_next_switch_in() {
	cat >trace <<-'EOF'
		a-1 [000] d..2 1.000010: sched_waking: comm=b pid=2 prio=120 target_cpu=000
		a-1 [000] d..2 1.000020: sched_waking: comm=b pid=2 prio=120 target_cpu=000
		a-1 [000] d..2 1.000050: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=120
		b-2 [000] d..2 1.000060: sched_waking: comm=a pid=1 prio=120 target_cpu=000
	EOF
	equal "b,40000 b,30000 a," \
		"$(tbuf ready trace --legacy --format csv --columns name,latency | tail -n +2 | xargs)"
	equal "b,40000 a," "$(tbuf ready trace --format csv --columns name,latency | tail -n +2 | xargs)"
}

run_tests
