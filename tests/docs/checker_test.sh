#!/usr/bin/env bash
# The checks of the pages can fail: each is given a page that is right, and the same with one fault.
# shellcheck disable=SC2016 # the backquotes are Markdown's
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# try_page TEXT: in a process of its own, since `set -e` does not hold under a condition.
try_page() {
	local folder
	folder=$(mktemp -d "$PWD/try-XXXXXX")
	printf '%b\n' "$1" >"$folder.md"
	(cd "$folder" && allowing 2 bash -c 'set -eu -o pipefail; . "$ROOT/tests/support/shell.sh"
		. "$ROOT/tests/docs/page.sh"; trap "jobs -p | xargs -r kill" EXIT; check_page "$0"' "$folder.md") >log 2>&1
}

# refused TEXT MESSAGE
refused() {
	! try_page "$1" || fail "this passed: $1"
	contains "$(cat log)" "$2"
}

# spoiled TEXT [RIGHT WRONG MESSAGE]...
spoiled() {
	local text=$1
	try_page "$text" || fail "$(cat log)"
	shift
	while [ $# -gt 0 ]; do
		refused "${text/"$1"/"$2"}" "$3"
		shift 3
	done
}

test_a_block_must_say_what_it_is() {
	spoiled '```text\ntbuf reads\n```' \
		text '' "does not say" \
		text yaml "does not say" \
		text 'sh needs=luck' "does not say" \
		reads 'list trace.tb' "no text" \
		'reads\n```' reads "has no end"
	refused 'Run:\n\n    tbuf list x' "between fences"
}

test_a_recipe_must_fit_the_tree() {
	spoiled '```c adds=reader/cli/command_list.c after=X(info)\n/* added */\n```\n```sh\ngrep -q added reader/cli/command_list.c\n```' \
		'X(info)' 'X(none)' "has no line with" \
		' after=X(info)' '' "exists already"
	! grep added "$ROOT/reader/cli/command_list.c" || fail "the real tree was changed"
}

test_a_command_must_end_as_the_page_says() {
	spoiled '```sh\ntbuf switches crash.bin --thread motor\ntbuf list absent  # exits with 2\n```' \
		--thread --tread "ended with 2, not 0" \
		motor rotor "does not have" \
		absent crash.bin "ended with 0, not 2" \
		'--thread motor' '--follow --cpu x' "not 0"
}

test_output_must_be_as_the_page_shows() {
	local command='$ tbuf list crash.bin --cpu 1 --columns cpu,type'
	spoiled '```console\n'"$command"'\ncpu  type\n  1  switch\n...\n  1  freeze\n```' \
		'1  switch' '0  switch' "but it printed" \
		'...\n' '' "but it printed" \
		'1  freeze' '1  free' "but it printed"
	spoiled '```console varies=numbers\n'"$command"'\ncpu  type\n  7  switch\n...\n```' \
		switch ready "but it printed"
	spoiled '```console varies=rows\n'"$command"'\ncpu  type\n  7  other\n```' \
		'cpu  type' 'cpu  kind' "but it printed" \
		'cpu  type\n' '' "no line of this output"
}

test_a_command_that_names_another_server_is_not_run() {
	spoiled '```sh\necho list crash.bin\n```' \
		crash.bin tcp:board.invalid:9 "beyond the test" \
		crash.bin linux: "beyond the test" \
		crash.bin /dev/mem "beyond the test"
}

test_a_command_that_cannot_run_here_is_still_parsed() {
	spoiled '```sh needs=root\ntouch ../ran | sudo tbuf list absent --format csv --limit 3\n```' \
		--limit --limits "did you mean --limit" \
		csv xml "--format takes"
	[ ! -e ran ]
}

test_scripts_that_take_minutes_have_their_arguments_checked() {
	spoiled '```sh\nscripts/bench write\nscripts/test docs\n```' write wrote wrote.sh docs dogs dogs
}

test_c_must_compile_without_a_warning() {
	spoiled '```c in=function\nTB_LOG("%d", 1);\n```' %d %s "format" TB_LOG tb_log "implicit"
	spoiled '```c on=board\n#include <tbuf/baremetal.h>\nTB_DEFINE_BUFFER(trace, 16, 0, 0);\nvoid f(void) { tb_start(&trace, 0); }\n```' \
		16 17 "static assertion" \
		baremetal tbuf "error"
	refused '```c on=board file=tbuf_config.h\n#define TB_KERNEL_CLOCK() 0\n```' TB_KERNEL_CLOCK_HZ
}

test_budgets_go_to_the_program() {
	spoiled '```text file=limits\nmax-ready high=500us\n```\n```sh\ntbuf check trace.tb --budgets limits\n```' \
		max-ready max-reddy max-reddy \
		' --budgets limits' '' "no command uses limits"
}

test_other_tools_judge_their_blocks() {
	refused '```ld\n.noinit : { *(.noinit) } >ROM\n```' ROM
	refused '```make\nccflags-y += -I$(TBUF)/includes\n```' includes
	refused '```cmake\nadd_subdirectory(tbug)\n```' tbug
	refused '```gdb\ndump binary memory trace.bin no_region no_region+64\n```' no_region
}

test_wrong_references_are_found() {
	# shellcheck source=tests/docs/references.sh
	. "$ROOT/tests/docs/references.sh"
	cat >page.md <<-'END'
		# The `top`, here
		[a](#the-top-here) [b](page.md#bottom) [c](gone.md) `tb_switch` `tb_swatch` `TB_CLASS_*`
		`scripts/test docs` `scripts/test dogs` `mk/gone.mk` `--limit` `--limi` `tbuf why --at 1ms`
		`tbuf list --at 1ms` `tbuf lost`
	END
	equal $'page.md#bottom\ngone.md' "$(wrong_links page.md | cut -d' ' -f4)"
	equal tb_swatch "$(wrong_names page.md "$(names_in "$ROOT/include")" | cut -d' ' -f5)"
	equal $'scripts/suites/dogs\nmk/gone.mk' "$(wrong_paths page.md | cut -d' ' -f5)"
	equal $'--at\n--limi\nlost' "$(allowing 2 wrong_options page.md "$(all_help)" | cut -d' ' -f6 | LC_ALL=C sort)"
}

run_tests
