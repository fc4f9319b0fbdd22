#!/usr/bin/env bash
# XRay's YAML, in and out. tests/profile/peers_test.sh puts it before the real llvm-xray.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/calls.sh
. "$ROOT/tests/support/calls.sh"

# Two ticks to a nanosecond.
header() {
	printf '%s\n' --- header: "  version: ${1:-1}" '  type: 1' '  constant-tsc: true' \
		'  nonstop-tsc: false' '  cycle-frequency: 2000000000' records:
}

# call THREAD ID FROM UNTIL
call() {
	echo "  - { type: 0, func-id: $2, cpu: 0, thread: $1, kind: function-enter, tsc: $3 }"
	echo "  - { type: 0, func-id: $2, cpu: 0, thread: $1, kind: function-exit, tsc: $4 }"
}

every_field() {
	header
	cat <<-'END' | sed 's/^/  /'
		- { type: 0, func-id: -7, function: "f(\"a\", b: c)", args: [ ], cpu: 3, thread: 4294967295, process: 9, kind: function-enter, tsc: 9223372036854775000, data: "" }
		- { type: 1, func-id: 2, function: "größe", args: [ 1, 18446744073709551615 ], cpu: 0, thread: 0, process: 8, kind: function-enter-arg, tsc: 9223372036854775100, data: "" }
		- { type: 0, func-id: 0, function: "", args: [ ], cpu: 1, thread: 0, process: 8, kind: custom-event, tsc: 9223372036854775200, data: "a\u0000b\nc" }
		- { type: 65535, func-id: 0, function: "", args: [ ], cpu: 1, thread: 5, process: 8, kind: typed-event, tsc: 9223372036854775300, data: "typed" }
		- { type: 0, func-id: 2, function: "größe", args: [ ], cpu: 1, thread: 0, process: 8, kind: function-tail-exit, tsc: 9223372036854775400, data: "" }
		- { type: 0, func-id: -7, function: "f(\"a\", b: c)", args: [ ], cpu: 2, thread: 4294967295, process: 9, kind: function-exit, tsc: 9223372036854775800, data: "" }
	END
	echo ...
}

test_in_and_out_again_keeps_every_field() {
	every_field >in.yaml
	tbuf export in.yaml --to xray-yaml | diff in.yaml -
}

test_the_profile_has_the_files_ids_and_names() {
	every_field >in.yaml
	equal '-7 f("a", b: c) 400 800 -'$'\n''2 größe 150 300 -' "$(profile "id function total_ns total_ticks address" in.yaml)"
	contains "$(tbuf list in.yaml)" "größe(1, 0xffffffffffffffff)"
}

test_block_style_and_later_versions_are_read() {
	{
		header 3
		printf '%s\n' '- type: 0' '  func-id: 5' '  args:' '  - 3' '  cpu: 0' '  kind: function-enter-arg' '  tsc: 10' \
			'- {tsc: 50, kind: function-exit, cpu: 1, func-id: 5, type: 0}'
	} | tbuf profile - --format csv | columns function calls total_ns >got
	equal "#5 1 20" "$(cat got)"
}

test_threads_may_follow_each_other_in_the_file() {
	{ header && call 1 1 1000 3000 && call 2 2 100 700; } >in.yaml
	equal "1 1000 2 300" "$(profile "id total_ns" in.yaml | xargs)"
}

test_damage_costs_only_the_damaged_record() {
	local bad
	for bad in '- { cpu: 0, kind: function-enter, tsc: soon }' '- { cpu: 0, kind: function-enter }' \
		'- { cpu: 99999, kind: function-enter, tsc: 1 }' '- { cpu: 0, kind: nap, tsc: 1 }' \
		'- { cpu: 0 ] }' '- *alias' '- text' "- $(printf '[%.0s' {1..40})$(printf ']%.0s' {1..40})"; do
		{ header && call 1 1 0 200 && echo "  $bad" && call 1 1 400 600; } >in.yaml
		equal "2 200" "$(profile "calls total_ns" in.yaml)"
		contains "$(cat err)" "line 11 is skipped"
	done
}

test_a_file_cut_short_gives_what_it_has() {
	{ header && call 1 1 0 200 && call 1 2 400 600; } | head -c -20 >in.yaml
	equal "1 0 2 1" "$(profile "id incomplete" in.yaml | xargs)"
	contains "$(cat err)" "is skipped"
}

test_an_export_is_balanced_and_in_time_order() {
	{
		header
		call 1 9 0 100 | tail -n 1
		call 1 1 200 0 | head -n 1
		call 1 2 300 400
		call 2 3 500 600
	} >in.yaml
	equal "1 enter 200 2 enter 300 2 exit 400 1 exit 400 3 enter 500 3 exit 600" \
		"$(tbuf export in.yaml --to xray-yaml 2>err | sed -nE 's/.*func-id: ([0-9]+).*function-([a-z]+), tsc: ([0-9]+).*/\1 \2 \3/p' | xargs)"
	contains "$(cat err)" "for want of their entries: 1"
}

