# shellcheck shell=bash
# What the installation tests share. Each builds a copy of its own, in $WORK.

WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
BUILD=$WORK
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
unset MAKEFLAGS
export -n BUILD

# make_in FOLDER ARGUMENT...
make_in() {
	make -s -C "$1" -j"$(getconf _NPROCESSORS_ONLN)" CFLAGS=-O0 "${@:2}"
}

# unpack_archive FOLDER
unpack_archive() {
	mkdir "$1"
	tar -xzf "$(make_in "$ROOT" BUILD="$WORK/dist" dist)" -C "$1" --strip-components 1
}

# Twelve wake-ups of "worker" by "boss", with latencies of 1 to 12 us.
write_trace() {
	local n line='%s [000] d..2 1.%06d: %s\n'
	for n in {1..12}; do
		# shellcheck disable=SC2059
		printf "$line" \
			boss-1 $((n * 100)) "sched_waking: comm=worker pid=2 prio=120 target_cpu=000" \
			boss-1 $((n * 101)) "$(switch boss 1 R worker 2)" \
			worker-2 $((n * 100 + 50)) "$(switch worker 2 S boss 1)"
	done >trace.txt
}

switch() {
	echo "sched_switch: prev_comm=$1 prev_pid=$2 prev_prio=120 prev_state=$3 ==>" \
		"next_comm=$4 next_pid=$5 next_prio=120"
}

# reads_a_trace TBUF
reads_a_trace() {
	write_trace
	"$1" record trace.txt -o trace.tb
	equal "$(seq 1000 1000 12000)" "$("$1" ready trace.tb --format csv --columns latency | tail -n +2)"
}
