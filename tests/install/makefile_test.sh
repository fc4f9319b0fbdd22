#!/usr/bin/env bash
# What the makefiles would run, in a copy of the tree.
# shellcheck source=tests/install/installed.sh
. "$(dirname "$0")/installed.sh"

test_compile_commands_cover_the_reader_and_compile_each_kind_of_source() {
	unpack_archive "a tree"
	cd "a tree"
	make_in . compile_commands.json
	jq -r '.[].file' compile_commands.json | sort >files
	equal "" "$(uniq -d files)"
	equal "" "$(find reader runtime/*.c runtime/stream runtime/port/{hosted,baremetal} tests/unit -name '*.c' | sort | comm -23 - files)"
	equal "$PWD" "$(jq -r '.[].directory' compile_commands.json | sort -u)"

	# The benchmark's command has quotes in it.
	for folder in reader runtime tests/unit arch/cortex-m tests/bench/cortex-m; do
		jq -r --arg folder "$folder/" 'map(select(.file | startswith($folder)))[0].command' \
			compile_commands.json >compile
		object=$(awk '{ print $NF }' compile)
		mkdir -p "${object%/*}"
		sh compile
		test -s "$object"
	done
}

test_the_optional_libraries_bring_no_linker_option() {
	make_in "$ROOT" --dry-run BUILD="$PWD" CC="$ROOT/tests/install/plain-cc" reader >commands
	grep -q -- -shared commands
	equal "" "$(grep -oE -- '--version-script|--exclude-libs|--localize-hidden| -r ' commands)"
}

test_a_changed_header_is_noticed_by_any_path_to_the_build_folder() {
	local object
	unpack_archive tree
	for object in obj/runtime/control.o obj/firmware/m4/runtime/runtime/control.c.o; do
		for folder in "$PWD/tree/build" ./build; do
			rm -rf tree/build
			make_in tree BUILD="$folder" "$folder/$object"
			make_in tree --question "build/$object"
			exits 1 make_in tree --question --what-if=include/tbuf/tbuf.h "build/$object"
		done
	done
}

test_one_fragment_adds_an_rtos_port() {
	unpack_archive tree
	mkdir tree/runtime/port/other
	echo 'other.sources := runtime/port/other/hooks.c' >tree/runtime/port/other/rtos.mk
	echo 'int other_hook;' >tree/runtime/port/other/hooks.c
	make_in tree build/dist/tbuf-generic/tbuf.c
	equal tree/build/dist/tbuf-generic/tbuf_other.c "$(grep -rl other_hook tree/build/dist)"
}

test_one_fragment_adds_a_board() {
	unpack_archive tree
	sed 's/^m4/m7/; s/cortex-m4/cortex-m7/' tree/examples/boards/mps2/m4.mk >tree/examples/boards/mps2/m7.mk
	make_in tree build/firmware/m7/count.elf
	contains "$(readelf -p .debug_str tree/build/firmware/m7/count.elf)" -mcpu=cortex-m7
}

run_tests
