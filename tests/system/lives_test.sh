#!/usr/bin/env bash
# Many short-lived threads: following forgets them and changes no figure, and pauses cost little.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/crowd.sh
. "$ROOT/tests/support/crowd.sh"

KINDS=(unique reused renamed process silent)

# lives FILE COUNT KIND. A recording that is complete ends --follow by itself.
lives() {
	rm -f buffer "$1"
	"$BUILD/tests/system/programs/lives" buffer "$2" "$3"
	tbuf record buffer -o "$1" 2>err || fail "cannot record: $(cat err)"
}

# skipped_under_asan REASON: true, and the test shows as skipped, if the program has ASan.
skipped_under_asan() {
	grep -q __asan_init "$BUILD/tbuf" && echo "$1" >"$verdicts/skipped"
}

# piped_kib TRACE ARGUMENT...: as heap_kib. A long file would add the fixed memory of reading ahead.
piped_kib() {
	heap_kib - "${@:2}" < <(cat "$1")
}

# One name takes 60 bytes or more, so keeping just the names of 40,000 more lives would show.
test_following_needs_no_more_heap_for_more_lives() {
	local kind command words short long
	! skipped_under_asan "the heap would be ASan's own" || return 0
	for kind in "${KINDS[@]}"; do
		lives short 20000 "$kind"
		lives long 60000 "$kind"
		# A table that the clock refreshes in mid-read would add its rows by chance.
		for command in list switches ready 'threads --every 1h' profile; do
			read -ra words <<<"$command"
			short=$(piped_kib short "${words[@]}" --follow)
			long=$(piped_kib long "${words[@]}" --follow)
			[ "$long" -lt $((short + 1024)) ] || fail "$command, $kind: $short KiB, then $long"
		done
	done
}

test_following_jobs_sums_the_forgotten_lives_in_one_row() {
	local short long
	lives short 14000 unique
	equal "$(tbuf jobs short --format csv --columns count | awk '{ sum += $1 } END { print sum }')" \
		"$(tbuf jobs short --follow --every 1h --format csv --columns count | awk '{ sum += $1 } END { print sum }')"
	contains "$(tbuf jobs short --follow --every 1h --sort -count --limit 2)" "(exited)"

	! skipped_under_asan "the heap would be ASan's own" || return 0
	lives short 20000 unique
	lives long 60000 unique
	short=$(piped_kib short jobs --follow --every 1h)
	long=$(piped_kib long jobs --follow --every 1h)
	[ "$long" -lt $((short + 1024)) ] || fail "$short KiB, then $long"
}

BUDGETS=(--max-ready 'life-*=140ns' --max-response 'life-*=p99:1s')

# The history's own memory is full after 40,000 lives.
test_why_and_check_need_no_more_heap_for_more_lives() {
	local short long
	! skipped_under_asan "the heap would be ASan's own" || return 0
	lives short 40000 unique
	lives long 80000 unique
	short=$(piped_kib short why --follow)
	long=$(piped_kib long why --follow)
	[ "$long" -lt $((short + 1024)) ] || fail "why: $short KiB, then $long"
	short=$(piped_kib short check --follow "${BUDGETS[@]/140ns/1ms}" --max-share 'life-*=50%')
	long=$(piped_kib long check --follow "${BUDGETS[@]/140ns/1ms}" --max-share 'life-*=50%')
	[ "$long" -lt $((short + 1024)) ] || fail "check: $short KiB, then $long"
}

test_why_and_check_name_the_same_threads_when_following() {
	local kind
	for kind in unique reused; do
		lives trace 14000 "$kind"
		tbuf why trace --thread 'life-*' >expected
		tbuf why trace --thread 'life-*' --follow | diff -b expected -
		exits 1 tbuf check trace "${BUDGETS[@]}"
		mv out expected
		exits 1 tbuf check trace "${BUDGETS[@]}" --follow
		diff -b expected out
	done
}

# same_rows ARGUMENT...: in any order, since a followed row comes when it is complete.
same_rows() {
	tbuf "$@" trace --format csv | sort >expected
	tbuf "$@" trace --format csv --follow | sort | cmp - expected || fail "tbuf $* differs"
}

test_followed_rows_have_the_same_ids_and_names() {
	local kind
	for kind in "${KINDS[@]}"; do
		lives trace 14000 "$kind"
		same_rows list --columns time,ctx,name,thread,subject_name,details
		same_rows switches --columns time,prev,prev_name,next_name,ready_by_name,from,to,readier,run
		same_rows ready --columns time,thread,name,by,by_name,readied,readier,latency
		same_rows ready --legacy
		same_rows profile
	done
}

test_a_wake_up_keeps_the_name_of_a_readier_that_exited_long_ago() {
	lives trace 14000 unique
	equal 1000,life-0 "$(tbuf ready trace --follow --thread sleeper --format csv --columns by,by_name | tail -n +2)"
}

# The last table alone, since a slow machine may refresh before the end.
last_totals() {
	tbuf threads trace --follow --format csv --columns name,switches,run_ns,ready_max_ns,share "$@" |
		awk '/^name,/ { rows = ""; next } { rows = rows $0 "\n" } END { printf "%s", rows }'
}

# Each life comes in once and runs for 200 ns, after a delay of 100 to 149 ns.
test_the_exited_row_has_the_sums_of_the_forgotten_threads() {
	lives trace 14000 unique
	last_totals >rows
	equal "14000 2800000" "$(awk -F, '/^life-|^\(exited\)/ { n += $2; ns += $3 } END { print n, ns }' rows)"
	equal 149 "$(grep '^(exited),' rows | cut -d, -f4)"
	equal 14001 "$(grep '^lasting,' rows | cut -d, -f2)"
	equal "" "$(awk -F, '/^life-/ && ($2 != 1 || $3 != 200 || $4 != 100 + substr($1, 6) % 50)' rows)"
}

test_a_thread_that_is_asked_for_is_not_lost() {
	lives trace 14000 unique
	equal life-3,1,200,103 "$(last_totals --thread life-3 | cut -d, -f1-4)"
	tbuf list trace --follow --thread life-3 >out 2>err
	equal "" "$(cat err)"
}

# instructions_of COMMAND TRACE. Pauses leave `check` without a verdict, which is its status 3.
instructions_of() {
	valgrind --tool=callgrind --callgrind-out-file=counts "$BUILD/tbuf" "$@" >/dev/null 2>err ||
		[ "$1 $?" = "check 3" ] || fail "tbuf $* failed: $(cat err)"
	awk '$1 == "summary:" { print $2 }' counts
}

# Four times the threads and the pauses would be sixteen times their product.
test_no_command_costs_threads_times_pauses() {
	local command short long
	! skipped_under_asan "valgrind cannot run a program that has ASan" || return 0
	lives short 1000 paused
	lives long 4000 paused
	for command in info list switches ready threads profile why check timeline; do
		short=$(instructions_of "$command" short)
		long=$(instructions_of "$command" long)
		[ "$long" -lt $((5 * short)) ] || fail "$command: $short instructions, then $long"
	done
}

run_tests
