#!/usr/bin/env bash
# The disk fills up at each call that needs room, and at sizes up to the largest file's.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/faults/sweep.sh
. "$ROOT/tests/faults/sweep.sh"

# sweep_disk [OPTION...] -- ARGUMENT...
sweep_disk() {
	sweep disk "$@"
	sweep quota "$@"
}

test_every_command() {
	sample buffer budgets
	keep_results
	each_view disk
	each_view quota
	sweep_disk -- list buffer -o results/file
	sweep_disk -- list buffer -o results/new
	sweep_disk -- export buffer --to ctf -o results/new
	sweep_disk -- record buffer -o -
	sweep disk -- --help
	all_were_right
}

test_sources_that_are_copied() {
	local source
	sample gzip zstd ihex xxd ftrace buffer
	for source in gzip zstd ihex xxd; do
		sweep_disk -- threads "$source"
	done
	for source in buffer ftrace; do
		sweep_disk -i "$source" -- threads - --columns thread
	done
	all_were_right
}

test_views_that_spill_to_temporary_files() {
	scene busy 17000
	sweep_disk -- switches busy --columns cpu,run --where 'cpu == 1'
	sweep_disk -- timeline busy
	sweep_disk -- why busy --thread low
	sweep_disk -- list busy --format csv --sort -time --columns all
	all_were_right
}

test_recordings_of_many_blocks() {
	local way
	scene busy 3000
	keep_results
	for way in '' --no-io-uring --compress; do
		sweep_disk -- record busy -o results/file $way
		sweep_disk -k -c 3 -f busy -v 'tbuf threads results/file 2>&1' -- record busy --follow -o results/file $way
	done
	all_were_right
}

test_following_and_hiding() {
	scene story
	mkdir results
	(cd results && sample packed)
	sweep_disk -c 3 -- list story --follow
	sweep_disk -c 3 -- threads story --follow --format csv
	sweep disk -k -- hide results/packed --where 'type == ready'
	all_were_right
}

test_the_browser() {
	scene busy 2000
	sweep disk -t "$TOUR" -- view busy
	all_were_right
}

test_the_public_library() {
	sample gzip
	scene busy 2000
	sweep_of library_user disk -- gzip
	sweep_of library_user disk -- busy
	all_were_right
}

test_the_hosted_runtime_keeps_the_old_buffer() {
	local viewer='ls results; tbuf list results/buffer --columns text'
	sweep_of traced disk -v "$viewer" -- results/buffer
	scene story
	mv story results/buffer
	sweep_of traced disk -v "$viewer" -- results/buffer
	all_were_right
}

run_tests
