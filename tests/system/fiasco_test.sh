#!/usr/bin/env bash
# Fiasco's own trace buffer, in generated images of RAM and in a real one.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

GHZ=$((1 << 27)) # the scaler at which a cycle is a nanosecond
IDLE=0x10000 CLIENT=0x20000 SERVER=0x30000
CSW=12

image() {
	"$BUILD/tests/system/programs/fiasco_ram" "$@"
}

rows() {
	local view=$1 source=$2 columns=$3
	shift 3
	tbuf "$view" "$source" --format csv --columns "$columns" "$@" | tail -n +2
}

# switch CPU TSC PREV NEXT OWNER PRIORITY: NEXT is to run on the time of OWNER.
switch() {
	echo "$CSW $1 $2 $3 $(($3 == IDLE ? 0 : 0x400)) $4 0 0 $(($3 + 0x500000)) $(($5 + 0x44)) $6"
}

# round NUMBER TSC [TAG ERROR]: nine entries from that number on, with a call of 500 ns.
round() {
	local n=$1 t=$2
	switch 0 "$t" $IDLE $CLIENT $CLIENT 5
	echo "1 0 $((t + 50)) $CLIENT 0x404 0xbeef 6 $((CLIENT + 0x500000))"
	echo "2 0 $((t + 100)) $CLIENT 0x400 0x70001 $n 0 0x4003 10"
	switch 0 $((t + 200)) $CLIENT $SERVER $CLIENT 5
	echo "3 0 $((t + 300)) $SERVER 0x800 0x70001 $n 99 0 0x43 0x80f 0"
	echo "2 0 $((t + 400)) $SERVER 0x800 0 0 0 0x80f 11"
	switch 0 $((t + 500)) $SERVER $CLIENT $CLIENT 5
	echo "3 0 $((t + 600)) $CLIENT 0x400 ${3:-0} 0 0 ${4:-3} 0 0x4003 $((n + 2))"
	switch 0 $((t + 700)) $CLIENT $IDLE $IDLE 0
}

# rounds COUNT [FIRST_NUMBER]
rounds() {
	for ((i = 0; i < $1; i++)); do
		round $((${2:-1} + 9 * i)) $((1000 + 1000 * i))
	done
}

zero() {
	dd if=/dev/zero of="$1" bs=1 seek="$2" count="$3" conv=notrunc status=none
}

test_each_field_is_read_at_both_word_sizes() {
	for word in 4 8; do
		rounds 2 | sed '11s/^1 /129 /' | image $word 256 1 $GHZ >ram
		equal "11,0x404,$CLIENT,2050,3050,4050,10000,0,1,fault,0xbeef" "$(rows list ram \
			number,ip,ctx,tsc,pmc1,pmc2,kclock,cpu,hidden,type,address --all --where hidden |
			sed "s/,$((CLIENT)),/,$CLIENT,/")"
		equal "switch fault ipc_call switch event event switch ipc_reply switch" \
			"$(rows list ram type --limit 9 | xargs)"
		contains "$(tbuf info ram)" "switch type=$CSW, recognised"
	done
}

test_times_loans_and_spaces_add_up() {
	rounds 10 | image 8 256 1 $GHZ >ram
	equal "4000,20,5,3000,0,$((CLIENT + 0x500000))" "$(rows threads ram \
		run_ns,switches,priority,lent_ns,borrowed_ns,space --where "thread == $CLIENT" |
		sed "s/0x520000/$((0x520000))/")"
	equal 3000,3000 "$(rows threads ram run_ns,borrowed_ns --where "thread == $SERVER")"
	equal 2700 "$(rows threads ram run_ns --where 'thread == 0')"
}

test_no_preemption_wait_or_delay_is_invented() {
	rounds 10 | image 4 256 1 $GHZ >ram
	equal ,,,,, "$(rows threads ram preemptions,yields,wakeups,waits,wait_ns,ready_max_ns \
		--where 'thread != 0' | sort -u)"
	equal ,,, "$(rows switches ram prev_state,end_state,ready_ns,wait_ns | sort -u)"
	exits 3 tbuf check ram --max-ready '*=1ns'
}

test_a_stale_error_word_is_no_error() {
	{ round 1 1000 && round 10 2000 0x8000 7 && round 19 3000 0xffea0000; } | image 4 256 1 $GHZ >ram
	equal "0 7 -22" "$(rows list ram error --where 'type == ipc_reply' | xargs)"
}

test_a_call_is_split_only_where_its_server_is_proved() {
	rounds 10 | image 8 256 1 $GHZ >ram
	equal 10,0,500,$((SERVER)),2000,3000,0 \
		"$(rows ipc ram count,errors,max_ns,server,queued_ns,work_ns,unsplit_ns)"
	rounds 10 | sed 's/^\(3 .* 0x70001\) [0-9]*/\1 12345/' | image 8 256 1 $GHZ >ram
	equal 10,0,500,,,5000 "$(rows ipc ram count,errors,max_ns,server,work_ns,unsplit_ns)"
}

