#!/usr/bin/env bash
# Every fenced block of the manual. Each page is a test.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/docs/page.sh
. "$ROOT/tests/docs/page.sh"

MOST_BLOCKS_NOT_RUN=6
PAGES=("$ROOT"/{README,CONTRIBUTING,CHANGELOG}.md "$ROOT"/docs/*.md)

for page in "${PAGES[@]}"; do
	name=$(basename "$page" .md)
	eval "test_the_page_${name//-/_}() { check_page ${page@Q}; }"
done

test_few_blocks_are_not_run() {
	local marked
	marked=$(grep -n '^ *```.* needs=' "${PAGES[@]}")
	[ "$(wc -l <<<"$marked")" -le $MOST_BLOCKS_NOT_RUN ] || fail "$marked"
}

run_tests
