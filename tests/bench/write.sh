#!/usr/bin/env bash
# The cost of writing an event with the default hosted port, beside a bare read of the TSC, barectf
# and LTTng-UST.
set -e
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=scripts/lib/packages.sh
. "$ROOT/scripts/lib/packages.sh"

# Unpacked and not installed, since the package would start a daemon for the whole system.
fetch_lttng() {
	[ ! -d "$BUILD/lttng" ] || return 0
	download "$BUILD/lttng.new" lttng-tools
	dpkg -x "$BUILD"/lttng.new/*.deb "$BUILD/lttng.new"
	mv "$BUILD/lttng.new" "$BUILD/lttng"
}

# Root's daemon would be the system's. It has no network, and ends with its PID namespace.
run_session() {
	local as_user=()
	if [ "$(id -u)" = 0 ]; then
		chown -R nobody .
		as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
	fi
	"${as_user[@]}" unshare --map-current-user --keep-caps --mount --net --pid --kill-child \
		./session.sh >session.log 2>&1 || fail "the session failed: $(cat session.log)"
}

# check_trace FOLDER: a tracer that recorded nothing would be cheap. The trace must end in a whole
# round of each event, in which `a` counts down to 1.
check_trace() {
	local event calls
	calls=$(awk '$1 == "calls_a_round" { print $2; exit }' figures)
	babeltrace2 "$1" >events 2>errors || fail "babeltrace2 cannot read $1: $(cat errors)"
	for event in full bare; do
		grep -F "$event: " events | tail -n "$calls" | grep -o ' a = [0-9]*' | tr -d 'a =' |
			cmp -s - <(seq "$calls" -1 1) || fail "$1 lacks the last round of \"$event\""
	done
}

make -s -C "$ROOT" -j"$(getconf _NPROCESSORS_ONLN)" BUILD="${BUILD#"$ROOT"/}" bench-write >/dev/null
fetch_lttng
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$BUILD/lttng" "$BUILD/tests/bench/write" "$ROOT/tests/bench/write/session.sh" .
mkdir barectf-trace
cp "$BUILD/obj/barectf-write/metadata" barectf-trace

run_session
check_trace barectf-trace
check_trace lttng-trace

echo "cpu $(awk -F ': ' '/^(cpu family|model)\t/ { ids = ids "/" $2 } /^model name/ { print $2 ids; exit }' /proc/cpuinfo)"

# The least of each figure, and then their ratios: a slow clock loop cannot flatter the result. A
# single call is timed with the clock around it, so the time of an empty one is taken off.
awk '
	function ratio(over, under) {
		printf "%s_vs_%s %.3f\n", over, under, best[over "_ns"] / best[under "_ns"]
	}
	!($1 in best) { keys[++count] = $1; best[$1] = $2 }
	$2 < best[$1] { best[$1] = $2 }
	END {
		for (i = 1; i <= count; i++) {
			best[keys[i]] -= best["empty_" keys[i]]
			if (keys[i] !~ /^empty_/)
				print keys[i], best[keys[i]]
		}
		ratio("counters_write", "write")
		ratio("write_after_pause", "write")
		ratio("write_after_long_pause", "write")
		ratio("switch", "clock")
		ratio("log", "clock")
		ratio("write", "clock")
		ratio("unlocked_write", "clock")
		ratio("write_after_miss", "unlocked_write_after_miss")
		ratio("write", "barectf")
		ratio("write", "barectf_bare")
		ratio("lttng", "write")
		ratio("lttng_bare", "write")
	}' figures
