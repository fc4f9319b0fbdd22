# shellcheck shell=bash
# Traces of any size, from tests/system/programs/crowd.c.

# crowd FILE ROUNDS THREADS CPUS [sched|churn]: writes FILE, and the program's own account of its
# threads as FILE.account.
crowd() {
	rm -f "$1"
	"$BUILD/tests/system/programs/crowd" "$@" >"$1.account"
}

# Likewise, but FILE is a recording, as a long trace would be.
recorded_crowd() {
	crowd "$@"
	tbuf record "$1" -o "$1.recording" 2>err || fail "cannot record $1: $(cat err)"
	mv "$1.recording" "$1"
}

# Every way to read a whole trace, as KEY and then tbuf's arguments. Files go to "output".
# shellcheck disable=SC2034
READINGS=(
	"info info"
	"list list"
	"switches switches"
	"ready ready"
	"threads threads"
	"profile profile"
	"why why"
	"check check"
	"timeline timeline"
	"svg timeline --svg"
	"perfetto export --to perfetto"
	"ctf export --to ctf -o output"
	"record record --no-io-uring -o output"
)

# heap_kib TRACE ARGUMENT...: the peak of tbuf's anonymous memory.
heap_kib() {
	rm -rf output
	"$BUILD/tests/system/programs/footprint" heap "$BUILD/tbuf" "${@:2}" "$1" >/dev/null 2>err ||
		fail "tbuf ${*:2} $1 failed: $(cat err)"
	cat heap
}
