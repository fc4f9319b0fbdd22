# shellcheck shell=bash
# What a command costs, for benchmarks. Its output is thrown away, and its failure is the caller's.

# cpu_ms COMMAND...: user and system time.
cpu_ms() {
	local TIMEFORMAT='%3U %3S' user system
	{ time "$@" >/dev/null 2>err; } 2>cpu_time || fail "$* failed: $(cat err)"
	read -r user system <cpu_time
	echo $((10#${user/[.,]/} + 10#${system/[.,]/}))
}

# instructions COMMAND...
instructions() {
	valgrind --tool=callgrind --callgrind-out-file=counts "$@" >/dev/null 2>err ||
		fail "$* failed: $(cat err)"
	awk '$1 == "summary:" { print $2 }' counts
}
