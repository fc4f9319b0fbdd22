# shellcheck shell=bash
# What the live tests share: following the minikernel, and holding its trace against its own counts.

# follow SOURCE [OPTION...]: lists it into "rows" in the background, and its messages into "err".
follow() {
	tbuf list "$@" --follow --format csv --columns cpu,number,type >rows 2>err &
	FOLLOWER=$!
}

rows_of() {
	awk -F, -v type="$1" '$3 == type { count++ } END { print count + 0 }' rows
}

# has_rows TYPE COUNT
has_rows() {
	[ "$(rows_of "$1")" -lt "$2" ] || return 0
	kill -0 "$FOLLOWER" 2>/dev/null || [ "$(rows_of "$1")" -ge "$2" ] || fail "tbuf ended: $(cat err)"
	return 1
}

stop_following() {
	kill "$FOLLOWER"
	wait "$FOLLOWER" || fail "tbuf ended with $?: $(cat err)"
}

# Needs the kernel's report in "serial".
accounts_for_every_event() {
	[ "$(board_value switches)" -gt 50 ] || fail "the kernel hardly ran: $(cat serial)"
	equal "$(board_value switches)" "$(rows_of switch)"
	equal "$(board_value wakeups)" "$(rows_of ready)"
	equal 0 "$(rows_of lost)"
}
