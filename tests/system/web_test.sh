#!/usr/bin/env bash
# The server of tbuf web, and the file of tbuf report, with no browser. tests/web has the page.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/puppet.sh
. "$ROOT/tests/support/puppet.sh"

play() {
	"$BUILD/tests/system/programs/play" "$@"
}

# serve ARGUMENT...: sets $address, $port and $server.
serve() {
	tbuf web "$@" >printed 2>messages &
	server=$!
	eventually has printed /
	address=$(head -1 printed)
	port=$(cut -d/ -f3 <<<"$address" | cut -d: -f2)
}

get() {
	curl --silent --noproxy '*' "$@"
}

status_of() {
	get --output body --write-out '%{http_code}' "$@"
}

has_ended() {
	get "${address}state" | jq -e .ended >/dev/null
}

# rows_of QUESTION: without the heading, and without what follows the output.
rows_of() {
	get "$address$1" | sed -e 1d -e '/^\f/,$d'
}

# stored FILE: every answer in a report.
stored() {
	local packed
	sed -n 's/^<script type="text\/plain"[^>]*>\(.*\)<\/script>$/\1/p' "$1" | while read -r packed; do
		while ((${#packed} % 4)); do packed+='='; done
		base64 -d <<<"$packed" | pigz -dz
	done
}

test_it_answers_only_on_loopback_at_its_secret_address_and_under_its_own_name() {
	scene story
	serve story --no-open
	[[ $address =~ ^http://127\.0\.0\.1:[0-9]+/[0-9a-f]{32}/$ ]]
	equal 200 "$(status_of "$address")"
	contains "$(cat body)" "default-src 'none'"
	equal "$(printf '0100007F:%04X' "$port")" \
		"$(awk -v port="$(printf ':%04X$' "$port")" '$2 ~ port && $4 == "0A" { print $2 }' /proc/net/tcp*)"

	equal 403 "$(status_of "http://127.0.0.1:$port/")"
	equal 403 "$(status_of "http://127.0.0.1:$port/$(printf '0%.0s' {1..32})/state")"
	equal 403 "$(status_of -H 'Host: example.test' "$address")"
	equal 403 "$(status_of -H "Host: 127.0.0.1.example.test:$port" "$address")"
	equal 403 "$(status_of -H 'Host:' "$address")"
	equal 200 "$(status_of -H 'Host: localhost:1234' "$address")"
	equal 405 "$(status_of -X POST "$address")"
	end_with INT $server
}

test_no_question_writes_or_names_a_file() {
	local question before
	scene story
	tbuf record story -o story.tb 2>/dev/null
	before=$(cksum story.tb)
	serve story.tb --no-open

	for question in 'hide?cpu=0' 'ctl' 'record' 'export' 'list?output=made' 'list?elf=story' 'check?budgets=story' \
		'list?follow' '../story' '%2e%2e%2fstory' 'list?limit=1&-o=made'; do
		equal "$question 400" "$question $(status_of --path-as-is "$address$question")"
	done
	contains "$(get "${address}list?where=--output=made")" "expected the name of a column"
	end_with INT $server
	[ ! -e made ]
	equal "$before" "$(cksum story.tb)"
}

test_an_answer_is_what_the_command_gives() {
	scene story
	serve story --no-open
	eventually has_ended
	equal "$(tbuf threads story --format json --since 100us | jq -S .)" "$(rows_of 'threads?since=100us' | jq -S .)"
	contains "$(get "${address}explain")" "$(tbuf why story | sed 1q)"
	end_with TERM $server
}

# serve_with_browser: the browser notes its open files, and then its address. Sets $ticket.
serve_with_browser() {
	scene story
	mkdir bin
	printf '#!/bin/sh\ncd "%s"\nls -l /proc/$$/fd >inherited\necho "$@" >opened\n' "$PWD" >bin/xdg-open
	chmod +x bin/xdg-open
	PATH=$PWD/bin:$PATH serve story
	eventually has opened /
	ticket=$(cat opened)
}

test_the_browser_gets_an_address_that_works_once_and_none_of_our_files() {
	serve_with_browser
	contains "$(cat inherited)" /dev/null
	equal "" "$(sed -En '/socket:|story$|deleted/p' inherited)"

	[ "$ticket" != "$address" ]
	equal "$address" "$(get --write-out '%{redirect_url}' "$ticket")"
	equal 403 "$(status_of "$ticket")"
	end_with INT $server
}

test_another_user_cannot_spend_the_browsers_address() {
	if ((EUID)); then
		echo "only root can be another user" >"$verdicts/skipped"
		return
	fi
	serve_with_browser
	equal 403 "$(setpriv --reuid 65534 curl --disable --silent --noproxy '*' --output /dev/null --write-out '%{http_code}' "$ticket")"
	equal "$address" "$(get --write-out '%{redirect_url}' "$ticket")"
	end_with INT $server
}

test_a_taken_port_and_a_bad_source_are_errors() {
	scene story
	serve story --no-open
	exits 2 tbuf web story --no-open --port "$port"
	contains "$(cat err)" "cannot listen on port $port"
	end_with INT $server

	echo nonsense >bad
	exits 2 tbuf web bad --no-open
	equal "" "$(cat out)"
}

has_line() {
	rows_of list | grep "$1" >/dev/null
}

test_following_frees_nothing_in_a_discarding_buffer() {
	local before
	TBUF_MODE=discard start_puppet
	tell 'log 0 3'
	before=$(cksum buffer)
	serve buffer --follow --no-open
	eventually has_line 'line 2'
	equal "$before" "$(cksum buffer)"
	end_with INT $server
	kill_puppet
}

test_a_report_leaves_hidden_entries_out() {
	printf '%s\n' '# tracer: nop' \
		'a-1 [000] .... 1.000001: tracing_mark_write: open words' \
		'a-1 [000] .... 1.000002: tracing_mark_write: secret words' \
		'a-1 [000] .... 1.000003: tracing_mark_write: C|1|secret value|7' \
		'a-1 [000] .... 1.000004: tracing_mark_write: B|1|secret span' \
		'a-1 [000] .... 1.000005: tracing_mark_write: E|1' \
		'a-1 [000] .... 1.000006: tracing_mark_write: last words' >text
	tbuf record text -o trace.tb 2>/dev/null
	tbuf report trace.tb -o all.html
	contains "$(stored all.html)" "secret words"
	contains "$(stored all.html)" "secret value"

	tbuf hide trace.tb --where 'text ~ secret' 2>/dev/null
	tbuf report trace.tb -o some.html
	contains "$(stored some.html)" "open words"
	equal "" "$(stored some.html | sed -n /secret/p)"
}

test_a_report_counts_the_kernels_hidden_entries_and_quotes_none() {
	local word
	printf '%s\n' '0 0 create 1' '0 0 space 1 8675' '0 0 preempt 1' '10 0 send 5 7654321' '20 0 receive 5 7654321' \
		'30 0 syscall 4' '40 0 sysret 8765432' '50 0 fault 14 0xabcde000' '60 0 fault_exit' \
		'70 0 alloc 6 0xfedcb000 64' '80 0 free 6 0xfedcb000' '90 0 mark' | play 1 >trace
	tbuf report trace -o all.html
	tbuf hide trace --where 'type ~ ipc_|syscall|fault|alloc|free|space' 2>/dev/null
	tbuf report trace -o some.html

	stored all.html >all
	stored some.html >some
	for word in 7654321 8765432 abcde000 fedcb000 p8675; do
		equal "$word all" "$word $(grep -l "$word" all some)"
	done
	contains "$(cat some)" '"hidden":9,'
	contains "$(cat some)" '"latency_max_ns":10000,'
}

test_a_report_of_a_pipe_is_written_when_it_is_interrupted() {
	local reporter
	mkfifo pipe
	tbuf report pipe -o live.html 2>messages &
	reporter=$!
	exec 5>pipe
	# Once this much has been written, most of it has left the pipe.
	awk 'BEGIN { for (t = 1; t <= 30000; t++) print t, 0, t % 100 ? "mark" : "flush" }' |
		play 1 stream >&5
	end_with INT $reporter
	exec 5>&-
	contains "$(stored live.html | sed -n 1p)" '"ended":"interrupted"'
}

test_a_report_is_as_private_as_its_source() {
	scene story
	chmod 600 story
	(umask 022 && tbuf report story -o private.html)
	equal 600 "$(stat -c %a private.html)"
}

# busy_recording OPTION...: some 20 MB of switches, in busy.tb.
busy_recording() {
	scene busy 60000
	tbuf record busy -o busy.tb "$@" 2>/dev/null
}

test_a_large_recording_is_copied_only_if_it_has_no_index() {
	busy_recording --index-every 0
	serve busy.tb --no-open
	eventually has_ended
	(($(get "${address}state" | jq .size) > $(stat -c %s busy.tb)))
	end_with INT $server

	rm printed
	busy_recording
	serve busy.tb --no-open
	equal "$(stat -c %s busy.tb)" "$(get "${address}state" | jq .size)"
	end_with INT $server
}

# run_in_lanes OPTION...: the length of a cell, and how many ms all threads ran.
run_in_lanes() {
	tbuf --ask lanes busy.tb --since 0 "$@" | jq -r '.cell as $cell | [.tracks[] | select(.activity == "running") |
		(.steps | .[range(1; length; 2)]), (.cells[] | select(. > 0) * $cell / 1000)] | "\($cell) \(add / 1e6 | floor)"'
}

test_a_rough_window_has_longer_cells_and_the_same_runs() {
	local fine_cell fine_ms rough_cell rough_ms until
	busy_recording
	until=$(tbuf --ask lanes busy.tb | jq '.cell * 250 + .origin')
	read -r fine_cell fine_ms < <(run_in_lanes --until "$until")
	read -r rough_cell rough_ms < <(run_in_lanes --until "$until" --rough)
	((rough_cell > fine_cell && rough_cell <= 8 * fine_cell && fine_ms > 100))
	((rough_ms >= fine_ms - 1 && rough_ms <= fine_ms + 1))
}

test_a_report_needs_a_file_and_never_replaces_its_source() {
	scene story
	exits 2 tbuf report story
	contains "$(cat err)" "needs -o"
	exits 2 tbuf report story -o story
	contains "$(cat err)" "is the source"
}

run_tests
