# shellcheck shell=bash
# Driving tests/system/programs/puppet.c, which traces into the file "buffer".

PUPPET=$BUILD/tests/system/programs/puppet

start_puppet() {
	mkfifo orders answers
	TBUF_BUFFER=buffer "$PUPPET" <orders >answers &
	puppet=$!
	exec 8>orders 9<answers
	read -r -u 9
}

# tell ORDER...: returns once they are carried out.
tell() {
	local order
	for order in "$@"; do
		echo "$order" >&8
		read -r -u 9
	done
}

kill_puppet() {
	kill -KILL "$puppet"
	wait "$puppet" || true
}

# has FILE PATTERN
has() {
	grep -qsE -- "$2" "$1"
}

# end_with SIGNAL PID: it must end well.
end_with() {
	kill "-$1" "$2"
	wait "$2"
}
