#!/usr/bin/env bash
# Installed from a fresh clone, which is then removed, with every optional library switched off,
# and by a toolchain that has no linker options, no partial link and no objcopy.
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
plain=(WITHOUT=all WERROR=1 CC="$ROOT/tests/install/plain-cc" OBJCOPY=false)

# The reader comes first, while the tree has no runtime and so no hosted port.
mv "$WORK/clone/runtime" "$WORK"
make_in "$WORK/clone" "${plain[@]}" reader >/dev/null
mv "$WORK/runtime" "$WORK/clone"

make_in "$WORK/clone" "${plain[@]}" PREFIX="$WORK/prefix" install "${targets[@]}" >/dev/null
mv "$WORK/clone/build/tests/unit" "$WORK/unit"
rm -rf "$WORK/clone"
set +e

test_the_program_reads_a_trace() {
	reads_a_trace "$TBUF"
}

# The simulation finds its decoders of the exports from the top of the tree.
test_the_core_tests_pass() {
	for name in "${CORE_TESTS[@]}"; do
		(cd "$ROOT" && SEEDS=56-63 BUILD=$WORK/prefix/bin "$WORK/unit/${name}_test")
	done
}

test_it_needs_only_the_c_library() {
	for file in "$TBUF" "$WORK/prefix/lib/libtbuf-reader.so"; do
		readelf -d "$file" | grep NEEDED >needed
		equal "" "$(grep -vE '\[(lib(c|m|pthread)\.so|ld-)' needed)"
	done
}

test_both_libraries_show_only_the_public_names() {
	sed '/^#/d; s/@.*//' "$ROOT/tests/system/abi/reader.txt" | sort >public
	diff public <(nm -D --defined-only "$WORK/prefix/lib/libtbuf-reader.so" | awk '{ print $3 }' | sort)
	diff public <(nm -g --defined-only "$WORK/prefix/lib/libtbuf-reader.a" |
		awk 'NF == 3 && $3 !~ /^tb_reader_.*_$/ { print $3 }' | sort)
}

test_the_example_runs_with_either_library() {
	write_trace
	for library in "$WORK"/prefix/lib/libtbuf-reader.{a,so}; do
		cc -I"$WORK/prefix/include" "$ROOT/examples/worst_wakeups.c" "$library" -pthread -o program
		equal "$(seq -f '%12g ns  worker, woken by boss' 12000 -1000 3000)" "$(./program trace.txt)"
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
