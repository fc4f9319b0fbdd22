# shellcheck shell=sh
# In the guest: plays each scene and keeps what happened, for tests/linux/guest_test.sh to judge.
# shellcheck source=tests/linux/guest/helpers.sh
. /scripts/helpers.sh

CPU1=/sys/devices/system/cpu/cpu1/online

load_module() {
	insmod /modules/tbuf.ko "$@"
}

as_nobody() {
	su nobody -c "$*"
}

has_mapped() {
	grep -q "$2" "/proc/$1/maps"
}

shows_or_ended() {
	[ -s "$2" ] || ! kill -0 "$1" 2>/dev/null
}

# The module, BPF and ftrace all watch one run. A thread that is older than all three wakes in it.
witness() {
	mkfifo /tmp/alarm
	sh -c 'printf was-here >/proc/$$/comm; read -r _ </tmp/alarm' &
	until_true grep -q was-here /proc/$!/comm

	load_module entries=131072
	echo 8192 >$TRACEFS/buffer_size_kb
	ftrace_start
	keep load tbuf record linux: -o /tmp/bpf.tb -- sh -c 'echo >/tmp/alarm; load 600'
	ftrace_stop
	keep freeze tbuf ctl /dev/tbuf freeze

	stat -c %a /tmp/bpf.tb >recording.mode
	keep save tbuf record /dev/tbuf -o /tmp/module.tb
	cat $TRACEFS/trace >/tmp/ftrace.txt
	mv /tmp/bpf.tb /tmp/module.tb /tmp/ftrace.txt .
	echo 4 >$TRACEFS/buffer_size_kb
	rmmod tbuf
}

# All three again, with system calls. ftrace gives two of them by name as well.
syscalls() {
	sh -c 'printf sleeper >/proc/$$/comm; read -r _ </tmp/alarm' &
	echo $! >sleeper
	until_true grep -q sleeper /proc/$!/comm

	load_module syscalls=1 entries=65536
	echo 4096 >$TRACEFS/buffer_size_kb
	: >$TRACEFS/trace
	echo 1 >$TRACEFS/options/record-tgid
	echo raw_syscalls sched_switch sched_process_exit sys_enter_getppid sys_exit_getppid \
		sys_enter_close sys_exit_close >$TRACEFS/set_event
	keep calls tbuf record linux: --syscalls -o /tmp/bpf-calls.tb -- sh -c 'echo >/tmp/alarm; calls compat'
	ftrace_stop
	tbuf ctl /dev/tbuf freeze >/dev/null

	keep save-calls tbuf record /dev/tbuf -o /tmp/module-calls.tb
	cat $TRACEFS/trace >/tmp/calls.txt
	mv /tmp/bpf-calls.tb /tmp/module-calls.tb /tmp/calls.txt .
	echo 0 >$TRACEFS/options/record-tgid
	echo 4 >$TRACEFS/buffer_size_kb
	rmmod tbuf
}

counters() {
	load_module counters=page-faults,context-switches entries=65536
	keep counted tbuf record linux: --counters page-faults,context-switches \
		-o bpf-counted.tb -- load 1
	tbuf ctl /dev/tbuf freeze >/dev/null
	cp /dev/tbuf module-counted.bin
	rmmod tbuf
}

# What a user does with the device.
device() {
	load_module
	insmod /modules/tbuf_example.ko
	printf hello >/dev/tbuf_example
	keep hide tbuf hide /dev/tbuf --where 'type == span_begin'
	keep example tbuf list /dev/tbuf --all --format csv --columns type,hidden,text \
		--where 'type != switch and type != ready and not in_irq'
	rmmod tbuf_example

	keep disable tbuf ctl /dev/tbuf disable irq
	keep clear tbuf ctl /dev/tbuf clear
	sleep 0.1
	keep quiet tbuf list /dev/tbuf --format csv --columns type

	keep nobody-device as_nobody tbuf list /dev/tbuf
	chmod 666 /dev/tbuf
	keep nobody-loose-device as_nobody tbuf list /dev/tbuf
	keep nobody-bpf as_nobody tbuf list linux:

	keep device env CMOCKA_MESSAGE_OUTPUT=TAP device_test
	rmmod tbuf
}

refusals() {
	keep odd-entries load_module entries=1000
	keep many-entries load_module entries=268435456
	keep few-names load_module names=1
	keep unknown-counter load_module counters=cpu-clock,bogus
	keep absent-counter load_module counters=cpu-clock,cycles
	keep bpf-absent-counter tbuf list linux: --counters cycles
	keep bpf-unknown-counter tbuf list linux: --counters cpu-clock,bogus
	keep bpf-three-counters tbuf list linux: --counters cpu-clock,page-faults,cycles
	keep bpf-odd-entries tbuf list linux: --entries 1000
	keep bpf-many-entries tbuf list linux: --entries 268435456
	keep bpf-address tbuf list linux:0
	keep bpf-ctl tbuf ctl linux: freeze

	mount -t tmpfs hide /sys/kernel/btf
	keep bpf-no-btf tbuf list linux:
	umount /sys/kernel/btf
}

nmis() {
	load_module entries=65536 counters=cpu-clock
	insmod /modules/tbuf_nmi.ko
	cat /sys/module/tbuf_nmi/parameters/* >nmi.counts
	tbuf ctl /dev/tbuf freeze >/dev/null
	cp /dev/tbuf nmi.bin
	rmmod tbuf_nmi tbuf
}

# All under load: hotplug with both tracers on, a reader killed while mapped, and reloading.
stress() {
	load 0 &
	busy=$!
	load_module counters=cpu-clock
	tbuf threads linux: --follow --counters cpu-clock >/tmp/top 2>top.err &
	capture=$!
	tbuf list /dev/tbuf --follow --where 'type == log' >/dev/null 2>&1 &
	reader=$!
	until_true shows_or_ended $capture /tmp/top
	until_true has_mapped $reader /dev/tbuf

	for _ in 1 2 3; do
		echo 0 >$CPU1 && echo 1 >$CPU1 && echo replugged >>hotplug
	done
	kill $capture
	wait $capture
	echo $? >top.status
	cp /tmp/top top.out
	until_true counts_on_cpu1 && echo counting >>hotplug

	keep unload-mapped rmmod tbuf
	kill -9 $reader
	wait $reader
	keep unload-unmapped rmmod tbuf

	# Patching the kernel's code waits for every CPU, which is slow while both are emulated flat out.
	for round in $(seq 20); do
		load_module entries=$((8 << round % 14)) && rmmod tbuf && echo "$round" >>rounds
		[ "$round" != 2 ] || kill $busy
	done
}

# Clearing first, so that only entries from now on can answer.
counts_on_cpu1() {
	tbuf ctl /dev/tbuf clear >/dev/null 2>&1
	taskset 2 true
	[ -n "$(tbuf list /dev/tbuf --where 'cpu == 1 and pmc1 > 0' --limit 1 --format json 2>/dev/null)" ]
}

crash() {
	load_module
	dmesg >kernel.log
	cp /proc/sys/kernel/tainted .
	sh -c 'printf last-words >/proc/$$/comm; sleep 0.01; echo c >/proc/sysrq-trigger'
}

for scene in witness syscalls counters device refusals nmis stress crash; do
	echo "$scene at $(cut -d ' ' -f 1 /proc/uptime)"
	$scene
done
