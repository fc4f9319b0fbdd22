# shellcheck shell=bash
# Runs the checks of scripts/test, and counts their results.

JOBS=$(getconf _NPROCESSORS_ONLN)
HANG_SECONDS=600
SKIPPED='^(not )?ok .*# SKIP'
logs=$(mktemp -d)
trap 'end_jobs; rm -rf "$logs"' EXIT
queued_names=()
queued_commands=()

# in_group SECONDS COMMAND...: runs it in the process group that `timeout` makes, and then ends all
# that is left of the group. 0 seconds is no limit.
in_group() {
	local status
	timeout --kill-after=10 "$@" </dev/null &
	touch "$logs/group.$!"
	wait $!
	status=$?
	kill -KILL -- -$! 2>/dev/null
	rm -f "$logs/group.$!"
	return $status
}

# A terminal's interrupt reaches neither the background jobs nor their groups.
end_jobs() {
	local job file
	for job in $(jobs -rp); do
		kill "$job"
	done 2>/dev/null
	for file in "$logs"/group.*; do
		[ ! -e "$file" ] || kill -TERM -- "-${file##*.}" 2>/dev/null
	done
}

# count PASSED FAILED: in a file, since each job is a process of its own.
count() {
	echo "$1 $2" >>"$logs/counts"
}

# Fails if a check did, or if none ran.
print_total() {
	count 0 0
	awk '{ passed += $1; failed += $2 }
		END { print passed " passed, " failed " failed"; exit failed || !passed }' "$logs/counts"
}

# step NAME COMMAND...: one check, whose output is shown only if it fails.
step() {
	local name=$1 start=$SECONDS log=$logs/step.$BASHPID
	shift
	if in_group 0 "$@" >"$log" 2>&1; then
		echo "ok      $name ($((SECONDS - start)) s)"
		count 1 0
	else
		cat "$log"
		echo "FAILED  $name"
		count 0 1
		return 1
	fi
}

# build FOLDER ARGUMENT...: make, as a step.
build() {
	local folder=$1
	shift
	step "make $* in $folder" make -j"$JOBS" BUILD="$folder" WERROR=1 "$@"
}

# count_program NAME LOG STATUS SECONDS
count_program() {
	local name=$1 log=$2 status=$3 seconds=$4 good bad skipped
	# Before 1.1.7, cmocka writes "not ok" for a skipped test.
	skipped=$(grep -acE "$SKIPPED" "$log")
	good=$(grep -avE "$SKIPPED" "$log" | grep -ac '^ok ')
	bad=$(grep -avE "$SKIPPED" "$log" | grep -ac '^not ok ')
	# A crash, a leak, or a program that tested nothing.
	if [ "$bad" = 0 ] && { [ "$status" != 0 ] || [ $((good + skipped)) = 0 ]; }; then
		bad=1
	fi

	count "$good" "$bad"
	sed -nE "/$SKIPPED/ s|^(not )?ok ([0-9]+ )?(- )?(.*)# SKIP *|skipped $name: \4|p" "$log"
	if [ "$bad" = 0 ]; then
		echo "ok      $name: $good tests ($seconds s)"
	else
		grep -av '^ok ' "$log"
		echo "FAILED  $name: $bad of $((good + bad)) tests, status $status"
	fi
}

# run_program FOLDER FILE [VARIABLE=VALUE...]: runs a test program against that build. The file is a
# script, or the source of a cmocka program.
run_program() {
	local folder=$1 file=$2 program=$2 start=$SECONDS log=$logs/program.$BASHPID
	[[ $file != *.c ]] || program=$folder/${file%.c}
	in_group "$HANG_SECONDS" env BUILD="$folder" CMOCKA_MESSAGE_OUTPUT=TAP "${@:3}" "$program" >"$log" 2>&1
	count_program "$file in $folder" "$log" $? $((SECONDS - start))
}

# queue NAME COMMAND...: a job for run_queue. The command counts its own results, as `step` does.
queue() {
	queued_names+=("$1")
	queued_commands+=("$(printf '%q ' "${@:2}")")
}

# queue_step NAME COMMAND...
queue_step() {
	queue "$1" step "$@"
}

# run_programs FOLDER FILE...: queues them. $ONLY and $EXCEPT choose among a script's tests.
run_programs() {
	local file
	for file in "${@:2}"; do
		queue "$file" run_program "$1" "$file" ${ONLY:+"ONLY=$ONLY"} ${EXCEPT:+"EXCEPT=$EXCEPT"}
	done
}

# The numbers of the queued jobs, with the long ones first so that all CPUs finish together.
jobs_in_order() {
	printf '%s\n' "${queued_names[@]}" | awk '
		FILENAME != "-" { rank[$0] = NR; last = NR; next }
		{ print ($0 in rank ? rank[$0] : last + 1), FNR - 1 }' scripts/longest-tests - |
		sort -k1,1n -k2,2n | cut -d ' ' -f 2
}

# A job's output is held until it ends, so that the lines of two jobs do not mix.
run_job() {
	eval "${queued_commands[$1]}" >"$logs/job.$1" 2>&1
	cat "$logs/job.$1"
	touch "$logs/ended.$1"
}

run_queue() {
	local job
	[ ${#queued_names[@]} -gt 0 ] || return 0
	for job in $(jobs_in_order); do
		# `wait -n` may return for a job that had ended already.
		while [ "$(jobs -rp | wc -l)" -ge "$JOBS" ]; do
			wait -n
		done
		run_job "$job" &
	done
	wait

	for job in "${!queued_names[@]}"; do
		[ ! -e "$logs/ended.$job" ] || continue
		cat "$logs/job.$job"
		echo "FAILED  ${queued_names[job]}: the job did not run to its end"
		count 0 1
	done
}
