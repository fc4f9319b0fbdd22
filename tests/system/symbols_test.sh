#!/usr/bin/env bash
# Names and lines from each kind of ELF file that a process or a kernel loads.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/calls.sh
. "$ROOT/tests/support/calls.sh"

SOURCES=$ROOT/tests/system/symbols
FLAGS=(-g -finstrument-functions -I"$ROOT/include")
LIBRARY=("$BUILD/libtbuf.a")
if [[ $(nm "$BUILD/libtbuf.a") == *__asan_* ]]; then
	LIBRARY+=(-fsanitize=address -fsanitize=undefined)
fi
export TBUF_BUFFER=trace TBUF_ENTRIES=256

build_loader() {
	cc "${FLAGS[@]}" -shared -fPIC "$SOURCES/plugin.c" -o plugin.so "$@"
	cc "${FLAGS[@]}" "$SOURCES/loader.c" "${LIBRARY[@]}" -o loader
}

line_of() {
	grep -n -m1 -F "$1" "$SOURCES/$2" | cut -d: -f1
}

helper_row() {
	profile "function calls line" trace "$@" --where 'id == 3'
}

test_cpp_names_are_demangled_and_a_format_can_stay_in_the_elf() {
	c++ "${FLAGS[@]}" -DTB_LOG_IN_ELF "$SOURCES/shapes.cc" "${LIBRARY[@]}" -o shapes
	./shapes
	equal "shapes::square::area(int) const 2" "$(profile "function calls" trace --where 'id == 2')"
	equal "main 2" "$(profile "caller calls" trace --callers shapes::square::area)"
	equal "area 9 of a square main shapes.cc:$(line_of TB_LOG shapes.cc)" \
		"$(tbuf list trace --format csv --where 'type == log' | columns text function location)"
	equal 0 "$(grep -ac 'area %d' trace)"
}

test_an_object_with_no_name_is_called_by_its_variable_in_the_given_elf() {
	cc "${FLAGS[@]}" -fno-instrument-functions "$SOURCES/objects.c" "${LIBRARY[@]}" -o objects
	./objects
	tbuf list trace --elf objects --format csv --where 'type == lock_acquire' | columns text >names
	equal "bus_lock given channel_locks+0x4 7" "$(paste -sd' ' names)"
}

test_a_sentence_gives_the_applications_line_and_none_of_a_port() {
	cc "${FLAGS[@]}" -fno-instrument-functions "$SOURCES/objects.c" "${LIBRARY[@]}" -o objects
	taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" ./objects
	tbuf why trace --elf objects --with-wait >out
	contains "$(cat out)" "for the lock bus_lock (objects.c:$(line_of tb_block objects.c))"
	equal 2 "$(grep -c 'woke it from CPU [0-9]*\.$' out)"
}

test_a_library_opened_by_two_processes_is_one_set_of_functions() {
	build_loader
	./loader ./plugin.so './loader ./plugin.so'
	mkdir elsewhere
	cd elsewhere
	equal "main 2 plugin_helper 4 plugin_run 2" "$(profile "function calls" ../trace --sort function | xargs)"
}

test_a_separate_debug_file_is_found_and_a_stale_one_is_not_used() {
	for build_id in sha1 none; do
		build_loader -Wl,--build-id=$build_id
		mkdir -p .debug
		objcopy --only-keep-debug plugin.so .debug/plugin.debug
		objcopy --strip-all --add-gnu-debuglink=.debug/plugin.debug plugin.so
		./loader ./plugin.so
		equal "plugin_helper 2 $(line_of plugin_helper plugin.c)" "$(helper_row)"

		cc -g -O1 -shared -fPIC -Wl,--build-id=$build_id "$SOURCES/plugin.c" -o .debug/plugin.debug
		contains "$(helper_row)" "plugin.so+0x"
	done
}

test_a_rebuilt_file_is_reported_and_a_copy_of_the_old_one_serves() {
	build_loader
	./loader ./plugin.so
	cp plugin.so old
	cc "${FLAGS[@]}" -O2 -shared -fPIC "$SOURCES/plugin.c" -o plugin.so
	contains "$(helper_row)" "plugin.so+0x"
	contains "$(cat err)" "plugin.so was rebuilt since the trace (build id "
	contains "$(helper_row --elf old)" "plugin_helper 2"
}

test_a_module_resolves_wherever_it_was_loaded() {
	cc -g -c "$SOURCES/plugin.c" -o module.ko
	cc -I"$ROOT/include" "$SOURCES/by_hand.c" "${LIBRARY[@]}" -o by_hand
	offset=0x$(nm module.ko | awk '$3 == "plugin_run" { print $1 }')
	for base in 0xffffffffc0000000 0xffffffffc0452000; do
		./by_hand "$(printf '%#x' $((base + offset)))"
		equal "plugin_run $(printf '%#x' "$offset") $(($(line_of 'return plugin_helper' plugin.c) - 2))" \
			"$(profile "function address line" trace --elf module.ko@$base)"
	done
}

test_the_runtime_may_itself_be_instrumented() {
	cc "${FLAGS[@]}" -shared -fPIC "$SOURCES/plugin.c" -o plugin.so
	cc "${FLAGS[@]}" -D_GNU_SOURCE -I"$ROOT"/{arch/generic,runtime/port/hosted} "$SOURCES/loader.c" \
		"$ROOT"/runtime/*.c "$ROOT"/runtime/port/hosted/*.c -o loader
	./loader ./plugin.so
	equal "main 1 plugin_helper 2 plugin_run 1" "$(profile "function calls" trace --sort function | xargs)"
}

test_link_time_optimisation_keeps_the_hooks_when_asked() {
	cc "${FLAGS[@]}" -shared -fPIC "$SOURCES/plugin.c" -o plugin.so
	cc "${FLAGS[@]}" -O2 -flto -c "$SOURCES/loader.c"
	cc -flto -Wl,-u,__cyg_profile_func_enter loader.o "${LIBRARY[@]}" -o loader
	./loader ./plugin.so
	equal "main 1 plugin_helper 2 plugin_run 1" "$(profile "function calls" trace --sort function | xargs)"
}

run_tests
