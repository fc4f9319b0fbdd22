#!/usr/bin/env bash
# Each command's --help has examples of that command, and they run.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/docs/commands.sh
. "$ROOT/tests/docs/commands.sh"
# shellcheck source=tests/docs/references.sh
. "$ROOT/tests/docs/references.sh"

HELP_WIDTH=80

# examples_run COMMAND: "" for the overview.
examples_run() {
	tbuf ${1:+"$1"} --help >.help
	awk '/^[^ ]/ { inside = /^Examples:/; next } inside && NF { print substr($0, 3) }' .help >.examples
	grep -q "^tbuf $1" .examples || fail "there is no example: $(cat .help)"
	equal "" "$(awk "length > $HELP_WIDTH" .help)"

	make_checkout
	run_script .examples
}

for command in $(tbuf_commands); do
	eval "test_the_examples_of_$command() { examples_run $command; }"
done

test_the_examples_of_the_overview() {
	examples_run ""
}

test_export_s_help_names_every_format() {
	local formats format
	exits 2 tbuf export nothing
	formats=$(grep -oP '[:,] \K[a-z-]+(?= \()' err)
	for format in $formats; do
		contains "$(tbuf export --help)" $'\n'"  $format "
	done
}

run_tests
