#!/usr/bin/env bash
# Installed from a fresh clone, which is then removed, with every optional library switched off.
# shellcheck source=tests/install/installed.sh
. "$(dirname "$0")/installed.sh"

TBUF=$WORK/prefix/bin/tbuf
CORE_TESTS=(buffer_source clock compact library recording scheduler simulation table)

set -e
origin=$ROOT
if [ ! -e "$ROOT/.git" ]; then
	origin=$WORK/origin
	unpack_archive "$origin"
	git -C "$origin" init -q
	git -C "$origin" add .
	git -C "$origin" -c user.name=test -c user.email=test@localhost commit -qm archive
fi
git -c safe.directory='*' clone -q "$origin" "$WORK/clone"
mapfile -t targets < <(printf 'build/tests/unit/%s_test\n' "${CORE_TESTS[@]}")
make_in "$WORK/clone" WITHOUT=all WERROR=1 PREFIX="$WORK/prefix" install \
	"${targets[@]}" >/dev/null
mv "$WORK/clone/build/tests/unit" "$WORK/unit"
rm -rf "$WORK/clone"
set +e

test_the_program_reads_a_trace() {
	reads_a_trace "$TBUF"
}

test_the_core_tests_pass() {
	for name in "${CORE_TESTS[@]}"; do
		BUILD=$WORK/prefix/bin "$WORK/unit/${name}_test"
	done
}

test_it_needs_only_the_c_library() {
	for file in "$TBUF" "$WORK/prefix/lib/libtbuf-reader.so"; do
		readelf -d "$file" | grep NEEDED >needed
		equal "" "$(grep -vE '\[(lib(c|m|pthread)\.so|ld-)' needed)"
	done
}

test_a_missing_feature_names_its_package() {
	write_trace
	exits 2 "$TBUF" record trace.txt -o trace.tb --compress
	contains "$(cat err)" libzstd-dev
	exits 0 "$TBUF" record trace.txt -o trace.tb
	contains "$(cat err)" "(plain writes)"
}

run_tests
