# shellcheck shell=bash
# A small sample of each kind of source. Source it after shell.sh.

# The buffer "story" of tests/v1/writer.c, as FORM.
story_as() {
	"$BUILD/tests/v1/writer" story "$1"
}

# listing BYTES_A_WORD BYTES_A_ROW ADDRESS_FORMAT: the story, as a debugger prints memory.
listing() {
	story_as buffer | od -An -v -tx"$1" -w"$2" |
		awk -v at=$((0x20000000)) -v step="$2" -v format="$3" '{ printf format "%s\n", at, $0; at += step }'
}

# through COMMAND...: it is given the story's file, and then the name of its output.
through() {
	story_as buffer >sample.in
	"$@" sample.in sample.out
	cat sample.out
	rm sample.in sample.out
}

ftrace_sample() {
	cat <<-'END'
		# tracer: nop
		#
		          <idle>-0   [001] d..2. 1.000000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=Web Content next_pid=7 next_prio=100
		     Web Content-7   [001] ..... 1.000020: tracing_mark_write: B|7|paint
		     Web Content-7   [001] ..... 1.000030: tracing_mark_write: C|7|depth|3
		     Web Content-7   [001] ..... 1.000040: tracing_mark_write: E
		     Web Content-7   [001] ..... 1.000050: sched_process_fork: comm=Web Content pid=7 child_comm=Web Content child_pid=9
		     Web Content-7   [001] d..2. 1.000060: sched_wakeup_new: comm=Web Content pid=9 prio=120 target_cpu=001
		     Web Content-7   [001] d..2. 1.000100: sched_switch: prev_comm=Web Content prev_pid=7 prev_prio=100 prev_state=S ==> next_comm=Web Content next_pid=9 next_prio=120
		     Web Content-9   [001] ..... 1.000150: task_rename: pid=9 oldcomm=Web Content newcomm=größe oom_score_adj=0
		           größe-9   [001] d.h1. 1.000290: irq_handler_entry: irq=24 name=eth0
		           größe-9   [001] d.h3. 1.000300: sched_wakeup: comm=Web Content pid=7 prio=100 target_cpu=001
		           größe-9   [001] d.h1. 1.000310: irq_handler_exit: irq=24 ret=handled
		           größe-9   [001] ..s1. 1.000320: softirq_entry: vec=3 [action=NET_RX]
		           größe-9   [001] ..s1. 1.000330: softirq_exit: vec=3 [action=NET_RX]
		           größe-9   [001] d..2. 1.000350: sched_switch: prev_comm=größe prev_pid=9 prev_prio=120 prev_state=R+ ==> next_comm=Web Content next_pid=7 next_prio=100
		     Web Content-7   [001] ..... 1.000360: sys_enter: NR 7 (1, 2)
		CPU:1 [LOST 3 EVENTS]
		     Web Content-7   [001] d..2. 1.000400: sched_switch: prev_comm=Web Content prev_pid=7 prev_prio=100 prev_state=D ==> next_comm=größe next_pid=9 next_prio=120
	END
}

xray_sample() {
	cat <<-'END'
		---
		header:
		  version: 3
		  type: 1
		  constant-tsc: true
		  nonstop-tsc: true
		  cycle-frequency: 2000000000
		records:
		  - { type: 0, func-id: 1, function: main, cpu: 0, thread: 5, process: 4, kind: function-enter, tsc: 1000, data: '' }
		  - { type: 0, func-id: 2, function: 'größe(int)', args: [ 1, 255 ], cpu: 0, thread: 5, process: 4, kind: function-enter-arg, tsc: 1200, data: '' }
		  - { type: 0, func-id: 0, function: '', cpu: 0, thread: 5, process: 4, kind: custom-event, tsc: 1300, data: note }
		  - { type: 6, func-id: 0, function: '', cpu: 0, thread: 5, process: 4, kind: typed-event, tsc: 1400, data: typed }
		  - { type: 0, func-id: 2, function: 'größe(int)', cpu: 0, thread: 5, process: 4, kind: function-tail-exit, tsc: 1600, data: '' }
		  - { type: 0, func-id: 1, function: main, cpu: 0, thread: 5, process: 4, kind: function-exit, tsc: 3000, data: '' }
		...
	END
}

# The same, all in braces.
xray_flow_sample() {
	xray_sample | sed -E '/^(---|\.\.\.)$/d; s/^header:/{ header: {/; s/^records:/}, records: [/
		s/^  - /  /; /^  /s/$/,/'
	echo '] }'
}

branches_sample() {
	cat <<-'END'
		     Web Content  70/71   [002]   12.000001:     100003 cycles:u:  4005b1 0x4005c8/0x4005a0/P/-/-/4  0x400590/0x4005c0/M/-/-/2
		              dd    90 [000]   12.500000: cycles:  ffffffff8100001f 0xffffffff8100000a/0xffffffff8100001c/M/-/-/3
		              dd    90 [000]   12.600000: cycles:  4005b1 0x4005c8/0x4005a0/PN/-/-/8
	END
}

budgets_sample() {
	cat <<-'END'
		# The story's threads
		max-ready     logger=18us
		max-response  'a name *=p99:2ms'
		max-share     low=50%
		max-irq       uart=15us
		max-span      step=0.1ms
		max-function  outer=100us
	END
}

print_sample() {
	case $1 in
	buffer | stream | text) story_as "$1" ;;
	image) head -c 4096 /dev/zero && story_as buffer ;;
	gzip | zstd) story_as buffer | "$1" -c ;;
	recording) story_as buffer | tbuf record - -o - 2>/dev/null ;;
	packed) story_as buffer | tbuf record - -o - --compress 2>/dev/null ;;
	ihex | srec) through objcopy -I binary -O "$1" --change-addresses 0x20000000 | tr -d '\r' ;;
	xxd | od) story_as buffer | "$1" ;;
	plain_hex) story_as buffer | xxd -p ;;
	hexdump) story_as buffer | hexdump -C ;;
	gdb) echo '(gdb) x/3456xw trace_region' && listing 4 16 '0x%x <trace_region>:' | sed -E 's/ ([0-9a-f]{8})/\t0x\1/g' ;;
	qemu) listing 8 16 '%016x:' | sed -E 's/ ([0-9a-f]{16})/ 0x\1/g' ;;
	openocd) echo '> mdw 0x20000000 3456' && listing 4 32 '0x%08x:' ;;
	jlink) echo 'J-Link>mem32 20000000, D80' && listing 4 16 '%08x =' | tr a-f A-F ;;
	uboot) echo '=> md 20000000 d80' && listing 4 16 '%08x:' | sed 's/$/  ................/' ;;
	*) "${1}_sample" ;;
	esac
}

# sample NAME...: writes files of those names.
sample() {
	local name
	for name in "$@"; do
		print_sample "$name" >sample.new
		mv sample.new "$name"
	done
}
