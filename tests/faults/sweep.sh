# shellcheck shell=bash
# What the tests of faults share. Source it after shell.sh.
# shellcheck source=tests/support/samples.sh
. "$ROOT/tests/support/samples.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

export TERM=xterm LINES=24 COLUMNS=80
unset TBUF_BUFFER

# A tour of the browser: each tab, a filter, a search, a partner and a row's fields.
TOUR=$'jj\n2j3j4j5j6+1ftype == switch\n/low\npbG'
SOURCES=(buffer image gzip zstd recording packed stream text ihex srec xxd plain_hex ftrace xray xray_flow branches)
export TOUR SOURCES

# sweep_of PROGRAM KIND [OPTION...] -- ARGUMENT...: see tests/faults/sweep/main.c. FAULT_RUNS is the
# size of a sample. A failure is noted, so that a test shows all of them. A viewer may find
# no file, and its message is then part of the result.
sweep_of() {
	local report
	report=$(allowing 2 "$BUILD/faults/$1" "$2" -n "${FAULT_RUNS:-4}" "${@:3}") ||
		printf '%s\n%s\n' "$*" "$report" >>"$PWD/wrong"
	[ -z "${FAULT_LOG:-}" ] || echo "${*//$'\n'/ }: ${report##*$'\n'}" >>"$FAULT_LOG"
}

sweep() {
	sweep_of tbuf "$@"
}

all_were_right() {
	[ ! -e wrong ] || fail "$(cat wrong)"
}

# keep_results: good files, for the runs to replace.
keep_results() {
	mkdir results
	echo good >results/file
	scene story
	tbuf export story --to ctf -o results/folder
}

# each_view KIND [OPTION...]: sweeps each command that reads "buffer".
each_view() {
	local words
	while read -r -a words; do
		sweep "$@" -- "${words[0]}" buffer "${words[@]:1}"
	done <<-'END'
		info
		info --format json
		list --all
		list --format json --sort type,-time --where text~^[a-z] --thread lo* --cpu 0-1
		switches --format csv
		ready --all
		ready --histogram
		ready --legacy
		threads
		threads --by irq
		threads --by cpu
		why --thread a* --with-wait
		check --budgets budgets
		profile
		profile --tree --by-thread
		profile --frames
		profile --callers leaf
		branches
		timeline
		timeline --svg
		export --to perfetto -o results/file
		export --to xray-yaml -o results/file
		export --to folded -o results/file
		export --to ctf -o results/folder
		record -o results/file
	END
	# A block that cannot be compressed is stored as it is.
	sweep "$@" -v 'ls results; tbuf list results/file --all 2>&1' -- \
		record buffer -o results/file --compress --no-io-uring
}

# indexed_story: the recording "indexed", with every kind of event and ten checkpoints.
indexed_story() {
	awk -v seed=1 -f "$ROOT/tests/support/unruly.awk" | "$BUILD/tests/system/programs/play" 3 >unruly
	tbuf record unruly -o indexed --index-every 130 2>err
}

# each_window KIND [OPTION...]: sweeps views that between them load all that a checkpoint holds.
each_window() {
	local view
	for view in list threads jobs locks queues memory syscalls ipc profile why timeline; do
		sweep "$@" -- $view indexed --since 15ms --until 17ms
	done
	sweep "$@" -- timeline indexed --svg
}

# serve SCHEME FILE: sets `served` to the source's name.
serve() {
	mkfifo "served.$1"
	"$BUILD/tests/faults/programs/serve" "$1" <"$2" >"served.$1" &
	# shellcheck disable=SC2034 # for the caller
	read -r served <"served.$1"
}
