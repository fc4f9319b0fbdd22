# shellcheck shell=bash
# Traces with locks, spans and calls at exact times, from tests/system/programs/play.c.

# play CPUS LINE...: writes the file "trace".
play() {
	printf '%s\n' "${@:2}" | "$BUILD/tests/system/programs/play" "$1" >trace
}
