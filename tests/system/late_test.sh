#!/usr/bin/env bash
# Entries that turn up after later ones of other CPUs, against the same trace in order.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

# write_traces SEED: "sorted" and "late". Each of three CPUs has two threads, which any CPU wakes.
# A writer that is held up logs nothing else meanwhile, so its entry precedes its CPU's next.
write_traces() {
	awk -v seed="$1" '
		function log_line(cpu, text,    line) {
			line = sprintf("t-%d [%03d] d..2 1.%06d: %s", running[cpu], cpu, now, text)
			print line >"sorted"
			if (cpu in held)
				print held[cpu] >"late"
			delete held[cpu]
			if (step > 20 && rand() < 0.1)
				held[cpu] = line
			else
				print line >"late"
		}
		BEGIN {
			srand(seed)
			for (step = 0; step < 600; step++) {
				now += 1 + int(rand() * 900)
				cpu = int(rand() * 3)
				thread = 1 + int(rand() * 6)
				own = 1 + 2 * cpu + int(rand() * 2)
				if (rand() < 0.4 && !awake[thread]) {
					log_line(cpu, "sched_wakeup: comm=t pid=" thread " prio=120 target_cpu=000")
					awake[thread] = 1
				} else if (own != running[cpu] && (awake[own] || running[cpu])) {
					own = awake[own] ? own : 0
					log_line(cpu, "sched_switch: prev_comm=t prev_pid=" running[cpu] + 0 \
						" prev_prio=120 prev_state=S ==> next_comm=t next_pid=" own " next_prio=120")
					awake[running[cpu]] = 0
					running[cpu] = own
				}
			}
			for (cpu in held)
				print held[cpu] >"late"
		}'
}

figures() {
	tbuf switches "$1" --format csv 2>/dev/null | columns time_ns wait_ns ready_ns run_ns | sort
}

test_a_late_entry_keeps_its_time_in_a_recording_too() {
	write_traces 1
	tbuf record late -o late.tb 2>/dev/null
	tbuf list sorted --format csv | columns time_ns cpu type >expected
	for source in late late.tb; do
		tbuf list $source --format csv 2>/dev/null >entries.csv
		diff expected <(columns time_ns cpu type <entries.csv | sort -s -k 1,1)
		[ "$(columns late <entries.csv | grep -c 'true\|1')" -gt 10 ]
	done
}

test_figures_around_late_entries_are_right_or_unknown() {
	for seed in 1 2 3 4 5 6 7 8; do
		write_traces $seed
		paste <(figures sorted) <(figures late) | awk '
			{ for (i = 1; i <= 4; i++) {
				known += $i != "-"
				right += $i != "-" && $i == $(i + 4)
				if ($(i + 4) != "-" && $i != "-" && $i != $(i + 4)) { print; wrong = 1 }
			} }
			END { exit wrong || !known || right < known * 0.9 }'
	done
}

# A duration that wrapped below 0 would have 19 or 20 digits, or read as centuries.
test_no_view_shows_a_negative_duration() {
	local words
	for seed in 1 2 3; do
		write_traces $seed
		for view in list ready switches threads info why 'check --max-response *=1ms'; do
			read -ra words <<<"$view"
			allowing "1 3" tbuf "${words[@]}" late --format csv >shown 2>/dev/null || [ $? -ne 2 ]
			[ -s shown ]
			exits 1 grep -E '[0-9]{12}' shown
		done
		tbuf timeline late >shown 2>/dev/null
		tbuf export late --to perfetto -o $seed.pftrace 2>/dev/null
		tbuf export late --to ctf -o $seed.ctf 2>/dev/null
	done
}

run_tests