test_a_rate_of_0_gives_ticks_unless_the_rate_is_given() {
	{
		header | sed s/2000000000/0/
		printf '  - { type: 0, func-id: 1, cpu: 1, thread: 4, kind: function-%s, tsc: %d }\n' enter 100 exit 104
	} >in.yaml
	exits 0 tbuf list in.yaml --format csv --columns time_ns
	equal $'100\n104' "$(tail -n +2 out)"
	contains "$(cat err)" --tsc-hz
	equal 1, "$(tbuf profile in.yaml --format csv --columns calls,total_ns | tail -n +2)"
	exits 0 tbuf profile in.yaml --format csv --columns calls,total_ns --tsc-hz 1000000
	equal 1,4000 "$(tail -n +2 out)"
	equal "" "$(cat err)"
}

test_a_header_without_a_rate_is_refused() {
	header | grep -v cycle-frequency >in.yaml
	exits 2 tbuf profile in.yaml
	contains "$(cat err)" cycle-frequency
}

test_damage_spares_the_records_on_both_sides() {
	local bad
	for bad in '  - { function: "never closed, cpu: 0 }' $'  - { function: \x01 }' $'\xff\xfe' '  @' \
		'  - { cpu: 0, kind: function-enter' 'text' 'warning: text' \
		'  - { cpu: 0, kind: function-enter, tsc: 2, cpu: 0, kind: function-enter, tsc: 300 }'; do
		{ header && call 1 1 0 200 && echo "$bad" && call 1 1 400 600; } >in.yaml
		equal "2 200 0" "$(profile "calls total_ns incomplete" in.yaml)"
		contains "$(cat err)" "line 11 is skipped"
		equal 1 "$(wc -l <err)"
	done
}

test_all_the_lines_that_are_skipped_are_named() {
	{ header && call 1 1 0 200 && printf '%s\n' one two three '' && call 1 1 400 600; } >in.yaml
	equal "2 200" "$(profile "calls total_ns" in.yaml)"
	contains "$(cat err)" "lines 11 to 13 are skipped"
}

test_a_record_may_span_lines_and_documents_may_follow_each_other() {
	{
		header
		printf '%s\n' '  - { func-id: 1, function: "f(a,' '      b)", cpu: 0, thread: 1,' '# a comment' '' \
			'      kind: function-enter, tsc: 0 }' '  -' '    func-id: 1' '    cpu: 0' '    thread: 1' \
			'    kind: function-exit' '    tsc: 200' ...
		header && call 1 1 400 600
	} >in.yaml
	equal "f(a, b) 2 200" "$(profile "function calls total_ns" in.yaml)"
	equal "" "$(cat err)"
}

test_a_template_is_found_without_its_return_type() {
	{ header && call 1 1 0 200; } | sed 's/cpu:/function: "unsigned int n::add<int>(int) const", &/' >in.yaml
	equal 1 "$(profile calls in.yaml --callers 'n::add<int>')"
	exits 2 tbuf profile in.yaml --callers 'add<int>'
	exits 2 tbuf profile in.yaml --callers const
}

# json CALLS: of 100 ns each, a record to a line.
json() {
	local i
	echo '{"header": {"version": 1, "type": 1, "constant-tsc": true, "nonstop-tsc": false,'
	echo '"cycle-frequency":2000000000}, "records": ['
	for ((i = 0; i < $1; i++)); do
		[ $i = 0 ] || echo ,
		printf '{"func-id":1,"cpu":0,"thread":1,"args":[],"kind":"function-enter","tsc":%d},\n' $((i * 400))
		printf '{"func-id":1,"cpu":0,"thread":1,"kind":"function-exit","tsc":%d}' $((i * 400 + 200))
	done
	echo ']}'
}

test_json_is_yaml_too_even_as_one_long_line() {
	json 1000 >in.json
	equal "1000 100000" "$(profile "calls total_ns" in.json)"
	tr -d '\n' <in.json >line.json
	equal "1000 100000" "$(profile "calls total_ns" line.json)"
	equal "" "$(cat err)"
	{ printf '\xff\xfe' && sed 's/$/\r/' in.json | iconv -t UTF-16LE; } >wide.json
	equal "1000 100000" "$(profile "calls total_ns" wide.json)"
}

test_damaged_json_gives_what_came_before_and_says_so() {
	json 10 | sed '5s/function-enter/nap/' >in.json
	equal 9 "$(profile calls in.json)"
	contains "$(cat err)" "line 5 is skipped"
	json 10 | sed '10s/^{/@/' >in.json
	equal 300 "$(profile total_ns in.json)"
	contains "$(cat err)" "the rest is skipped, from line 10 on"
}

run_tests