test_a_call_whose_result_is_not_logged_is_only_an_event() {
	rounds 10 | grep -v '^3' | image 4 256 1 $GHZ >ram
	equal "" "$(rows list ram type --where 'type == ipc_call')"
	exits 0 tbuf threads ram
	equal "" "$(cat err)"
}

test_a_wrapped_ring_gives_its_last_lap() {
	rounds 30 | image 8 64 1 $GHZ >ram
	equal "$(seq 207 270)" "$(rows list ram number --where 'type != lost')"
	contains "$(tbuf list ram --limit 1)" "206 "
}

test_a_32_bit_number_may_wrap() {
	local first=$(((1 << 32) - 100))
	rounds 15 $first | image 4 64 $first $GHZ >ram
	equal "$(seq $((first + 71)) $((first + 134)) | grep -vx $((1 << 32)))" \
		"$(rows list ram number --where 'type != lost')"
}

test_two_cpus_share_the_ring() {
	for t in 1000 2000 3000; do
		switch 0 $t $IDLE $CLIENT $CLIENT 5
		switch 1 $((t + 100)) 0x40000 $SERVER $SERVER 6 | sed 's/ 1024 / 0 /'
		switch 0 $((t + 300)) $CLIENT $IDLE $IDLE 0
		switch 1 $((t + 290)) $SERVER 0x40000 0x40000 0
	done | image 8 64 1 $GHZ >ram
	exits 0 rows threads ram run_ns --where 'thread != 0'
	equal "900 570" "$(xargs <out)"
	equal "" "$(cat err)"
}

test_cpus_whose_clocks_disagree_are_reported() {
	for t in 100000 200000 300000; do
		switch 0 $t $CLIENT $SERVER $SERVER 5
		switch 1 $((t - 50000)) 0x40000 0x50000 0x50000 5
		switch 0 $((t + 300)) $SERVER $CLIENT $CLIENT 5
		switch 1 $((t - 49000)) 0x50000 0x40000 0x40000 5
	done | image 8 64 1 $GHZ >ram
	exits 0 tbuf threads ram
	contains "$(cat err)" "by up to 50000 ns"
}

# only_lost NUMBERS...: of the 135 entries, all others are there, and `info` counts these.
only_lost() {
	equal "$(seq 135 | grep -vxF "$(printf '%s\n' "$@")")" "$(rows list ram number --where 'type != lost')"
	contains "$(tbuf info ram)" "+ $# lost"
}

test_an_uncommitted_slot_and_a_damaged_time_cost_one_entry_each() {
	rounds 15 | sed -e '20s/^[0-9]* /0 /' -e '50s/^3 0 [0-9]*/3 0 999999999/' -e '135s/^[0-9]* /0 /' |
		image 4 256 1 $GHZ >ram
	only_lost 20 50 135
}

test_a_missing_page_costs_its_entries() {
	rounds 15 | image 4 256 1 $GHZ >ram
	zero ram $((7 * 4096)) 4096
	only_lost {64..127}
}

test_a_page_with_a_rival_is_not_guessed() {
	rounds 15 | image 4 256 1 $GHZ >ram
	cat ram ram >mirrored
	equal "$(tbuf list ram)" "$(tbuf list mirrored)"

	rounds 15 | sed '100s/$/ 1/' | image 4 256 1 $GHZ >>ram
	only_lost {64..127}
	exits 0 tbuf list ram
	contains "$(cat err)" "earlier boot"
}

test_two_buffers_need_a_choice() {
	{ rounds 1 | image 4 64 1 $GHZ && rounds 1 | image 8 64 1001 $GHZ; } >ram
	exits 2 tbuf list ram
	contains "$(cat err)" "--buffer N"
	equal 1009 "$(rows list ram number --buffer 2 | tail -n 1)"
}

# little SIZE VALUE...
little() {
	local size=$1 value i
	for value in "${@:2}"; do
		for ((i = 0; i < size; i++)); do
			printf '%b' "\\x$(printf %02x $((value >> 8 * i & 255)))"
		done
	done
}

test_every_form_of_dump_gives_the_same() {
	rounds 10 | image 8 128 1 $GHZ >ram
	gzip -k ram
	xxd -a ram >xxd.txt
	od -Ax -tx4 ram >od.txt
	base64 ram >base64.txt
	objcopy -I binary -O ihex --change-addresses 0x80000000 ram ram.hex
	{
		printf '\177ELF' && little 1 1 1 1 0 0 0 0 0 0 0 0 0 && little 2 4 3 && little 4 1 0 52 0 0
		little 2 52 32 1 0 0 0 && little 4 1 84 0x100000 0x100000 45056 45056 6 0 && cat ram
	} >core
	tbuf record ram -o ram.tb
	tbuf list ram --format csv >expected
	equal 91 "$(wc -l <expected)"
	for form in ram.gz xxd.txt od.txt base64.txt ram.hex core ram.tb; do
		tbuf list $form --format csv | cmp expected
		equal "$(tbuf threads ram --format csv)" "$(tbuf threads $form --format csv)"
	done
}

