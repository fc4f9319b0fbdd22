#!/usr/bin/env bash
# Two writers on two CPUs, with and without a live reader, beside each of them alone.
set -eu -o pipefail

PROCESSES=20
FEWEST_SCENES=5
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset TBUF_ENTRIES TBUF_MODE TBUF_COUNTERS
export TBUF_BUFFER=$scratch/buffer

for ((i = 0; i < PROCESSES; i++)); do
	"${BUILD:-build}/tests/bench/writers"
done >"$scratch/figures"

# The least of each time. A ratio is the worse of the two writers', each against itself alone.
awk -v fewest=$FEWEST_SCENES '
	function least(key) {
		if (scenes[key] < fewest) {
			print "writers: too few scenes count for " key "; is the machine busy?" >"/dev/stderr"
			exit 1
		}
		print key, best[key]
		return best[key]
	}
	function ratio(scene,    first, second) {
		first = least("first_" scene "_ns") / first_alone
		second = least("second_" scene "_ns") / second_alone
		return first > second ? first : second
	}
	{ sum[$1] += $2; scenes[$1]++ }
	!($1 in best) || $2 < best[$1] { best[$1] = $2 }
	END {
		first_alone = least("first_alone_ns")
		second_alone = least("second_alone_ns")
		paired = ratio("paired")
		read = ratio("read")
		printf "reader_entries %d\nreader_share_of_entries %.3f\n", sum["read"], sum["read"] / sum["written"]
		printf "two_writers_vs_one %.3f\ntwo_writers_read_vs_one %.3f\n", paired, read
	}' "$scratch/figures"
