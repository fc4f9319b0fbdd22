#!/usr/bin/env bash
# Each allocation fails in turn, once and for good.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/faults/sweep.sh
. "$ROOT/tests/faults/sweep.sh"

test_every_command() {
	sample buffer budgets
	keep_results
	each_view memory
	all_were_right
}

test_every_source() {
	local source
	sample "${SOURCES[@]}"
	for source in "${SOURCES[@]}"; do
		sweep memory -- list "$source" --format csv
	done
	for source in gzip packed stream ftrace; do
		sweep memory -i "$source" -- info -
	done
	sweep memory -- list image --offset 4096
	sweep memory -- threads ftrace
	sweep memory -- profile xray
	sweep memory -- branches branches
	all_were_right
}

test_sources_on_a_socket() {
	local served
	sample buffer stream
	serve tcp stream
	sweep memory -- list "$served"
	serve gdb buffer
	sweep memory -- list "$served" --address 0x20000000
	all_were_right
}

test_traces_that_are_rough_or_large() {
	local command
	scene rough
	scene busy 4000
	keep_results
	for command in info check timeline 'export --to perfetto -o results/file'; do
		# shellcheck disable=SC2086
		sweep memory -- $command rough
	done
	sweep memory -- switches busy --sort -run --limit 3
	sweep memory -- check busy --max-ready low=p50:1ms --max-jitter low=1ms
	all_were_right
}

test_windows_of_an_indexed_recording() {
	indexed_story
	each_window memory
	all_were_right
}

test_following_and_recording_live() {
	scene story
	sample recording
	keep_results
	sweep memory -c 3 -- list story --follow
	sweep memory -c 3 -- switches story --follow
	sweep memory -c 3 -- threads story --follow --format csv
	sweep memory -- list recording --follow
	sweep memory -k -c 3 -v 'tbuf list results/file 2>&1' -- record story --follow -o results/file
	sweep memory -k -v 'ls results; tbuf list results/file --columns type 2>&1' -- \
		record -o results/file -- sh -c "'$BUILD/tests/system/programs/no_setup' >/dev/null"
	all_were_right
}

test_commands_that_write_to_the_source() {
	mkdir results
	(cd results && sample buffer packed)
	sweep memory -k -- hide results/buffer --where 'type ~ ^rea'
	sweep memory -k -- hide results/packed --where 'type == ready'
	sweep memory -k -- unhide results/buffer
	sweep memory -k -- ctl results/buffer disable irq thaw
	all_were_right
}

# elfutils ends the process when one of its own allocations fails.
test_symbols_and_lines() {
	TBUF_BUFFER=calls TBUF_ENTRIES=1024 "$BUILD/tests/system/programs/calls" 1 >/dev/null
	sweep memory -l -- profile calls --format csv
	sweep memory -l -- list calls --format csv --limit 20
	all_were_right
}

test_the_browser() {
	sample buffer
	sweep memory -n 100 -l -t "$TOUR" -- view buffer
	all_were_right
}

test_the_public_library() {
	local source
	sample buffer packed stream ftrace
	for source in buffer packed stream ftrace; do
		sweep_of library_user memory -- "$source"
	done
	all_were_right
}

test_the_hosted_runtime() {
	sweep_of traced memory -v 'ls results; tbuf list results/buffer --columns text' -- results/buffer
	all_were_right
}

run_tests
