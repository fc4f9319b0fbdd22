#!/usr/bin/env bash
# A source is cut or scribbled on at each moment of its reading.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/faults/sweep.sh
. "$ROOT/tests/faults/sweep.sh"

# Columns that no other entry's loss can change.
FACTS=(--all --format csv --columns 'cpu,type,number,ctx,pmc1')

test_a_buffer_is_cut_under_every_command() {
	sample buffer budgets
	keep_results
	each_view cut -f buffer
	all_were_right
}

test_a_header_is_scribbled_on_under_every_command() {
	sample buffer budgets
	keep_results
	each_view scribble -f buffer
	all_were_right
}

test_an_indexed_recording_is_cut_under_its_windows() {
	indexed_story
	each_window cut -f indexed
	all_were_right
}

test_no_source_that_is_cut_makes_a_row_up() {
	local source
	sample "${SOURCES[@]}"
	for source in "${SOURCES[@]}"; do
		sweep cut -r -f "$source" -- list "$source" "${FACTS[@]}"
	done
	all_were_right
}

test_following_and_recording_live() {
	local kind
	scene story
	keep_results
	for kind in cut scribble; do
		sweep $kind -r -c 3 -f story -- list story --follow "${FACTS[@]}"
		sweep $kind -c 3 -f story -- threads story --follow --format csv
		sweep $kind -k -c 3 -f story -v 'tbuf list results/file 2>&1' -- record story --follow -o results/file
	done
	all_were_right
}

test_any_word_of_the_header_or_the_heads_is_scribbled_on() {
	scene story
	sweep scribble -w -f story -- info story
	sweep scribble -w -r -c 6 -f story -- list story --follow --format csv --columns cpu,type,ctx,kclock
	sweep scribble -w -k -c 6 -f story -- record story --follow -o results/file
	all_were_right
}

test_commands_that_write_to_the_source() {
	local kind
	sample buffer packed
	for kind in cut scribble; do
		sweep $kind -f buffer -- hide buffer --where 'type == ready'
		sweep $kind -f buffer -- ctl buffer disable irq thaw clear
	done
	sweep cut -f packed -- hide packed --where 'type == ready'
	all_were_right
}

test_the_browser_and_the_public_library() {
	local kind
	sample buffer
	for kind in cut scribble; do
		sweep $kind -f buffer -t "$TOUR" -- view buffer
		sweep_of library_user $kind -f buffer -- buffer
	done
	all_were_right
}

run_tests
