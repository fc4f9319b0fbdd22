#!/usr/bin/env bash
# Which programs keep the locked swap, because a child that shares their memory might trace.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

LIBRARY=("$BUILD/libtbuf.a")
if [[ $(nm "$BUILD/libtbuf.a") == *__asan_* ]]; then
	LIBRARY+=(-fsanitize=address -fsanitize=undefined)
fi
export TBUF_BUFFER=trace TBUF_ENTRIES=256

# As docs/format.md has them.
RING_OFFSET_AT=48
OWNER_AT=24

word_at() {
	od -An -tu4 -j "$1" -N 4 trace | tr -d ' '
}

# importer FUNCTION: C text that refers to it.
importer() {
	printf 'void wanted(void) __asm__("%s");\nvoid import(void) { wanted(); }\n' "$1"
}

# swap_of FUNCTION FLAG...: "locked" or "unlocked", for a program that imports the function.
swap_of() {
	rm -f program trace
	importer "$1" >import.c
	printf '#include <tbuf/tbuf.h>\nint main(void) { tb_event(1); }\n' >main.c
	cc -I"$ROOT/include" main.c import.c "${@:2}" "${LIBRARY[@]}" -o program
	./program
	case $(word_at $(($(word_at $RING_OFFSET_AT) + OWNER_AT))) in
	0) echo locked ;;
	[1-9]*) echo unlocked ;;
	esac
}

test_vfork_and_clone_lock_the_swap() {
	equal locked "$(swap_of vfork)"
	equal locked "$(swap_of clone -fno-plt)"
	[ ${#LIBRARY[@]} -gt 1 ] || equal locked "$(swap_of fork -static)"
}

test_so_does_a_library_that_calls_them() {
	importer vfork | cc -xc -shared -fPIC - -o spawn.so
	equal locked "$(swap_of fork -Wl,--no-as-needed "$PWD/spawn.so")"
}

test_dlopen_locks_it_only_if_what_is_loaded_could_trace() {
	equal "$(swap_of fork)" "$(swap_of dlopen)"
	equal locked "$(swap_of dlopen -rdynamic)"
	equal locked "$(swap_of dlopen -finstrument-functions)"
}

run_tests
