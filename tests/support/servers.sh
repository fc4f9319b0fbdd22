# shellcheck shell=bash
# Holds a trace of the minikernel's clients and servers to the counts that the kernel printed.
# shellcheck source=scripts/lib/minikernel.sh
. "$ROOT/scripts/lib/minikernel.sh"

# has_the_servers_counts SOURCE REPORT
has_the_servers_counts() {
	compare_counts tbuf "$1" "$2"
	tbuf syscalls "$1" --format json >syscalls.json
	tbuf ipc "$1" --format json >ipc.json

	equal "$(awk '$1 == "syscall" { print $2, $3 }' "$2" | sort)" \
		"$(jq -r '"\(.name) \(.count)"' syscalls.json | sort)"
	equal "$(awk '$1 == "failures" { print $2 }' "$2")" "$(jq -s 'map(.errors) | add' syscalls.json)"
	equal "$(awk '$2 == "call" { print $3 }' "$2")" "$(jq -s 'map(.count) | add' ipc.json)"
	equal "app:5 fs:3 look_up" "$(jq -r 'select(.errors > 0) | .client, .server, .label' ipc.json | xargs)"
	equal 0 "$(jq -s 'map(.unsplit_ns) | add' ipc.json)"
	contains "$(tbuf list "$1" --format csv --columns type)" handoff
}

# inversions SOURCE: the waiter, the server and the intruder of each.
inversions() {
	tbuf check "$1" --format json |
		jq -r 'select(.check == "priority-inversion") | .name, .owner_name, .intruder_name' | xargs
}
