#!/usr/bin/env bash
# What every command says after its result: how much was lost, and which options chose nothing.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/schedule.sh
. "$ROOT/tests/support/schedule.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

SUMMARIES=(threads "threads --by cpu" "ready --histogram" "ready --sort -latency" switches
	"switches --sort -ready --limit 1" "list --sort cpu" "list --where cpu==0" why check profile)
SELECTING=(list switches ready "ready --histogram" threads profile branches timeline)

# Ten entries, and a gap of five between the second and the third round.
lossy() {
	rounds 10 20 30 | sed '/^2000 0 wake/i 2000 0 lost' | schedule >lossy
}

# tbuf_on FILE 'COMMAND OPTION...' OPTION...: its output goes to "out" and "err".
tbuf_on() {
	local words status=0
	read -ra words <<<"$2"
	[[ $2 != check* || $1 == whole ]] || status=3
	exits $status tbuf "${words[0]}" "$1" "${words[@]:1}" "${@:3}"
}

# count PART FILE...: the lines that have PART.
count() {
	awk -v part="$1" 'index($0, part) { n++ } END { print n + 0 }' "${@:2}"
}

test_a_table_ends_with_the_share_that_was_lost() {
	lossy
	for command in "${SUMMARIES[@]}"; do
		tbuf_on lossy "$command"
		contains "$(tail -n 1 out)" "33.3% of the entries were lost (5 of 15)"
		equal 1 "$(count "were lost" out err)"
	done
}

test_other_forms_stay_parseable_and_warn_once() {
	lossy
	for command in "${SUMMARIES[@]/%/ --format csv}" "${SUMMARIES[@]/%/ --format json}" \
		timeline "export --to perfetto -o exported"; do
		tbuf_on lossy "$command"
		equal "0 1" "$(count "were lost" out) $(count "33.3% of the entries were lost" err)"
	done
}

test_no_loss_is_told_where_there_is_none_or_the_rows_show_it() {
	rounds 10 20 30 | schedule >whole
	for command in "${SUMMARIES[@]}"; do
		tbuf_on whole "$command"
		equal 0 "$(count "were lost" out err)"
	done

	lossy
	tbuf_on lossy list
	equal "1 0" "$(count "5 lost" out) $(count "were lost" out err)"
}

test_a_gap_with_no_count_is_never_taken_for_none() {
	lossy
	sed 's/LOST 5 EVENTS/LOST EVENTS/' lossy >unsized
	tbuf_on unsized threads
	contains "$(tail -n 1 out)" "an unknown number of entries were lost"

	sed '/100.001000/i CPU:0 [LOST EVENTS]' lossy >both
	tbuf_on both threads
	contains "$(tail -n 1 out)" "at least 33.3% of the entries were lost"
}

test_the_lossy_stream_of_freertos_lost_87_percent() {
	needs_data "$DATA/freertos-lossy.stream"
	for command in "${SUMMARIES[@]}"; do
		tbuf_on "$DATA/freertos-lossy.stream" "$command"
		equal 1 "$(count "87.0% of the entries were lost (20412 of 23447)" out)"
	done
}

test_each_thread_that_matches_nothing_is_named() {
	lossy
	for command in "${SELECTING[@]}"; do
		tbuf_on lossy "$command" --thread t1 --thread t9 --thread 't[0-5]'
		equal "1 1" "$(count "matches no thread" err) $(count '--thread "t9" matches no' err)"
		tbuf_on lossy "$command" --thread t9
		equal 1 "$(count '--thread "t9" matches no thread' err)"
	done
	tbuf_on lossy why --thread t1 --thread t9
	contains "$(cat err)" '--thread "t9" matches no thread'
}

test_so_is_a_cpu_or_a_time_that_the_trace_lacks() {
	lossy
	for command in list switches threads "ready --histogram"; do
		tbuf_on lossy "$command" --cpu 0,3
		contains "$(cat err)" "--cpu names CPU 3, but the trace has 1"
		tbuf_on lossy "$command" --cpu 3
		contains "$(cat err)" "--cpu names none of"
		tbuf_on lossy "$command" --since 1s
		contains "$(cat err)" "--since is after the last event"
		tbuf_on lossy "$command" --until @1s
		contains "$(cat err)" "--until is before the first event"
	done
}

test_so_is_a_text_in_where_that_no_row_has() {
	lossy
	for where in 'type == swich' 'type != swich' 'type == ready or type ~ swich'; do
		tbuf_on lossy list --where "$where"
		equal "1 1" "$(count --where err) $(count '"swich" matches the type of no row' err)"
	done
	tbuf_on lossy threads --where 'name == t9'
	contains "$(cat err)" '"t9" matches the name of no row'
	tbuf_on lossy "ready --histogram" --where 'name == t9'
	contains "$(cat err)" '"t9" matches the name of no row'

	scene story
	tbuf_on story hide --where 'type == swich'
	contains "$(cat err)" '"swich" matches the type of no row'
}

test_a_choice_that_is_only_empty_gets_no_warning() {
	rounds 10 20 30 | schedule >whole
	tbuf_on whole list --where 'type == switch and time > 1s'
	equal "1 0" "$(wc -l <out) $(wc -c <err)"
	tbuf_on whole list --where 'time > 1s and type == switch'
	equal "1 0" "$(wc -l <out) $(wc -c <err)"
}

test_nor_does_one_that_the_unread_rest_may_match() {
	{ rounds 10 20 && echo "3000 0 switch R 2"; } | schedule >late
	tbuf_on late list --thread t1 --thread t2 --limit 1
	equal "2 0" "$(wc -l <out) $(wc -c <err)"
}

test_a_source_option_that_the_source_has_no_use_for_is_named() {
	scene story
	for command in info list threads ctl "export --to perfetto -o exported"; do
		for option in address=0x100 boot=2 map=1 target=halted counters=cycles entries=64 \
			timeout=1; do
			tbuf_on story "$command" "--$option"
			equal 1 "$(count "--${option%=*} does not apply" err)"
		done
		tbuf_on story "$command" --buffer 1
		equal 0 "$(count "does not apply" err)"
	done

	lossy
	tbuf_on lossy list --buffer 2
	contains "$(cat err)" "--buffer does not apply"
}

run_tests
