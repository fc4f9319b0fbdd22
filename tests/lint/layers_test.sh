#!/usr/bin/env bash
# scripts/check-layers, on a tree with one line planted in it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

FILES=(include/tbuf/{format,reader,tbuf}.h include/shared/wire.h arch/x86/a.h runtime/a.c
	runtime/port/hosted/{a,open}.c reader/{,base/,source/,model/,output/,cli/}a.c)

# plant FILE LINE
plant() {
	mkdir -p "${FILES[@]%/*}"
	truncate -s 0 "${FILES[@]}"
	echo "$2" >"$1"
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

test_includes_point_one_way() {
	refused "one way" reader/base/a.c '#include "reader/source/feed.h"'
	refused "one way" reader/source/a.c '#include "reader/time/merge.h"'
	refused "one way" reader/model/a.c '#include "reader/table/table.h"'
	refused "one way" reader/a.c '#include "reader/cli/command.h"'
	refused "one way" reader/output/a.c '# include <reader/cli/command.h>'
	allowed reader/output/a.c '#include "reader/event/meta.h"'
}

test_the_reader_and_the_runtime_share_only_bytes() {
	refused "reader takes only" reader/source/a.c '#include "runtime/ring.h"'
	refused "reader takes only" reader/source/a.c '#include "reader/../runtime/ring.h"'
	refused "reader takes only" reader/output/a.c '#include "arch/x86/tb_arch.h"'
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

test_architectures_stay_in_their_folder() {
	refused architecture runtime/a.c '#if defined(A) || defined(__riscv)'
	refused architecture reader/base/a.c '#ifdef __x86_64__'
	allowed arch/x86/a.h '#ifdef __x86_64__'
}

test_only_the_command_line_prints_or_exits() {
	refused prints reader/model/a.c 'printf("%d", n);'
	refused prints reader/output/a.c '	fputs(text, stderr);'
	refused "standard output" reader/source/a.c '	write(STDOUT_FILENO, text, n);'
	refused exits reader/base/a.c '	exit(1);'
	refused exits runtime/port/hosted/open.c '	abort();'
	allowed reader/model/a.c '	snprintf(text, n, "%d", irq_exit(i));'
	allowed reader/model/a.c '/* Like printf(). */'
	allowed reader/cli/a.c '	exit(printf("a"));'
}

run_tests
