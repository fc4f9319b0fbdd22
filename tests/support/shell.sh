# shellcheck shell=bash
# What a shell test sources. It defines functions named test_*, and ends with run_tests. Each runs
# under `set -e` in an empty folder of its own, with the build's tbuf on the PATH.

set -u -o pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$ROOT" && cd "${BUILD:-build}" && pwd)
export ROOT BUILD PATH="$BUILD:$PATH" DATA="$ROOT/../shared/data"

fail() {
	echo "$*" >&2
	exit 1
}

# equal EXPECTED ACTUAL
equal() {
	[ "$1" = "$2" ] || fail "expected: $1"$'\n'"     got: $2"
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2"$'\n'"in: $1"
}

# exits STATUS COMMAND...: its output goes to the files "out" and "err".
exits() {
	local expected=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	[ "$status" = "$expected" ] || fail "$* ended with $status, not $expected: $(cat err)"
}

# eventually COMMAND...: waits for it to succeed. The limit is against hangs, and times nothing.
eventually() {
	local end=$((SECONDS + 120))
	until "$@"; do
		[ $SECONDS -lt $end ] || fail "never came true: $*"
		sleep 0.05
	done
}

# Runs the tests whose names match $ONLY, or all.
run_tests() {
	local name scratch status failed=0
	for name in $(compgen -A function test_ | grep -E -- "${ONLY:-.}"); do
		scratch=$(mktemp -d)
		(
			set -eE
			trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
			trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
			cd "$scratch"
			"$name"
		) >"$scratch.log" 2>&1 </dev/null
		status=$?
		if [ $status = 0 ]; then
			echo "ok - ${name#test_}"
		else
			echo "not ok - ${name#test_}"
			sed 's/^/# /' "$scratch.log"
			failed=1
		fi
		rm -rf "$scratch" "$scratch.log"
	done
	return $failed
}