test_without_a_rate_durations_are_unknown() {
	rounds 10 | image 8 256 1 0 >ram
	exits 0 rows threads ram run_ns --where "thread == $SERVER"
	equal "" "$(cat out)"
	contains "$(cat err)" --tsc-hz
	equal 6000 "$(rows threads ram run_ns --where "thread == $SERVER" --tsc-hz 500000000)"
}

test_without_a_tsc_the_kernel_clock_gives_the_times() {
	rounds 2 | awk '{ $3 = 0; print }' | image 8 256 1 0 >ram
	equal 6000000 "$(rows threads ram run_ns --where "thread == $SERVER")"
}

test_messages_are_text() {
	printf '%s\n' "5 0 10 $CLIENT 4 0x21686f" "6 0 20 $CLIENT 4 1 2 3 0x100 0xc0de" | image 4 64 1 $GHZ >ram
	contains "$(tbuf list ram)" "oh!"
	contains "$(tbuf list ram)" "the text at 0xc0de 0x1 0x2 0x3"
}

test_a_type_that_merely_names_the_next_thread_at_times_is_no_switch() {
	{ rounds 10 | grep -v "^$CSW " && echo "13 0 20000 $CLIENT 0 $SERVER" && echo "1 0 20001 $SERVER 4"; } |
		image 4 256 1 $GHZ >ram
	exits 0 rows switches ram cpu
	equal "" "$(cat out)"
	contains "$(cat err)" "no context switches"
}

# kernel NAME...: an ELF file whose log table has these rows, in this order.
kernel() {
	local name
	{
		echo '.data; .globl _jdb_log_table, _jdb_log_table_end; _jdb_log_table:'
		for name in "$@"; do
			echo ".dc.a 1f, 0, 0; .pushsection .rodata; 1: .asciz \"${name%/*}\", \"${name#*/}\"; .popsection"
		done
		echo '_jdb_log_table_end:'
	} | as -o kernel.o && ld -e 0 kernel.o -o kernel
}

test_the_elf_gives_the_types_as_the_kernel_sorts_them() {
	local word=$(($(getconf LONG_BIT) / 8))
	kernel "Context switch/csw" B/b Zed/z A/a B/b "Context switch/csw" B/other
	switch 0 10 $CLIENT $SERVER $SERVER 5 | image $word 64 1 $GHZ >ram
	equal event "$(rows list ram type)"
	equal switch "$(rows list ram type --elf kernel)"

	{ rounds 3 && echo "13 0 9000 0x70000 4 1"; } | image $word 64 1 $GHZ >ram
	contains "$(tbuf list ram --elf kernel)" "Zed context=0x70000"
	equal 3 "$(rows threads ram thread --elf kernel | wc -l)"

	kernel "Context switch/csw" Zed/z
	exits 2 tbuf list ram --elf kernel
	contains "$(cat err)" "the ELF of the kernel that ran"
}

test_an_empty_or_lone_status_page_is_explained() {
	image 4 64 1 $GHZ </dev/null >ram
	exits 2 tbuf list ram
	contains "$(cat err)" "nothing was logged"
	rounds 1 | image 4 64 1 $GHZ >whole
	head -c 8192 whole >ram
	exits 2 tbuf list ram
	contains "$(cat err)" "dump all of the RAM"
	exits 2 tbuf hide whole --where 'type == switch'
	contains "$(cat err)" "only read"
}

test_pages_that_only_resemble_it_are_no_buffer() {
	rounds 1 | image 4 64 1 $GHZ >whole
	for offset in 0 40 64 100 143 600; do
		cp whole ram
		printf '\005' | dd of=ram bs=1 seek=$((4096 + offset)) conv=notrunc status=none
		exits 2 tbuf list ram
		contains "$(cat err)" "no trace buffer"
	done
	rounds 1 | image 4 64 1 0 >ram
	zero ram $((3 * 4096)) 4096
	exits 2 tbuf list ram
	contains "$(cat err)" "no trace buffer"
}

test_a_real_image_has_the_kernels_own_count_of_switches() {
	needs_data "$DATA/fiasco-ia32.ram.zst"
	tbuf record "$DATA/fiasco-ia32.ram.zst" -o real.tb
	equal 1005 "$(rows switches real.tb cpu | wc -l)"
	contains "$(tbuf info real.tb)" "2211 delivered + 0 lost"
	equal "2199,ipc_call, 2204,ipc_reply,2199" \
		"$(rows list real.tb number,type,partner --where 'number > 2193 and type ~ ipc' | xargs)"
	equal 200,0,0xfcd20000 "$(rows ipc real.tb count,errors,server)"
	# The TSCs of entries 2199 and 2204 are 0x22d42 apart, and the scaler is 0x3c0f53f. Each time
	# is rounded down, so their difference may be rounded either way.
	local ns
	ns=$(rows ipc real.tb max_ns --since 472.96ms --until 473.04ms)
	[[ $((ns - (0x22d42 * 0x3c0f53f >> 27))) == [01] ]] || fail "the call took $ns ns"
}

run_tests
