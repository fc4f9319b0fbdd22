#!/usr/bin/env bash
# What the exports leave out: hidden entries, and the middle of a very deep path of calls.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/exports/inputs.sh
. "$ROOT/tests/exports/inputs.sh"

# xray: turns lines of "KIND FUNCTION [MORE FIELDS]" into XRay's YAML, with 10 ns between them.
xray() {
	lines --- header: '  version: 1' '  type: 0' '  cycle-frequency: 1000000000' records:
	awk '{
		if (!($2 in ids))
			ids[$2] = ++count
		printf "  - { type: 0, func-id: %d, function: %s, cpu: 0, thread: 1, kind: %s, tsc: %d",
			ids[$2], $2, $1, 10 * NR
		$1 = $2 = ""
		print (NF > 2 ? "," $0 : "") " }"
	}'
}

write_calls() {
	xray >calls.yaml <<-'END'
		function-enter main
		function-enter-arg secret args: [ 987654321 ]
		function-enter leaf
		function-exit leaf
		function-exit secret
		custom-event main data: password
		function-exit main
	END
	tbuf record calls.yaml -o calls
}

# holds FORMAT SOURCE WORDS [OPTION...]: those of the words that are anywhere in the export.
# "queue depth" is the title of a queue's plot, and not the story's value "depth".
holds() {
	local word
	rm -rf exported
	tbuf export "$2" --to "$1" -o exported "${@:4}"
	for word in $3; do
		if LC_ALL=C grep -rqaP "(?<!queue )$word" exported; then
			echo "$word"
		fi
	done | xargs
}

test_hidden_spans_values_and_logs_leave_no_byte_unless_all_is_given() {
	local format words='step depth channel'
	scene story
	tbuf hide story --where 'type ~ ^span_ or type == value or type == log'
	for format in perfetto ctf; do
		equal "$format bus" "$format $(holds $format story "$words bus")"
		equal "$format $words" "$format $(holds $format story "$words" --all)"
	done
}

test_hidden_calls_leave_no_name_argument_or_data_unless_all_is_given() {
	local format words='leaf secret 987654321 3ade68b1 password'
	write_calls
	for format in perfetto ctf xray-yaml folded; do
		holds $format calls "$words" >"$format.whole"
		contains "$(cat "$format.whole")" secret
	done

	tbuf hide calls --where 'text ~ secret or text ~ password'
	for format in perfetto ctf xray-yaml folded; do
		equal "$format leaf" "$format $(holds $format calls "$words")"
		equal "$(cat "$format.whole")" "$(holds $format calls "$words" --all)"
	done
}

test_a_hidden_call_keeps_the_others_balanced_and_their_times_true() {
	write_calls
	tbuf hide calls --where 'type == function_enter and text ~ secret'
	equal "$(lines 'main 30' 'main;(hidden) 20' 'main;(hidden);leaf 10')" \
		"$(tbuf export calls --to folded)"
	equal "function-enter 10 function-enter 30 function-exit 40 custom-event 60 function-exit 70" \
		"$(tbuf export calls --to xray-yaml | sed -nE 's/.*kind: (.*), tsc: ([0-9]+).*/\1 \2/p' | xargs)"
}

test_a_recording_keeps_hidden_entries_and_says_how_many() {
	scene story
	exits 0 tbuf record story -o recording
	[[ $(cat err) != *hidden* ]] || fail "nothing is hidden yet"

	tbuf hide story --where 'type ~ ^span_ or type == value'
	exits 0 tbuf record story -o recording
	contains "$(cat err)" "recording keeps 3 hidden entries"
	equal "" "$(holds perfetto recording 'step depth')"
	tbuf unhide recording
	equal "step depth" "$(holds perfetto recording 'step depth')"
}

test_a_deep_recursion_folds_to_a_bounded_size_with_each_functions_self_time() {
	awk 'BEGIN {
		for (i = 0; i < 20000; i++) print "function-enter", i % 2 ? "odd" : "even"
		print "function-enter leaf\nfunction-exit leaf"
		while (i--) print "function-exit", i % 2 ? "odd" : "even"
	}' | xray >deep.yaml
	(ulimit -f 1024 && tbuf export deep.yaml --to folded -o folded)

	# A call has 10 ns before its callee and 10 ns after it.
	equal "$(lines 'even 200000' 'leaf 10' 'odd 200000')" \
		"$(awk -F'[; ]' '{ sum[$(NF - 1)] += $NF } END { for (f in sum) print f, sum[f] }' folded | sort)"
	equal "515 3" "$(wc -l <folded) $(grep -c ';odd;(deeper);[a-z]* ' folded)"
}

run_tests
