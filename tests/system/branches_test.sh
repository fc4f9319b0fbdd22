#!/usr/bin/env bash
# Branch stacks: from the runtime and from perf script, in `list` and in `branches`.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

test_logged_stacks_are_ranked_with_symbols_and_rates() {
	TBUF_BUFFER=buffer "$BUILD/tests/system/programs/brancher"
	equal "callee+0x1,caller,10,50.00,,,
caller+0x1,callee,10,50.00,3,30.00,5.50" "$(csv branches buffer \
		from_symbol,to_symbol,count,percent,mispredicted,mispredicted_percent,mean_cycles | sort)"
	equal '"at callee: caller+0x1 -> callee! [1], callee+0x1 -> caller"' \
		"$(csv list buffer text --where 'type == branches' --limit 1)"
	contains "$(csv branches buffer from_location)" brancher.c:
}

test_a_deep_stack_keeps_its_newest_32() {
	TBUF_BUFFER=buffer "$BUILD/tests/system/programs/brancher" deep
	equal $'310\n10' "$(csv branches buffer count)"
}

test_equal_offsets_in_different_binaries_are_counted_apart() {
	local file
	printf ' %s0x10/%s0x20/P/-/-/1 \n' aa11: aa11: bb22: bb22: aa11: bb22: '' '' aa11: aa11: >text
	tbuf record -o recording text
	for file in text recording; do
		equal "0x10,0x20,1
aa11:0x10,aa11:0x20,2
aa11:0x10,bb22:0x20,1
bb22:0x10,bb22:0x20,1" "$(csv branches $file from_symbol,to_symbol,count | sort)"
	done

	seq -f ' %g:0x10/0x20/P/-/-/1 ' 4096 >text
	exits 2 tbuf branches text
	contains "$(cat err)" "more build ids than the limit of 4095"
}

test_a_file_names_only_the_addresses_with_its_build_id() {
	local main
	echo 'int main(void) { return 0; }' | cc -x c -no-pie -Wl,--build-id=0xaa11bb22cc33dd44 - -o program
	main=0x$(nm program | awk '$3 == "main" { print $1 }')
	echo " aa11bb22:$main/bb22:$main/P/-/-/1 " >text
	equal "main,bb22:$(printf %#x "$main")" "$(csv branches text from_symbol,to_symbol --elf program)"
}

test_a_loggers_prefix_is_not_part_of_a_threads_name() {
	local prefix
	for prefix in '' '[  815.200000] ' 'Jan 02 03:04:05 host perf[71]: ' '10:15:01.123 -> '; do
		printf '%s%16s  42 [001] 5.000001: 0x10/0x20/P/-/-/1 \n' "$prefix" 'Web Content' >text
		equal 'Web Content:42' "$(csv list text thread --where 'type == branches')"
	done
}

test_bare_samples_have_no_time_cpu_or_thread() {
	cat >text <<-'EOF'
		# a comment
		          4005b1 0x4005c8/0x4005a0/P/-/-/4  0x400590/0x4005c0/M/X/A/0 
		ffffffff81000010 0x4005c8/0x4005a0/M/-/-/8/COND/-  0x4005d0/0x4005e0/PN/-/-/1/- 
		 0x4005c8/0x4005a0/-/-/-/0 
	EOF
	exits 0 tbuf branches text
	equal "" "$(cat err)"
	equal "0x4005c8,0x4005a0,3,1,50.00,6.00,0
0x400590,0x4005c0,1,1,100.00,,0
0x4005d0,0x4005e0,1,0,0.00,1.00,1" \
		"$(csv branches - from,to,count,mispredicted,mispredicted_percent,mean_cycles,not_taken <text)"
	equal ',,,"at 0x4005b1: 0x4005c8 -> 0x4005a0 [4], 0x400590 -> 0x4005c0!"' \
		"$(csv list text time_ns,cpu,ctx,text --limit 1)"
	equal "" "$(csv branches text count --cpu 0)"
}

full_samples() {
	cat <<-'EOF'
		     Web Content  70/71   [002]   12.000001:     100003 cycles:u:            4005b1 add+0x1 (/a b) 0x10(/a b)/0x20(/a b)/P/-/-/1 
		              dd    90 [000]   12.500000250: cycles:  ffffffff81000010 0x10/0x20/M/-/-/3  0x30/0x40/P/-/-/5 
	EOF
}

test_full_samples_give_their_time_cpu_and_thread() {
	full_samples >text
	equal '12000001000,2,71,Web Content,at 0x4005b1: 0x10 -> 0x20 [1]
12500000250,0,90,dd,"at 0xffffffff81000010: 0x10 -> 0x20! [3], 0x30 -> 0x40 [5]"' \
		"$(csv list text time_ns,cpu,ctx,name,text)"
	equal 0x10,1,0 "$(csv branches text from,count,mispredicted --thread 'Web*')"
	equal $'0x10,1,1\n0x30,1,0' "$(csv branches text from,count,mispredicted --since 1ms)"

	tbuf record text -o text.tb
	equal "$(csv branches text all)" "$(csv branches text.tb all)"
}

test_damage_costs_only_the_rest_of_its_line() {
	printf '%s\n' '1 0x10/0x20/P/-/-/1  0x30/0x4?/P/-/-/1  0x50/0x60/P/-/-/1 ' \
		'Processed 3 events' '1 0x10/0x99999999999999999/P/-/-/1 ' >text
	printf '1 0x10/0x20/P/-/-/2' >>text
	exits 0 tbuf branches text --format csv --columns from,count,mean_cycles
	equal 0x10,2,1.50 "$(tail -n +2 out)"
	contains "$(cat err)" "line 4 has no ending"
	contains "$(cat err)" "line 1: the branch stack is damaged"
	contains "$(cat err)" "line 3: "
	contains "$(cat err)" "no branch stack are ignored: 1"
}

test_a_trace_without_stacks_says_so() {
	TBUF_BUFFER=buffer minikernel --ticks 2 >/dev/null
	exits 0 tbuf branches buffer
	contains "$(cat err)" "no branch stacks"
}

run_tests
