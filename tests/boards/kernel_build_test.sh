#!/usr/bin/env bash
# The runtime inside a kernel's own build: with no standard header, in one translation unit with the
# kernel, and from C++ with no float registers. And what a compiler says of a wrong size or count.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

KERNEL=(-std=c99 -nostdinc -ffreestanding -DTB_NO_STD_HEADERS -I. -Wall -Wextra -Wundef -Wnested-externs
	-Wmissing-prototypes -Wpointer-arith -Werror)
STANDARD_TYPES='u?int(8|16|32|64|ptr)_t|size_t|bool'
export LC_ALL=C

# Between them they take every branch that declares something: FOLDER, CLANG_TARGET, FLAG...
ALL_PARTS='-DTB_HISTORY_BYTES=16384 -DTB_STRING_INDEX_SLOTS=64'
SEVERAL='-DTB_CPUS=2 -DTB_CPU()=0 -DTB_CLOCK()=0ull -DTB_SPIN_TRYLOCK()=1 -DTB_SPIN_UNLOCK()=(void)0'
CONFIGURATIONS=(
	"cortex-m thumbv7em-none-eabi $ALL_PARTS"
	"cortex-m thumbv6m-none-eabi $ALL_PARTS $SEVERAL"
	"armv7-ar armv7r-none-eabi -DTB_SMALL"
	"armv7-ar armv7a-none-eabi $SEVERAL"
	"riscv riscv32 $ALL_PARTS"
	"riscv riscv64 -DTB_RISCV_SUPERVISOR"
	"arm64 aarch64 $SEVERAL"
	"x86 x86_64"
	"generic powerpc $SEVERAL"
)

configure() {
	echo '#define TB_LONGEST_SILENCE_MS 10' >tbuf_config.h
}

# declared FILE CLANG_ARGUMENT...: the macros that are left at its end, and its names at file scope.
declared() {
	clang "${@:2}" "${KERNEL[@]}" -dM -E "$1" | sed -E 's/^#define (\w+).*/\1/'
	clang "${@:2}" "${KERNEL[@]}" -fsyntax-only -fno-color-diagnostics -Xclang -ast-dump "$1" |
		grep -E '^.-(Function|Var|Typedef)Decl |(Record|Enum|EnumConstant)Decl ' |
		sed -E "s/ ('.*|definition)$//" | awk '$NF ~ /^[A-Za-z0-9_]+$/ { print $NF }'
}

# leaks FILE CLANG_ARGUMENT...: what it declares without the prefix, but for the compiler's own.
leaks() {
	touch empty.c
	declared "$@" >names
	grep -q '^tb_' names
	declared empty.c "${@:2}" >builtin
	grep -vxFf builtin names | sort -u |
		{ grep -vxE "(tb_|TB_|TBUF_|__).*|_SEGGER_RTT|struct|union|$STANDARD_TYPES" || true; } | xargs
}

test_each_folder_compiles_as_c99_with_no_header_and_leaks_no_name() {
	local configuration words
	configure
	equal "$(ls "$ROOT/arch")" "$(printf '%s\n' "${CONFIGURATIONS[@]%% *}" | sort -u)"
	for configuration in "${CONFIGURATIONS[@]}"; do
		read -ra words <<<"$configuration"
		leaks "$BUILD/dist/tbuf-${words[0]}/tbuf.c" -I"$BUILD/dist/tbuf-${words[0]}" \
			--target="${words[1]}" "${words[@]:2}" >leaked
		equal "$configuration: " "$configuration: $(cat leaked)"
	done
}

test_new_code_of_any_kind_is_hidden_too_and_keeps_its_meaning() {
	mkdir -p source tbuf
	touch tbuf/baremetal.h
	cat >source/new.c <<-'EOF'
		#define ROOM 3
		#define twice(x) (2 * (x))
		typedef int count;
		enum phase { EARLY = ROOM, LATE };
		struct table {
			count total[ROOM];
			struct inner { int level; } first;
		};
		static struct table table = { .total = { 1, 2, LATE } }, *last;
		static int level, total(void);
		static int (*hook)(void) = total;
		static int total(void)
		{
			last = &table; /* total */
			return twice(last->total[2]) + level + (int)sizeof("total");
		}
		int tb_answer(void);
		int tb_answer(void) { return hook() + (int)offsetof(struct inner, level); }
	EOF
	equal "EARLY LATE ROOM count hook inner last level phase table total twice" \
		"$(leaks source/new.c -Doffsetof=__builtin_offsetof)"
	"$ROOT/scripts/amalgamate" --hide '' source/new.c >hidden.c
	equal "" "$(leaks hidden.c)"

	echo 'int main(void) { return tb_answer(); }' >>hidden.c
	gcc "${KERNEL[@]}" hidden.c -o program
	exits 14 ./program
}

# As seL4 has them: 64 bits are a long long, uintptr_t has only its limit, and the truth values are enumerators.
kernel_types() {
	cat <<-'EOF'
		typedef unsigned char uint8_t;
		typedef unsigned int uint32_t;
		typedef unsigned long long uint64_t;
		#define UINTPTR_MAX 0xffffffffffffffff
		enum truth { false, true };
		#define NULL ((void *)0)
	EOF
}

