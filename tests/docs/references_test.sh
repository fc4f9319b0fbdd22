#!/usr/bin/env bash
# What the pages, the manual pages and the sources' comments refer to exists.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/docs/references.sh
. "$ROOT/tests/docs/references.sh"

PAGES=("$ROOT"/{README,CONTRIBUTING,CHANGELOG}.md "$ROOT"/docs/*.md)

# for_pages FUNCTION ARGUMENT...: it must find nothing.
for_pages() {
	local page
	for page in "${PAGES[@]}"; do
		"$1" "$page" "${@:2}"
	done >found
	equal "" "$(cat found)"
}

test_links_lead_somewhere() {
	for_pages wrong_links
}

test_paths_exist() {
	for_pages wrong_paths
}

test_commands_and_options_exist() {
	for_pages wrong_options "$(all_help)"
}

test_names_exist() {
	for_pages wrong_names "$(names_in "$ROOT"/{include,arch,runtime,reader,mk,scripts,tests/bench})"
}

test_the_guides_name_only_what_is_public() {
	local PAGES=("$ROOT"/docs/{library,tracing,profiling,boards,threadx,freertos}.md "$ROOT"/share/*.3)
	for_pages wrong_names "$(names_in "$ROOT"/include/tbuf "$ROOT"/runtime/port/hosted/{file,settings}.c)"
}

test_the_readme_lists_every_page() {
	local page
	for page in "$ROOT"/docs/*.md; do
		grep '^|' "$ROOT/README.md" | grep -F "(docs/${page##*/})" || fail "it lacks $page"
	done
}

test_commands_md_lists_every_command() {
	local command
	for command in $(tbuf_commands); do
		grep -E "^\| (\`[a-z]+\`, )?\`$command\`" "$ROOT/docs/commands.md" || fail "it lacks $command"
	done
}

test_the_pages_that_sources_name_exist() {
	local pages
	cd "$ROOT" || return
	pages=$(grep -rohE 'docs/[a-z-]+\.md' arch examples include mk reader runtime scripts tests | sort -u)
	xargs ls <<<"$pages"
}

run_tests
