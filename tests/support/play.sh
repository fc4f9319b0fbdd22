# shellcheck shell=bash
# Traces with locks, spans and calls at exact times, from tests/system/programs/play.c.

# play CPUS LINE...: writes the file "trace".
play() {
	printf '%s\n' "${@:2}" | "$BUILD/tests/system/programs/play" "$1" >trace
}

# play_stream CPUS LINE...: the same as a stream, which "poll" and "flush" send.
play_stream() {
	printf '%s\n' "${@:2}" | "$BUILD/tests/system/programs/play" "$1" stream >trace
}
