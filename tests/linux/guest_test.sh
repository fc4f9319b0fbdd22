#!/usr/bin/env bash
# Judges what the guest's scenes left behind: use, refusal, abuse and a panic.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

GUEST=$BUILD/guest
OUT=$GUEST/out

succeeded() {
	local name
	for name in "$@"; do
		[ "$(cat "$OUT/$name.status")" = 0 ] || fail "$name failed: $(cat "$OUT/$name.err")"
	done
}

# refused NAME WORDS: it failed, and said so itself.
refused() {
	[ "$(cat "$OUT/$1.status")" != 0 ] || fail "$1 was not refused"
	contains "$(cat "$OUT/$1.err")" "$2"
}

logged() {
	grep -qF -- "$1" "$OUT/kernel.log" || fail "not in the kernel's log: $1"
}

test_a_recording_is_private() {
	succeeded load freeze save counted
	equal 600 "$(cat "$OUT/recording.mode")"
}

test_a_driver_traces_through_the_module() {
	local listed
	succeeded example
	listed=$(cat "$OUT/example.out")
	contains "$listed" "asked=5 taken=5"
	contains "$listed" sum_lock
	contains "$listed" 532 # 104 + 101 + 108 + 108 + 111
	contains "$listed" "sh wrote 5 bytes"
}

test_hide_works_through_the_device() {
	succeeded hide
	equal span_begin "$(awk -F , '$2 == 1 { print $1 }' "$OUT/example.out")"
}

test_ctl_works_through_the_device() {
	succeeded disable clear quiet
	grep -q switch "$OUT/quiet.out"
	equal 0 "$(grep -c 'irq_enter\|span_end' "$OUT/quiet.out" || true)"
}

test_the_device_guards_the_buffer() {
	grep '^not ok' -A 3 "$OUT/device.out" >&2 || true
	succeeded device
	equal 9 "$(grep -c '^ok ' "$OUT/device.out")"
}

test_an_ordinary_user_can_open_neither() {
	refused nobody-device "Permission denied"
	refused nobody-loose-device "not permitted"
	refused nobody-bpf "needs root"
}

test_bad_parameters_are_refused_by_name() {
	local name
	for name in odd-entries many-entries few-names unknown-counter absent-counter; do
		refused $name insmod
	done
	logged "entries=1000: it must be a power of two"
	logged "a quarter of RAM"
	logged "names=1: it must be"
	logged 'no counter "bogus"; there are: cycles'
	logged "cannot count cycles"
}

test_bpf_refuses_bad_options_by_name() {
	refused bpf-unknown-counter 'no counter "bogus"; there are: cycles'
	refused bpf-three-counters "two counters"
	refused bpf-odd-entries "power of two"
	refused bpf-many-entries "over the limit"
	refused bpf-address "nothing follows the colon"
	refused bpf-ctl "nothing to change"
}

test_bpf_names_what_the_kernel_lacks() {
	refused bpf-absent-counter "cannot count cycles"
	refused bpf-no-btf CONFIG_DEBUG_INFO_BTF
}

# counted EVENT COUNT IN_IRQ: its entries count from 0 with none missing, each with its check word.
counted() {
	tbuf list "$OUT/nmi.bin" --format csv --columns in_irq,text --where "text ~ $1" | tail -n +2 >actual
	(($2 > 0))
	seq 0 $(($2 - 1)) | awk -v name="$1" -v irq="$3" \
		'{ printf "%d,%s count=%d check=%.0f\n", irq, name, $1, 4294967295 - $1 }' | diff - actual
}

test_nmis_that_trace_lose_and_tear_nothing() {
	local nested nmis writes
	read -r nested nmis writes < <(xargs <"$OUT/nmi.counts")
	((nested >= 100)) || fail "only $nested of the NMIs came inside a write"
	equal 200 "$nmis"
	counted from_nmi "$nmis" 1
	counted from_thread "$writes" 0
}

test_hotplug_under_load_and_the_counters_come_back() {
	equal "replugged replugged replugged counting" "$(xargs <"$OUT/hotplug")"
	succeeded top
	grep -q answer "$OUT/top.out"
}

test_a_mapped_module_stays_until_its_reader_is_killed() {
	refused unload-mapped "can't unload"
	succeeded unload-unmapped
}

test_twenty_rounds_of_loading_and_unloading() {
	equal 20 "$(wc -l <"$OUT/rounds")"
}

test_the_kernel_log_is_clean() {
	logged "Dynamic Preempt: full"
	equal "" "$(grep -E 'WARNING:|BUG|Oops|Call Trace|NMI received|\<stall|leak' "$OUT/kernel.log" |
		grep -v 'Spectre\|RETBleed\|Speculative' || true)"
	equal $((1 << 12 | 1 << 13)) "$(cat "$OUT/tainted")" # out of tree and unsigned, no more
}

test_the_core_of_a_panicked_guest_opens() {
	exits 0 tbuf switches "$GUEST/core" --format csv --columns next_name
	contains "$(tail -n 20 out)" last-words
	exits 0 tbuf info "$GUEST/core"
	contains "$(cat out)" fault
}

run_tests
