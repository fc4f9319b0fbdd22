# shellcheck shell=bash
# One recording twice: "plain/r.tb" has no index, and "indexed/r.tb" one of small segments.

# both SOURCE ENTRIES OPTION...
both() {
	mkdir -p plain indexed
	tbuf record "$1" -o plain/r.tb --index-every 0 "${@:3}" 2>err
	tbuf record "$1" -o indexed/r.tb --index-every "$2" "${@:3}" 2>err
	[[ $(<err) != *"its index is not"* ]] || fail "$(<err)"
}

# answer FOLDER WORD...: all that tbuf says, and its status. The word R stands for the recording.
answer() {
	local words=("${@:2}")
	cd "$1" || return
	"$BUILD/tbuf" "${words[@]/#R/r.tb}" >answer 2>warnings && status=0 || status=$?
	[ $status -le 3 ] || fail "tbuf ${*:2} ended with $status in $1"
	echo $status >>warnings
	cd ..
}

# same WORD...: both give the same bytes.
same() {
	local status
	answer plain "$@"
	answer indexed "$@"
	[[ $(<plain/answer) == "$(<indexed/answer)" && $(<plain/warnings) == "$(<indexed/warnings)" ]] ||
		fail "${context:-}tbuf $*"$'\n'"$(diff -r -x r.tb plain indexed | head -20)"
}

# unruly SEED: writes the file "trace".
unruly() {
	awk -v seed="$1" -f "$ROOT/tests/support/unruly.awk" | "$BUILD/tests/system/programs/play" 3 >trace
}

# Of plain/r.tb, in ns.
length_ns() {
	tbuf list plain/r.tb --format csv --columns time 2>/dev/null | awk 'NR == 2 { first = $1 } END { print $1 - first }'
}
