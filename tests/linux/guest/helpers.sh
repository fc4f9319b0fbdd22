# shellcheck shell=sh
# What the guest's scripts share.

TRACEFS=/sys/kernel/tracing

# keep NAME COMMAND...: leaves NAME.out, NAME.err and NAME.status for the host to judge.
keep() {
	kept=$1
	shift
	"$@" >/tmp/out 2>/tmp/err
	echo $? >"$kept.status"
	cp /tmp/out "$kept.out"
	cp /tmp/err "$kept.err"
}

# until_true COMMAND...: the limit is against hangs, and times nothing.
until_true() {
	for _ in $(seq 1200); do
		"$@" && return
		sleep 0.1
	done
	echo "never came true: $*" >&2
	return 1
}

ftrace_start() {
	for event in sched_switch sched_waking sched_wakeup_new; do
		echo 1 >$TRACEFS/events/sched/$event/enable
	done
}

ftrace_stop() {
	echo 0 >$TRACEFS/events/enable
}
