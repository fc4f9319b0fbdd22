# shellcheck shell=bash
# What a shell test sources. It defines functions named test_*, and ends with run_tests. Each runs
# under `set -e` in an empty folder of its own, with the build's tbuf on the PATH.
#
# The shell drops the status of a command in `$(...)`, in `<(...)` and in the background. So a test
# also fails if anything was written to its file $FAULTS: by `fail`, for a missing tool, or by
# watch/watcher.c for a tbuf that crashed or gave a status that no `exits` or `allowing` named.
# Any program's sanitizer report fails it too.

set -u -o pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$ROOT" && cd "${BUILD:-build}" && pwd)
export ROOT BUILD PATH="$BUILD:$PATH" DATA="$ROOT/../shared/data" FIELD="$ROOT/../shared/field"

# The sanitizers' own status is 1, which `tbuf check` gives too.
SANITIZER_STATUS=99

fail() {
	echo "$*" >&2
	if [[ ${verdicts:-} && " ${ALLOWED_STATUSES:-} " != *" 1 "* ]]; then
		echo "failed in: ${FUNCNAME[*]:1:${#FUNCNAME[@]}-4}" >>"$FAULTS"
	fi
	exit 1
}

command_not_found_handle() {
	fail "$1: command not found"
}

# needs_data FILE...: skips the test unless these files of $DATA or $FIELD are there.
needs_data() {
	local file
	for file in "$@"; do
		[[ $file == "$ROOT"/../shared/* ]] || fail "only ../shared may be missing, not $file"
		[ ! -e "$file" ] || continue
		echo "no ${file#"$ROOT"/}" >"$verdicts/skipped"
		exit 0
	done
}

# equal EXPECTED ACTUAL
equal() {
	[ "$1" = "$2" ] || fail "expected: $1"$'\n'"     got: $2"
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2"$'\n'"in: $1"
}

# allowing STATUSES COMMAND...: any tbuf that it runs may end with one of these, such as "1 2".
allowing() {
	ALLOWED_STATUSES="${ALLOWED_STATUSES:-} $1" "${@:2}"
}

# exits STATUS COMMAND...: its output goes to the files "out" and "err".
exits() {
	local expected=$1 status=0
	shift
	allowing "$expected" "$@" >out 2>err || status=$?
	[ "$status" = "$expected" ] || fail "$* ended with $status, not $expected: $(cat err)"
}

# eventually COMMAND...: waits for it to succeed. The limit is against hangs, and times nothing.
eventually() {
	local end=$((SECONDS + 120))
	until allowing 2 "$@"; do
		[ $SECONDS -lt $end ] || fail "never came true: $*"
		sleep 0.05
	done
}

# watch_programs WATCHER_FOLDER: has what goes wrong from here on noted in the folder $verdicts.
watch_programs() {
	local options=exitcode=$SANITIZER_STATUS:log_path=$verdicts/sanitizer
	WATCHED=$(type -P tbuf) || WATCHED=$BUILD/tbuf
	export WATCHED FAULTS=$verdicts/faults PATH=$1:$PATH
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:$options UBSAN_OPTIONS=${UBSAN_OPTIONS:-}:$options
}

# The test's own folder is private. This moves to one that every user may search, whatever TMPDIR is.
in_public_folder() {
	public_folder=$(mktemp -d -p /tmp)
	trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$public_folder"' EXIT
	chmod 755 "$public_folder"
	cd "$public_folder" || return
}

# run_test NAME WATCHER_FOLDER
run_test() {
	local scratch verdicts status
	scratch=$(mktemp -d)
	verdicts=$(mktemp -d)
	(
		set -eE
		trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
		trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
		watch_programs "$2"
		cd "$scratch"
		"$1"
	) >"$verdicts/log" 2>&1 </dev/null
	status=$?

	if [ $status != 0 ] || [ -e "$verdicts/faults" ] || grep -qsE 'ERROR: |runtime error: ' "$verdicts"/sanitizer.*; then
		status=1
		echo "not ok - ${1#test_}"
		sed -s 's/^/# /' "$verdicts"/*
	elif [ -e "$verdicts/skipped" ]; then
		echo "ok - ${1#test_} # SKIP ($(cat "$verdicts/skipped"))"
	else
		echo "ok - ${1#test_}"
	fi
	rm -rf "$scratch" "$verdicts"
	return $status
}

# Runs the tests whose names match $ONLY, or all, but for those that match $EXCEPT.
run_tests() {
	local name watcher failed=0
	watcher=$(mktemp -d)
	cc -D_GNU_SOURCE "$ROOT/tests/support/watch/watcher.c" -o "$watcher/tbuf" || return
	for name in $(compgen -A function test_ | grep -E -- "${ONLY:-.}" | grep -vE -- "${EXCEPT:-^$}"); do
		# Not under a condition, which would turn `set -e` off.
		run_test "$name" "$watcher"
		failed=$((failed | $?))
	done
	rm -rf "$watcher"
	return $failed
}
