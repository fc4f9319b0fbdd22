#!/usr/bin/env bash
# What the libraries export. tests/unit/abi_test.c has the layouts and the constants.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# defined NM-ARGUMENT...: without what the sanitizers add.
defined() {
	nm --defined-only "$@" | awk 'NF == 3 && $2 != "A" && $3 !~ /asan/ { print $3 }' | sort -u
}

# promised FILE
promised() {
	grep -v '^#' "$ROOT/tests/system/abi/$1" | sort
}

test_the_shared_reader_exports_just_the_promised_symbols_in_their_versions() {
	diff <(promised reader.txt) <(defined -D "$BUILD/libtbuf-reader.so")
	contains "$(readelf -d "$BUILD/libtbuf-reader.so")" "[libtbuf-reader.so.1]"
}

test_the_static_reader_exports_the_same() {
	diff <(promised reader.txt | sed 's/@.*//' | sort) <(defined -g "$BUILD/libtbuf-reader.a")
}

test_the_runtime_has_the_promised_symbols_and_only_names_of_its_own() {
	defined -g "$BUILD/libtbuf.a" >symbols
	equal "" "$(comm -23 <(promised runtime.txt) symbols)"
	equal "" "$(grep -vE '^(tb_|__cyg_profile_func_)' symbols)"
}

run_tests
