# shellcheck shell=bash
# One recording twice: "plain/r.tb" has no index, and "indexed/r.tb" one of small segments.

# R is the recording. WINDOW is a --since and an --until, AT the first of those times, and BEGUN the
# time at which some row of `tbuf jobs` or `tbuf spans` begins.
# shellcheck disable=SC2034
VIEWS=(
	"list R WINDOW --format csv"
	"list R --since AT --limit 3"
	"switches R WINDOW --format csv"
	"ready R WINDOW --all"
	"ready R WINDOW --histogram --format csv"
	"branches R WINDOW"
	"threads R WINDOW"
	"threads R WINDOW --format csv --cpu 0"
	"threads R WINDOW --every 100us"
	"jobs R WINDOW --each --format csv"
	"locks R WINDOW --format csv"
	"spans R WINDOW --each --format csv"
	"queues R WINDOW --format csv"
	"values R WINDOW"
	"memory R WINDOW"
	"syscalls R WINDOW --each --format csv"
	"ipc R WINDOW"
	"profile R WINDOW --format csv"
	"profile R WINDOW --tree --by-thread"
	"export R WINDOW --to folded"
	"why R WINDOW"
	"why R --at BEGUN"
	"why R --at AT --with-wait --thread 2"
	"why R WINDOW --of span"
	"timeline R WINDOW --svg"
	"--ask lanes R WINDOW"
	"--ask explain R WINDOW"
)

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
	[ "$status" -le 3 ] || fail "tbuf ${*:2} ended with $status in $1"
	echo "$status" >>warnings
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

# for_window SINCE UNTIL BEGUN COMMAND...: runs it with the words of each view that matches $VIEW.
for_window() {
	local view
	for view in "${VIEWS[@]}"; do
		[[ $view =~ ${VIEW:-.} ]] || continue
		view=${view/WINDOW/--since AT --until $2ns}
		view=${view/BEGUN/@$3ns}
		# shellcheck disable=SC2086
		"${@:4}" ${view/AT/$1ns}
	done
}
