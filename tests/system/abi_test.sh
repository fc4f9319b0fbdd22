#!/usr/bin/env bash
# The names that the headers declare and the libraries export, against the lists in abi/.
# tests/unit/abi_test.c has the layouts and the constants.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

HEADERS=("$ROOT"/include/tbuf/*.h)
STRICT=(-Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror -fsyntax-only -I.)
export LC_ALL=C

# defined NM-ARGUMENT...: without what the sanitizers add.
defined() {
	nm --defined-only "$@" | awk 'NF == 3 && $2 != "A" && $3 !~ /asan/ { print $3 }' | sort -u
}

# promised FILE
promised() {
	grep -v '^#' "$ROOT/tests/system/abi/$1" | sort
}

# The headers as they are installed: with nothing else of the tree in reach.
install_headers() {
	cp -r "$ROOT/include/tbuf" .
	touch tbuf_config.h
}

# The text of every header, in every configuration, without its comments.
header_text() {
	cat "${HEADERS[@]}" | gcc -fpreprocessed -dD -E -P -w -xc -
}

# prototypes HEADER...: their functions as gcc spells them, but for the internal ones.
prototypes() {
	install_headers
	printf '#include <tbuf/%s>\n' "${@##*/}" | gcc -I. -fsyntax-only -aux-info declared -xc -
	sed -n 's|^/\* \./tbuf/[^ ]* \*/ extern \(.*\);|\1|p' declared | grep -v '^[^(]*_ (\|^tb_absent_ ' | sort
}

function_names() {
	sed 's/ (.*//; s/.*[ *]//' | sort
}

test_each_header_compiles_alone_as_c_and_as_cxx() {
	install_headers
	for header in "${HEADERS[@]##*/}"; do
		printf '#include <tbuf/%s>\n' "$header" "$header" >user.c
		gcc -std=c11 "${STRICT[@]}" user.c
		g++ -std=c++11 "${STRICT[@]}" -xc++ user.c
	done
}

test_the_headers_declare_just_the_promised_functions_with_their_types() {
	diff <(promised functions.txt) <(prototypes "${HEADERS[@]}")
}

test_every_other_name_in_the_headers_is_promised_or_ends_in_an_underscore() {
	header_text | grep -owE '(tb|TB)_[A-Za-z0-9_]*[A-Za-z0-9]' | sort -u >names
	diff <(promised names.txt) <(comm -23 names <(promised functions.txt | function_names))
}

# Include guards and the kernels' own hooks and settings apart, and the standard types of TB_NO_STD_HEADERS.
test_the_headers_define_no_macro_type_or_constant_without_the_prefix() {
	header_text | sed -nE -e '/^enum \w+ \{/,/^\}/s/^\s+(\w+).*/\1/p' \
		-e 's/^#define (\w+).*/\1/p' -e 's/^(struct|union|enum) (\w+) ?[{;].*/\2/p' >names
	contains "$(xargs <names)" "tb_next TB_CONTINUE TB_CANCEL"
	equal "" "$(grep -vE '^(tb_|TB_|TBUF_[A-Z_]+_H$|(trace|config)[A-Z]|INCLUDE_|mtCOVERAGE_|prvProcessReceivedCommands$|TX_|_?txe?_|[0-9]+$)' names)"
	equal "" "$(header_text | grep -w typedef | grep -vE ' (u?int(8|16|32|64|ptr)_t|size_t|bool);| tb_\w+_\(')"
}

test_the_shared_reader_exports_just_the_promised_symbols_in_their_versions() {
	diff <(promised reader.txt) <(defined -D "$BUILD/libtbuf-reader.so")
	contains "$(readelf -d "$BUILD/libtbuf-reader.so")" "[libtbuf-reader.so.1]"
}

test_the_static_reader_exports_just_what_its_headers_declare() {
	diff <(prototypes reader.h profile.h | function_names) <(defined -g "$BUILD/libtbuf-reader.a")
	diff <(promised reader.txt | sed 's/@.*//' | sort) <(defined -g "$BUILD/libtbuf-reader.a")
}

test_the_runtime_has_what_its_headers_declare_and_only_names_of_its_own() {
	defined -g "$BUILD/libtbuf.a" >symbols
	prototypes hosted.h stream.h | function_names >wanted
	contains "$(xargs <wanted)" tb_stream_poll
	equal "" "$(comm -23 wanted symbols)"
	equal "" "$(grep -vE '^(tb_|__cyg_profile_func_)' symbols)"
}

run_tests
