# shellcheck shell=bash
# Running the fuzzers that `make fuzzers` has built.

BUILD=${BUILD:-build}

# With a small quarantine, freed pages are used again before the kernel must clear new ones.
export ASAN_OPTIONS=${ASAN_OPTIONS:-quarantine_size_mb=16:malloc_context_size=8}
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}

# No input is over a few kilobytes, so more time or memory than this is a fault. A picture of the most
# CPUs that a trace may have takes 140 MB.
FUZZ_LIMITS=(-timeout=30 -malloc_limit_mb=256 -rss_limit_mb=1024)

fuzzer_names() {
	basename -s .c tests/fuzz/*.c
}

# fuzzer_folders NAME: those that hold its seeds, and the inputs that once showed a fault.
fuzzer_folders() {
	local folder
	for folder in "$BUILD/seeds/$1" "tests/fuzz/inputs/$1"; do
		[ ! -d "$folder" ] || echo "$folder"
	done
}

# run_fuzzer NAME CORPUS OPTION...: adds what it finds to the folder CORPUS. A faulty input goes to
# $BUILD/faults. With so many branches in every run, the entropic schedule costs more than it gives.
run_fuzzer() {
	local name=$1 corpus=$2 folders
	shift 2
	mapfile -t folders < <(fuzzer_folders "$name")
	mkdir -p "$corpus" "$BUILD/faults"
	"$BUILD/fuzz/$name" "${FUZZ_LIMITS[@]}" -entropic=0 -close_fd_mask=3 -print_final_stats=1 \
		-artifact_prefix="$BUILD/faults/$name-" "$@" "$corpus" "${folders[@]}"
}
