#!/usr/bin/env bash
# The runtime built in other ways: from C++, with classes compiled away, and without a TSC or rseq.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

SOURCE=$ROOT/tests/system/programs/every_call.c
FLAGS=(-Wall -Wextra -Wconversion -Wpedantic -Werror -I"$ROOT/include")
LIBRARY=("$BUILD/libtbuf.a")
if [[ $(nm "$BUILD/libtbuf.a") == *__asan_* ]]; then
	LIBRARY+=(-fsanitize=address -fsanitize=undefined)
fi
unset TBUF_MODE TBUF_COUNTERS
export TBUF_BUFFER=buffer TBUF_ENTRIES=64

# The length of the program's path decides the ids of the strings after it.
run_as_program() {
	[ "$1" = program ] || cp "$1" program
	./program
}

test_cxx_records_what_c_does() {
	# Linked alike, since the libraries that are loaded decide the ids too.
	gcc -std=c11 "${FLAGS[@]}" -c "$SOURCE" -o in_c.o
	g++ in_c.o "${LIBRARY[@]}" -o program
	run_as_program program >from_c
	g++ -std=c++11 "${FLAGS[@]}" -x c++ "$SOURCE" -x none "${LIBRARY[@]}" -o program
	run_as_program program >from_cxx

	# 53 calls log. Three names, eight fields, five arguments, a system call's two, two allocations
	# and a heap's usage take a second slot.
	equal "evaluated 45" "$(head -1 from_c)"
	equal 62 "$(grep -c ^kind from_c)"
	diff from_c from_cxx
}

test_with_no_class_no_runtime_is_needed() {
	cc -std=c11 "${FLAGS[@]}" -O2 -DTB_CLASSES=0 "$SOURCE" -o program
	equal "evaluated 0" "$(./program)"
	equal "" "$(nm program | grep ' tb_' || true)"
}

test_one_class_leaves_only_its_calls() {
	cc -std=c11 "${FLAGS[@]}" -DTB_CLASSES=TB_CLASS_IPC -c "$SOURCE" -o program.o
	equal "tb_put_ tb_put_at_ tb_put_level_ tb_put_name_ tb_put_values_" "$(nm -u program.o | awk '/tb_(put|masked)_/ { print $2 }' | LC_ALL=C sort | xargs)"
	cc program.o "${LIBRARY[@]}" -o program
	equal "11 00000033 00000034 00000037 00000038 00000039 0000003a 00000033 00000034 00000035 00000035 00000036" \
		"$(./program | cut -d' ' -f2 | xargs)"
}

test_the_hosted_tests_pass_without_rseq() {
	GLIBC_TUNABLES=glibc.pthread.rseq=0 "$BUILD/tests/system/hosted_test"
}

test_the_hosted_tests_pass_with_the_unlocked_swap() {
	TBUF_SWAP=unlocked "$BUILD/tests/system/hosted_test"
}

test_the_hosted_tests_pass_with_the_generic_architecture() {
	cc -std=c11 -D_GNU_SOURCE -I"$ROOT"/{include,arch/generic,runtime/port/hosted,tests/support} \
		"$ROOT"/runtime/{buffer,control,counters,events,inspect,intern,mute,ring,text}.c \
		"$ROOT"/runtime/port/hosted/*.c "$ROOT"/tests/{system/hosted_test,support/single_step}.c -lcmocka -o program
	./program
}

run_tests
