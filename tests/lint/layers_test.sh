#!/usr/bin/env bash
# scripts/check-layers, on a tree with one line planted in it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

FILES=(include/tbuf/{format,reader,tbuf}.h include/shared/wire.h arch/x86/a.h runtime/a.c
	runtime/port/hosted/{a,open}.c reader/{base,source,sched,table,cli}/a.c reader/table/{b,c}.c)

# plant FILE LINE
plant() {
	mkdir -p "${FILES[@]%/*}"
	truncate -s 0 "${FILES[@]}"
	echo "$2" >"$1"
	touch nothing.c
	cc -c nothing.c
	# shellcheck disable=SC2016
	printf 'list-reader-objects:\n\t@echo nothing.o $(wildcard obj/reader/*/*.o)\n' >Makefile
}

# calls FILE FILE...: each of these files of the reader calls the next, with no include.
calls() {
	plant runtime/a.c ''
	rm -rf obj
	while [ $# -gt 0 ]; do
		mkdir -p "obj/reader/${1%/*}"
		[ -e "obj/reader/$1.o" ] ||
			echo "void ${1/\//_}(void) { ${2:+extern void ${2/\//_}(void); ${2/\//_}();} }" |
			cc -x c -c - -o "obj/reader/$1.o"
		shift
	done
}

# refused RULE FILE LINE
refused() {
	plant "$2" "$3"
	exits 1 "$ROOT/scripts/check-layers" .
	contains "$(cat out)" "$1"
	contains "$(cat out)" "$2:1:$3"
}

# allowed FILE LINE
allowed() {
	plant "$@"
	exits 0 "$ROOT/scripts/check-layers" .
}

# finds TEXT: the check fails on the tree as it stands, and says that.
finds() {
	exits 1 "$ROOT/scripts/check-layers" .
	contains "$(cat out)" "$1"
}

test_only_the_event_folder_knows_payloads_and_ranges_of_types() {
	refused "payload by number" reader/sched/a.c 'id = record->words[0];'
	refused "payload by number" reader/table/a.c 'id = record_word(record, 1);'
	refused "ranges of event types" reader/sched/a.c 'if (type <= TB_EV_SPAN_END)'
	refused "ranges of event types" reader/cli/a.c 'if (TB_EV_USER < type)'
	allowed reader/sched/a.c 'copy[i] = type == TB_EV_SWITCH ? record->words[i] : 0;'
	mkdir reader/event
	allowed reader/event/a.c 'return type >= TB_EV_SWITCH ? record->words[0] : 0;'
}

test_includes_point_one_way() {
	plant reader/base/a.c '#include "reader/source/feed.h"'
	finds "reader/base/a.c reader/source/feed.h"
	plant reader/table/a.c '# include <reader/cli/command.h>'
	finds "reader/table/a.c reader/cli/command.h"
	allowed reader/table/a.c '#include "reader/event/meta.h"'
}

test_calls_point_one_way_with_no_include_to_show_them() {
	calls sched/a cli/a
	finds "reader/sched/a.c reader/cli/a.c cli_a"
	calls cli/a table/a table/b base/a
	exits 0 "$ROOT/scripts/check-layers" .
}

test_a_cycle_within_a_folder_is_refused() {
	calls table/a table/b table/c table/a
	finds "in a cycle"
	contains "$(cat out)" reader/table/c.c
}

test_a_stray_file_a_crowded_folder_and_a_shared_name_are_refused() {
	plant reader/a.c ''
	finds "one of its folders"
	rm reader/a.c
	touch reader/base/{1..30}.h
	finds "31 reader/base"
	rm reader/base/*.h
	echo 'struct twin {' | tee reader/base/a.c >runtime/a.c
	finds "twin: reader/base/a.c runtime/a.c"
}

test_the_reader_and_the_runtime_share_only_bytes() {
	refused "reader takes only" reader/source/a.c '#include "runtime/ring.h"'
	refused "reader takes only" reader/source/a.c '#include "reader/../runtime/ring.h"'
	refused "reader takes only" reader/table/a.c '#include "arch/x86/tb_arch.h"'
	refused "reader takes only" reader/cli/a.c '#include <tbuf/tbuf.h>'
	refused "reader's headers" include/tbuf/reader.h '#include "tbuf.h"'
	refused "both sides" include/shared/wire.h '#include <tbuf/port.h>'
	refused "nothing from the reader" runtime/port/hosted/a.c '#include "reader/base/map.h"'
	refused "nothing from the reader" include/tbuf/tbuf.h '#include "reader.h"'
	allowed reader/source/a.c '#include "shared/wire.h"'
}

test_the_core_stands_alone() {
	refused libc runtime/a.c '#include <string.h>'
	refused "a port" runtime/a.c '#include "port/hosted/hosted.h"'
	refused "OS #ifdef" runtime/a.c '#ifdef __KERNEL__'
	allowed runtime/port/hosted/a.c '#ifdef __linux__'
}

test_only_a_hosts_folders_know_the_host() {
	refused "its headers" reader/source/a.c '#include <unistd.h>'
	refused "its headers" reader/cli/a.c '#include <sys/stat.h>'
	refused "every host" reader/cli/a.c '#include "reader/os/linux/keeper.h"'
	allowed reader/table/a.c '#include <regex.h>'
	mkdir -p reader/os/posix reader/source/linux
	allowed reader/os/posix/a.c '#include <unistd.h>'
	allowed reader/source/linux/a.c '#include <linux/major.h>'
	refused "its headers" reader/os/a.h '#include <termios.h>'
}

test_architectures_stay_in_their_folder() {
	refused architecture runtime/a.c '#if defined(A) || defined(__riscv)'
	refused architecture reader/base/a.c '#ifdef __x86_64__'
	allowed arch/x86/a.h '#ifdef __x86_64__'
}

test_only_the_command_line_prints_or_exits() {
	refused prints reader/sched/a.c 'printf("%d", n);'
	refused prints reader/table/a.c '	fputs(text, stderr);'
	refused "standard output" reader/source/a.c '	write(STDOUT_FILENO, text, n);'
	refused exits reader/base/a.c '	exit(1);'
	refused exits runtime/port/hosted/open.c '	abort();'
	allowed reader/sched/a.c '	snprintf(text, n, "%d", irq_exit(i));'
	allowed reader/sched/a.c '/* Like printf(). */'
	allowed reader/cli/a.c '	exit(printf("a"));'
}

run_tests
