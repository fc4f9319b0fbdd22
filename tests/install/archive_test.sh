#!/usr/bin/env bash
# Installed from the source archive, which is then removed.
# shellcheck source=tests/install/installed.sh
. "$(dirname "$0")/installed.sh"

PREFIX=$WORK/prefix
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib PATH=$PREFIX/bin:$PATH
STAGE="$WORK/a stage"

set -e
unpack_archive "$WORK/source"
make_in "$WORK/source" install PREFIX="$PREFIX" >/dev/null
make_in "$WORK/source" install PREFIX=/opt/tbuf DESTDIR="$STAGE" >/dev/null
cp "$WORK/source/examples/worst_wakeups.c" "$WORK"
rm -rf "$WORK/source"
set +e

# build COMPILER SOURCE PKG-CONFIG-ARGUMENT...
build() {
	# shellcheck disable=SC2046
	"$1" -Wall -Wextra -Werror "$2" $(pkg-config --cflags --libs "${@:3}") -o program
}

prints_the_ten_worst() {
	write_trace
	equal "$(seq -f '%12g ns  worker, woken by boss' 12000 -1000 3000)" "$(./program trace.txt)"
}

test_the_program_reads_a_trace() {
	reads_a_trace "$PREFIX/bin/tbuf"
}

test_the_example_builds_as_c() {
	build cc "$WORK/worst_wakeups.c" tbuf-reader
	prints_the_ten_worst
	contains "$(readelf -d program)" "[libtbuf-reader.so.1]"
}

test_the_example_does_not_blame_an_interrupted_thread() {
	build cc "$WORK/worst_wakeups.c" tbuf-reader
	write_trace
	sed '/sched_waking/s/d\.\.2/d.h2/' trace.txt >irq.txt
	equal "$(seq -f '%12g ns  worker, woken by an interrupt' 12000 -1000 3000)" "$(./program irq.txt)"
}

test_the_example_builds_as_cxx() {
	cp "$WORK/worst_wakeups.c" worst_wakeups.cc
	build c++ worst_wakeups.cc tbuf-reader
	prints_the_ten_worst
}

test_the_static_reader_links_beside_names_like_its_own() {
	{ cat "$WORK/worst_wakeups.c" && echo "int map_put, meta_init, source_open;"; } >clash.c
	mkdir only
	cp "$PREFIX/lib/libtbuf-reader.a" only
	build cc clash.c --static --define-variable=libdir=only tbuf-reader
	LD_LIBRARY_PATH='' prints_the_ten_worst
}

# cmake_project VERSION LIBRARY
cmake_project() {
	cp "$WORK/worst_wakeups.c" .
	cat >CMakeLists.txt <<-EOF
		cmake_minimum_required(VERSION 3.13)
		project(program C)
		find_package(tbuf $1 REQUIRED)
		add_executable(program worst_wakeups.c)
		target_link_libraries(program PRIVATE $2)
	EOF
}

test_cmake_finds_the_shared_reader_where_it_was_staged() {
	cmake_project 1.0 tbuf::reader
	cmake -DCMAKE_PREFIX_PATH="$STAGE/opt/tbuf" .
	cmake --build .
	LD_LIBRARY_PATH='' prints_the_ten_worst
	contains "$(LD_LIBRARY_PATH='' ldd program)" "$STAGE/opt/tbuf/lib/libtbuf-reader.so.1"
}

test_cmake_links_the_static_reader_with_what_it_needs() {
	cmake_project '' tbuf::reader_static
	cmake -DCMAKE_PREFIX_PATH="$PREFIX" .
	cmake --build .
	LD_LIBRARY_PATH='' prints_the_ten_worst
	equal "" "$(readelf -d program | grep libtbuf)"
}

test_cmake_refuses_a_later_release_and_another_major_version() {
	for version in 1.999 0.9 2; do
		cmake_project "$version" tbuf::reader
		exits 1 cmake -DCMAKE_PREFIX_PATH="$PREFIX" .
		contains "$(cat err)" "considered but not accepted"
	done
}

test_a_process_traces_with_the_installed_runtime() {
	printf '#include <tbuf/tbuf.h>\nint main(void) { TB_LOG("adc %%d", 7); }\n' >traced.c
	build cc traced.c tbuf
	tbuf record -o run.tb -- ./program
	contains "$(tbuf list run.tb)" "adc 7"
}

test_the_sources_for_firmware_compile_where_they_lie() {
	local sources
	sources=$(pkg-config --variable=sourcedir tbuf)
	touch tbuf_config.h
	cc -fsyntax-only -ffreestanding -I. -I"$sources"/{include,arch/x86,runtime/port/baremetal} \
		"$sources"/runtime/{,stream/}*.c
	cc -fsyntax-only -ffreestanding -I. -I"$(pkg-config --variable=firmwaredir tbuf)/tbuf-x86" \
		"$(pkg-config --variable=firmwaredir tbuf)/tbuf-x86/tbuf.c"
}

test_the_gdb_command_is_installed() {
	contains "$(cat "$PREFIX/share/tbuf/tbuf.gdb")" "define tbuf-dump"
}

test_the_manual_has_every_option_and_no_formatting_error() {
	local page command option
	for page in man3/tbuf.3 man3/tbuf-reader.3 man1/tbuf.1; do
		groff -man -ww -Tascii -P-cbou "$PREFIX/share/man/$page" >text 2>warnings
		equal "" "$(cat warnings)"
	done
	for command in $(tbuf --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p'); do
		grep -qx "   $command" text || fail "no section for $command"
		for option in $(tbuf help "$command" | grep -oE '^  --[a-z-]+'); do
			grep -qE -- "^ {7}$option( |\$)" text || fail "no entry for $command $option"
		done
	done
	grep -qxE ' +--duration TIME' text
}

# completions WORD...
completions() {
	COMP_WORDS=(tbuf "$@")
	COMP_CWORD=$#
	_tbuf tbuf "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

test_bash_completes_commands_options_and_columns() {
	# shellcheck source=share/tbuf.bash
	. "$PREFIX/share/bash-completion/completions/tbuf"
	equal record "$(completions reco)"
	equal --compress "$(completions record x --compr)"
	equal "" "$(completions list x --compr)"
	equal csv "$(completions list x --format c)"
	equal cpu,run_ns "$(completions switches x --columns cpu,run)"
	equal "" "$(completions record -- make --compr)"
}

test_a_staged_install_names_its_final_place_and_uninstalls_whole() {
	equal prefix=/opt/tbuf "$(head -1 "$STAGE/opt/tbuf/lib/pkgconfig/tbuf-reader.pc")"
	equal "$(cd "$PREFIX" && find . | sort)" "$(cd "$STAGE/opt/tbuf" && find . | sort)"

	# A copy, since other tests use the stage.
	local copy="$PWD/a copy"
	cp -a "$STAGE" "$copy"
	touch "$copy/opt/tbuf/bin/other"
	make_in "$ROOT" BUILD="$PWD" uninstall PREFIX=/opt/tbuf DESTDIR="$copy" >/dev/null
	equal "$copy/opt/tbuf/bin/other" "$(find "$copy" ! -type d)"
}

run_tests
