#!/usr/bin/env bash
# Long traces, many threads and many CPUs: the answers are the writer's own, and the heap stays.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/crowd.sh
. "$ROOT/tests/support/crowd.sh"

# Under ASan, freed memory must go back at once, and the leak check cannot run in a traced process.
heap_of() {
	ASAN_OPTIONS=quarantine_size_mb=0:thread_local_quarantine_size_kb=0:detect_leaks=0 heap_kib "$@"
}

threads_of() {
	tbuf threads "$1" --where 'thread > 0 and switches > 0' --sort thread --format csv \
		--columns thread,name,switches,run_ns,ready_max_ns | tail -n +2
}

# The same from the rows of `switches`, which must be in time order.
threads_by_switches() {
	tbuf switches "$1" --format csv --columns time,next,next_name,run,ready | awk -F, '
		NR == 1 { next }
		$1 < time { exit 1 }
		{ time = $1 }
		$2 { name[$2] = $3; count[$2]++; run[$2] += $4; if ($5 > worst[$2]) worst[$2] = $5 }
		END { for (id in name) printf "%s,%s,%d,%.0f,%.0f\n", id, name[id], count[id], run[id], worst[id] }
	' | sort -n
}

test_100000_threads_on_256_cpus_have_the_writers_own_figures() {
	crowd trace 60000 100000 256 sched
	sort -n trace.account >expected
	[ "$(wc -l <expected)" -gt 40000 ] || fail "too few threads ran"
	threads_of trace | cmp - <(cut -d, -f1-4,6 expected)
	threads_by_switches trace | cmp - <(cut -d, -f1-5 expected)

	# Every wake-up is there, in time order, though most end after very many later ones.
	tbuf ready trace --format csv --columns time,latency | tail -n +2 >wakeups
	sort -c -n wakeups
	equal 85000 "$(wc -l <wakeups)"
	equal "$(cut -d, -f5 expected | sort -n | tail -1)" "$(cut -d, -f2 wakeups | sort -n | tail -1)"
}

test_each_of_many_short_lives_has_its_own_name_and_figures() {
	crowd trace 5000 64 4 churn
	sort -n trace.account >expected
	equal 5000 "$(wc -l <expected)"
	threads_of trace | cmp - <(cut -d, -f1-4,6 expected)
	threads_by_switches trace | cmp - <(cut -d, -f1-5 expected)
}

# A delay of 100 ms is a starvation, and here thousands of threads have one.
test_check_needs_little_more_heap_than_why_when_a_crowd_starves() {
	local why check
	crowd trace 30000 20000 4
	why=$(heap_of trace why)
	check=$(heap_of trace check)
	[ "$check" -lt $((2 * why)) ] || fail "check took $check KiB, and why $why"
	tbuf check trace --format csv >findings
	equal 1000 "$(grep -c '^starvation,' findings)"
	contains "$(sed -n 2p findings)" "held CPU"
}

# The short trace is long enough to be read ahead, and with so few threads it fills every window and
# every cell of a picture. The long one has 420,000 entries and 60,000 switches more, so three bytes
# an entry would show, or eighteen a switch.
test_no_commands_heap_grows_with_the_trace() {
	local reading short long
	recorded_crowd short 36000 4 2
	recorded_crowd long 96000 4 2
	for reading in "${READINGS[@]}"; do
		read -ra words <<<"$reading"
		short=$(heap_of short "${words[@]:1}")
		long=$(heap_of long "${words[@]:1}")
		[ "$long" -lt $((short + 1024)) ] || fail "${words[0]}: $short KiB, and then $long"
	done
}

# A sort does keep its rows, up to a budget.
test_the_measure_sees_a_heap_that_grows() {
	local streamed sorted
	crowd trace 5000 16 4
	streamed=$(heap_of trace list)
	sorted=$(heap_of trace list --sort -time)
	[ "$sorted" -gt $((streamed + 4096)) ] || fail "$streamed KiB, and sorted $sorted"
}

run_tests
