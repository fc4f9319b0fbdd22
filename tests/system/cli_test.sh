#!/usr/bin/env bash
# What all commands share: usage, options, output files, pipes and signals.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

test_every_command_has_help_with_an_example() {
	local command count=0
	for command in $(tbuf --help | awk '/^  [a-z]+  / { print $1 }'); do
		exits 0 tbuf "$command" --help
		contains "$(head -1 out)" "usage: tbuf $command"
		contains "$(sed -n '/^Examples/,$p' out)" "tbuf $command"
		equal "$(cat out)" "$(tbuf help "$command")"
		count=$((count + 1))
	done
	[ $count -ge 9 ]
}

test_version_and_no_arguments() {
	[[ $(tbuf --version) =~ ^tbuf\ [0-9]+\.[0-9]+\.[0-9]+ ]]
	exits 2 tbuf
	contains "$(cat err)" "usage: tbuf COMMAND"
	equal "" "$(cat out)"
}

test_a_mistake_gets_one_line_that_says_what_to_do() {
	scene story
	refused 'did you mean switches?' swiches story
	refused 'did you mean --where?' list story --wher x
	refused 'has no option -x' list story -x
	refused '--sort does not apply to info' info story --sort cpu
	refused 'needs a source' list
	refused 'takes one source' list story story
	refused '--limit needs a value' list story --limit
	refused '--where needs a value' list story --where --all
	refused '--all takes no value' list story --all=1
	refused '--where is given twice' list story --where hidden --where late
	refused 'table, csv or json' list story --format xml
	refused 'from 1 up' list story --limit -1
	refused 'as in 0,2-3' list story --cpu 3-1
	refused 'such as 1.5ms' list story --since 5parsecs
	refused 'later than --until' list story --since 2ms --until 1ms
	refused '--sort: no column "speed"; there are: time_ns cpu' list story --sort speed
	refused '--where: at character 7, "fast"' switches story --where 'run > fast'
	refused '--follow has none' list story --follow --sort cpu
	refused 'export needs --to' export story
	refused 'cannot export to "pdf"' export story --to pdf
}

test_an_error_escapes_what_it_quotes() {
	refused 'no\x1b[2J\nfile' list $'no\033[2J\nfile'
}

test_options_may_come_first_or_joined_and_a_source_may_follow_two_dashes() {
	scene story
	cp story ./-odd
	tbuf switches story --format csv --limit 2 >expected
	equal "$(cat expected)" "$(tbuf switches --limit=2 --format=csv -- -odd)"
	tbuf switches - --format csv --limit 2 -ojoined <story
	cmp expected joined
	equal 3 "$(wc -l <joined)"
}

test_an_output_file_keeps_its_mode_and_its_link() {
	in_public_folder
	scene story
	chmod 644 story
	echo old >real
	chmod 640 real
	ln -s real link
	tbuf list story -o link
	[ -L link ]
	equal 640 "$(stat -c %a real)"
	equal "$(tbuf list story)" "$(cat real)"
	equal "link real story" "$(echo *)"
}

test_a_failure_leaves_the_old_output_alone() {
	scene busy 200
	echo good >result
	refused missing list missing -o result
	(
		ulimit -f 8
		refused 'cannot write' list busy -o result
	)
	equal good "$(cat result)"
	equal "busy err out result" "$(echo *)"
	refused 'No space left' list busy -o /dev/full
	refused 'cannot write no/folder' list busy -o no/folder
}

test_the_source_is_never_the_output() {
	scene story
	cp story copy
	ln story other
	refused 'is the source' list story -o other
	cmp story copy
}

has_part_file() {
	compgen -G 'result.part-*' >/dev/null
}

test_a_signal_leaves_no_half_written_file() {
	local status=0
	scene story
	echo good >result
	env --default-signal=HUP tbuf list story --follow -o result &
	eventually has_part_file
	kill -HUP $!
	wait $! || status=$?
	equal 129 $status
	equal "good result story" "$(cat result) $(echo *)"
}

test_an_interrupt_ends_following_with_all_rows() {
	scene story
	tbuf list story --follow --format csv -o result &
	eventually has_part_file
	kill -INT $!
	wait $!
	equal "$(tbuf list story --format csv)" "$(cat result)"
}

test_a_closed_pipe_ends_it_quietly() {
	scene busy 5000
	scene story
	tbuf list busy 2>err | head -1 >out
	tbuf list story --follow 2>>err | head -1 >>out
	equal "0 2" "$(wc -c <err) $(wc -l <out)"
}

test_an_empty_table_names_a_likely_mistake() {
	scene story
	exits 0 tbuf switches story --thread hihg
	contains "$(cat err)" "matches no thread"
	exits 0 tbuf switches story --cpu 2
	contains "$(cat err)" "none of the trace's 2 CPUs"
	exits 0 tbuf switches story --since 1s
	contains "$(cat err)" "after the last event"
	exits 0 tbuf switches story --thread high --cpu 1 --since 1ms
	equal "0 1" "$(wc -c <err) $(wc -l <out)"
}

run_tests
