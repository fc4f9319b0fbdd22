#!/usr/bin/env bash
# Runs ./write many times under an LTTng session of its own, and takes a snapshot into ./lttng-trace.
# write.sh starts this in new namespaces, as a user other than root, with LTTng unpacked in ./lttng.
set -eu -o pipefail

PROCESSES=20

# Even with LTTNG_HOME, a traced program looks in these two for the system's daemon.
mount -t tmpfs private /run
mount -t tmpfs private /dev/shm

export LTTNG_HOME=$PWD/home PATH=$PWD/lttng/usr/bin:$PATH
export LTTNG_UST_REGISTER_TIMEOUT=-1
mkdir "$LTTNG_HOME"
lttng-sessiond --no-kernel --background --consumerd64-path "$(find "$PWD/lttng" -name lttng-consumerd)"

# A snapshot session is a flight recorder too: it overwrites, and no consumer runs meanwhile.
lttng --no-sessiond create bench --snapshot --output "$PWD/lttng-trace"
for event in full bare; do
	lttng enable-channel --userspace --subbuf-size 1M --num-subbuf 4 "$event"
	lttng enable-event --userspace --channel "$event" "bench:$event"
done
lttng add-context --userspace --channel full --type ip --type vtid
lttng start

unset TBUF_ENTRIES TBUF_MODE TBUF_COUNTERS TBUF_SWAP
export TBUF_BUFFER=buffer
./write barectf-trace/stream --count-instructions >figures
for ((i = 1; i < PROCESSES; i++)); do
	./write barectf-trace/stream >>figures
	TBUF_SWAP=unlocked ./write barectf-trace/stream |
		sed -nE 's/^(empty_)?(write_|write_after_miss_|locked_)(ns|rings) /\1unlocked_\2\3 /p' >>figures
done
lttng snapshot record
