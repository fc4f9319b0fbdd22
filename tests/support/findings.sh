# shellcheck shell=bash
# For the tests of check's findings. Scripts are lines for play.c, in any order.

# plays: writes the file "trace" from the lines on standard input, sorted by time.
plays() {
	sort -s -n -k1,1 | "$BUILD/tests/system/programs/play" 1 >trace
}

# ticks FIRST LAST [SPACING [IRQ [LENGTH]]]: times are in microseconds, as in all these scripts.
ticks() {
	local at
	for ((at = $1; at <= $2; at += ${3:-1000})); do
		printf '%s\n' "$at 0 irq ${4:-15}" "$((at + ${5:-5})) 0 irq_exit ${4:-15}"
	done
}

# found COLUMN...: those columns of each finding in the file "trace", on one line.
found() {
	allowing 3 tbuf check trace --format csv 2>/dev/null | columns "$@" | paste -sd,
}

# told: the whole report.
told() {
	allowing 3 tbuf check trace 2>/dev/null || true
}

# shown KIND [FILE]: runs the command of the first finding of that kind, which must succeed.
shown() {
	local command
	command=$(allowing 3 tbuf check "${2:-trace}" 2>/dev/null |
		sed -n "/: $1\( \|\$\)/,\$ s/^ *To see it: //p" | sed -n 1p)
	[ -n "$command" ] || fail "no $1 has a command"
	eval "$command"
}