kernel_names() {
	cat <<-'EOF'
		#define WINDOW "the kernel's"
		struct reservation { int store; };
		static int reserve, commit, freeze, check, store, fill;
		int *kernel_names[] = { &reserve, &commit, &freeze, &check, &store, &fill, NULL };
	EOF
}

test_it_shares_a_translation_unit_with_a_kernel_in_either_order() {
	local dist=$BUILD/dist/tbuf-x86 compiler
	configure
	cat >calls.c <<-'EOF'
		#include <tbuf/rtt.h>
		TB_DEFINE_BUFFER(trace, 16, 2, 64);
		void run(uint64_t wide, char *name);
		void run(uint64_t wide, char *name)
		{
			tb_start(&trace, 0);
			tb_switch(name, 1, TB_WAIT, 2, 3);
			tb_event(1, wide, true, name);
			tb_queue_depth(name, 1, 2);
			TB_LOG("%s %llu", name, wide);
		}
	EOF
	{ kernel_types && kernel_names && cat "$dist/tbuf.c" calls.c; } >first.c
	{ cat "$dist/tbuf.c" && kernel_types && kernel_names && cat calls.c; } >last.c
	for compiler in gcc clang; do
		$compiler "${KERNEL[@]}" -I"$dist" -fsyntax-only first.c
		$compiler "${KERNEL[@]}" -I"$dist" -fsyntax-only -DTB_LOG_IN_ELF last.c
	done
}

test_a_kernel_s_own_types_are_kept() {
	printf '%s\n' 'typedef int bool;' '#define bool bool' 'typedef unsigned long uint64_t;' \
		'#define uint64_t uint64_t' '#include <tbuf/tbuf.h>' >own.c
	gcc "${KERNEL[@]}" -I"$ROOT/include" -fsyntax-only own.c
	printf '#include <%s.h>\n' stdint stdbool stddef tbuf/tbuf >standard.c
	gcc -DTB_NO_STD_HEADERS -Werror -I"$ROOT/include" -fsyntax-only standard.c
}

test_cxx_compiles_with_no_float_registers() {
	local compiler
	printf '#include <tbuf/tbuf.h>\nvoid f(int n, char *s) { %s }\n' \
		'tb_ready(s); tb_event(1, n, s); tb_value("n", n); TB_LOG("%d %s", n, s);' >call.cc
	for compiler in 'clang++ --target='{x86_64,i686,aarch64} g++; do
		$compiler -std=c++11 -mgeneral-regs-only -ffreestanding -Wall -Werror -I"$ROOT/include" -c call.cc
	done
}

# says SENTENCE CODE [FLAG...]: each compiler's first error has it, in C and in C++.
says() {
	local compiler
	configure
	printf '#include <tbuf/baremetal.h>\n%s\n' "$2" >wrong.c
	for compiler in gcc clang 'g++ -xc++' 'clang++ -xc++'; do
		# shellcheck disable=SC2086 # a compiler is several words
		exits 1 $compiler -I. -I"$ROOT/include" "${@:3}" -fsyntax-only wrong.c
		contains "$compiler: $(grep -m 1 'error' err)" "$1"
	done
}

test_a_wrong_size_gets_a_sentence() {
	says "a power of two of entries" 'TB_DEFINE_BUFFER(trace, 96, 0, 0);'
	says "from 8 to" 'TB_DEFINE_BUFFER(trace, 4, 0, 0);'
	says "2^20 names" 'TB_DEFINE_BUFFER(trace, 16, -1, 0);'
	says "a multiple of 64 bytes for strings" 'TB_DEFINE_BUFFER(trace, 16, 0, 100);'
	says "remove this line" 'TB_DEFINE_BUFFER(trace, 16, 0, 0);' -DTB_HISTORY_BYTES=8192
	says "TB_CPUS is from 1" '' -DTB_CPUS=0
}

test_a_wrong_size_in_the_configuration_gets_a_sentence() {
	local setting
	configure
	for setting in TB_STRING_INDEX_SLOTS=100 TB_HISTORY_{SLOTS=24,NAMES=3000,STRING_BYTES=100}; do
		exits 1 gcc -I. -I"$BUILD/dist/tbuf-x86" -DTB_HISTORY_BYTES=1000000 -D"$setting" -fsyntax-only \
			"$BUILD/dist/tbuf-x86/tbuf.c"
		contains "$(grep -m 1 error err)" "tbuf_config.h: ${setting%=*} is "
	done
}

test_too_many_arguments_get_a_sentence() {
	local many="too many arguments. An entry holds eight"
	says "$many" 'void f(int n) { TB_LOG("%d%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8, n + 1); }'
	says "$many" "void f(void) { tb_event($(seq -s , 40)); }"
	says "$many" 'void f(void) { tb_function_enter_args(f, 1, 2, 3, 4, 5, 6, 7, 8); }'
	says "$many" 'void f(void) { tb_syscall_enter(1, 2, 3, 4, 5, 6, 7, 8, 9); }'
	says "$many" 'void f(char *s) { TB_LOG("%s%s%s%s%s%s%s%s%s", s, s, s, s, s, s, s, s, (s)); }' -DTB_LOG_IN_ELF
}

test_too_few_arguments_get_a_sentence() {
	local call
	for call in TB_LOG tb_event tb_function_enter_args tb_syscall_enter; do
		says "needs at least one argument" "void f(void) { $call(); }"
	done
}

run_tests
