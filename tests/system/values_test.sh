#!/usr/bin/env bash
# No call shows another value than it was given, and TB_LOG reads only what printf would.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/values.sh
. "$ROOT/tests/support/values.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

LIBRARY=("$BUILD/libtbuf.a")
if [[ $(nm "$BUILD/libtbuf.a") == *__asan_* ]]; then
	LIBRARY+=(-fsanitize=address -fsanitize=undefined)
fi
unset TBUF_MODE TBUF_COUNTERS

# build COMPILER FLAG...
build() {
	"$@" "${VALUES_FLAGS[@]}" "$VALUES_SOURCE" -x none "${LIBRARY[@]}" -o program
}

test_values_fields_and_strings_read_right_from_c() {
	build gcc -std=c11 -O2
	reads_right ./program
	tbuf switches buffer --format csv | columns prev_priority next_priority >priorities
	equal "-32767 32767 - -1 30000 -" "$(xargs <priorities)"
}

test_values_fields_and_strings_read_right_from_cxx() {
	build g++ -std=c++11 -x c++
	reads_right ./program
}

test_cxx_takes_whatever_converts_to_a_number() {
	cat >program.cc <<-'END'
		#include <atomic>
		#include <tbuf/tbuf.h>
		enum class Big : uint64_t { most = UINT64_MAX };
		struct Volts { operator double() const { return 3.7; } };
		struct Count { explicit operator int64_t() const { return -4; } };
		int main()
		{
			std::atomic<int> atomic(6);
			tb_value("enum", Big::most);
			tb_value("volts", Volts());
			tb_value("count", Count());
			tb_value("atomic", atomic);
			tb_value("block", ({ atomic + 1; }));
			tb_ipc_send(atomic, atomic);
			tb_thread_priority(atomic, atomic);
		}
	END
	g++ -std=c++11 -Wall -Werror -I"$ROOT/include" program.cc "${LIBRARY[@]}" -o program
	TBUF_BUFFER=buffer ./program
	equal "text enum=18446744073709551615 volts=3.7 count=-4 atomic=6 block=7 6 message 6 6 now has priority 6" \
		"$(tbuf list buffer --columns text | xargs)"
}

test_with_formats_in_the_elf_file_only_those_that_limit_a_string_are_loaded() {
	local level
	for level in -O0 -Os; do
		build gcc -std=c11 $level -DTB_LOG_IN_ELF
		reads_right ./program
	done
	objcopy -O binary -j .rodata program constants
	equal "1 0" "$(grep -ac 'token %.4s' constants) $(grep -ac 'bare %s' constants || true)"
}

# refused CALL MESSAGE: in C and in C++, with no optimisation.
refused() {
	printf '#include <tbuf/tbuf.h>\nvoid f(void) { %s; }\n' "$1" >call.c
	exits 1 gcc -std=c11 -fsyntax-only -I"$ROOT/include" call.c
	contains "$(cat err)" "tbuf: $2"
	exits 1 g++ -std=c++11 -fsyntax-only -I"$ROOT/include" -x c++ call.c
	contains "$(cat err)" "tbuf: $2"
}

test_a_constant_that_its_field_cannot_hold_does_not_compile() {
	refused 'tb_event(16384)' "an event's id is from 0 to 16383"
	refused 'tb_event(-1, 2)' "an event's id is from 0 to 16383"
	refused 'tb_switch(1, 40000, TB_WAIT, 2, 0)' 'a priority has 16 bits'
	refused 'tb_switch(1, 0, TB_WAIT, 2, -32769)' 'a priority has 16 bits'
	refused 'tb_thread_create(1, "a", 32768)' 'a priority has 16 bits'
	refused 'tb_thread_priority(1, 1ull << 32)' 'a priority has 16 bits'
	refused 'tb_switch(1, 0, 256, 2, 0)' 'a state is a tb_thread_state'
	refused 'tb_block(1, 256)' 'a state is a tb_thread_state'
	refused 'tb_ready(1.5)' 'an id is an integer or a pointer'
	refused 'tb_ipc_send(1, 1.5)' 'a message is a pointer, or an integer'
	refused 'tb_value("v", (__int128)1)' 'an integer has at most 64 bits'
	refused 'tb_event(1, (__int128)1)' 'an integer has at most 64 bits'
}

test_an_imported_priority_that_16_bits_cannot_hold_is_unknown() {
	cat >trace.txt <<-'END'
		# tracer: nop
		a-1 [000] d... 1.000000: sched_switch: prev_comm=a prev_pid=1 prev_prio=40000 prev_state=S ==> next_comm=b next_pid=2 next_prio=65656
		b-2 [000] d... 2.000000: sched_pi_setprio: comm=b pid=2 oldprio=120 newprio=-40000
		b-2 [000] d... 3.000000: sched_switch: prev_comm=b prev_pid=2 prev_prio=-1 prev_state=S ==> next_comm=a next_pid=1 next_prio=120
	END
	tbuf switches trace.txt --format csv | columns prev_priority next_priority >priorities
	equal "- - -1 120" "$(xargs <priorities)"
	contains "$(tbuf list trace.txt)" "b:2 now has priority ?"
}

test_a_reading_after_a_jump_is_listed_from_a_recording_too() {
	scene jumps
	tbuf record jumps -o recording
	tbuf list recording --where 'type == value' --format csv | columns pmc1 >readings
	contains "$(xargs <readings)" "5 3 705032707 2705032707"
}

run_tests
