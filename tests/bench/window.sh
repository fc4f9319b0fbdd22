#!/usr/bin/env bash
# What the index saves: a 1 ms window in each view, beside that view of every entry, and
# a picture of ranges of every length. Then the same on a recording that is ten times as long.
set -eu -o pipefail

build=$(realpath "${BUILD:-build}")
entries=${WINDOW_ENTRIES:-10000000}
runs=${RUNS:-5}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

VIEWS=(list switches ready threads jobs locks spans queues values memory syscalls ipc profile branches why timeline)
PERCENTS=(3 37 62 97) # of the recording, where the windows begin

# time_us ARGUMENT...: of one run.
time_us() {
	local start=${EPOCHREALTIME/[.,]/}
	"$build/tbuf" "$@" >/dev/null 2>err || { cat err >&2 && return 1; }
	echo $((${EPOCHREALTIME/[.,]/} - start))
}

least_us() {
	local run
	for ((run = 0; run < runs; run++)); do
		time_us "$@"
	done | sort -n | sed -n 1p
}

greatest() {
	sort -n | tail -1
}

# make_recording NAME ENTRIES [VIEW...]: the views are timed on all of it, before it has an index.
make_recording() {
	local view
	TMPDIR=$scratch "$build/tests/bench/read" write buffer "$2"
	echo "$1 plain_us $(time_us record buffer -o "$1" --index-every 0) $(stat -c %s "$1")"
	echo "$1 unindexed_picture $(time_us timeline "$1" --svg)"
	for view in "${@:3}"; do
		echo "$1 whole $view $(time_us "$view" "$1")"
	done
	rm "$1"
	echo "$1 indexed_us $(time_us record buffer -o "$1") $(stat -c %s "$1")"
	rm buffer
	sync "$1"
}

length_us() {
	"$build/tbuf" threads "$1" --by cpu --cpu 0 --format csv --columns busy,idle,unknown |
		awk -F, 'NR == 2 { printf "%d\n", ($1 + $2 + $3) / 1000 }'
}

# measure NAME: the slowest window of each view, and the slowest picture.
measure() {
	local length view percent since range
	length=$(length_us "$1")
	for view in "${VIEWS[@]}"; do
		echo "$1 window $view $(for percent in "${PERCENTS[@]}"; do
			since=$((length * percent / 100))
			least_us "$view" "$1" --since ${since}us --until $((since + 1000))us
		done | greatest)"
	done
	for ((range = length; range >= 1000; range = range * 2 / 3)); do
		since=$(((length - range) / 2))
		echo "$1 picture $(least_us timeline "$1" --svg --since ${since}us --until $((since + range))us)"
	done
}

{
	make_recording short "$entries" "${VIEWS[@]}"
	measure short
	rm short
	make_recording long $((10 * entries))
	measure long
} >figures

awk '
	function most(a, b) { return a > b ? a : b }
	$2 ~ /_us$/ { us[$1, $2] = $3; bytes[$1, $2] = $4 }
	$2 == "window" { window[$1, $3] = $4 }
	$2 == "whole" { whole[views[++count] = $3] = $4 }
	$2 == "picture" { pictures[$1] = most(pictures[$1], $3); if (!overview[$1]) overview[$1] = $3 }
	$2 == "unindexed_picture" { unindexed[$1] = $3 }
	END {
		for (i = 1; i <= count; i++) {
			view = views[i]
			printf "window_%s_ms %.1f\n", view, window["short", view] / 1000
			printf "window_%s_vs_whole %.4f\n", view, window["short", view] / whole[view]
			printf "window_%s_long_vs_short %.2f\n", view, window["long", view] / window["short", view]
			share = most(share, window["short", view] / whole[view])
			growth = most(growth, window["long", view] / window["short", view])
		}
		printf "window_worst_vs_whole %.4f\n", share
		printf "window_worst_long_vs_short %.2f\n", growth
		printf "picture_whole_ms %.1f\n", overview["long"] / 1000
		printf "picture_worst_ms %.1f\n", pictures["long"] / 1000
		printf "picture_whole_vs_unindexed %.4f\n", overview["long"] / unindexed["long"]
		printf "index_bytes_percent %.2f\n", 100 * bytes["long", "indexed_us"] / bytes["long", "plain_us"] - 100
		printf "index_convert_vs_plain %.2f\n", us["long", "indexed_us"] / us["long", "plain_us"]
	}' figures
