#!/usr/bin/env bash
# A shell test fails whenever tbuf ends unexpectedly, wherever the test runs it.
# shellcheck disable=SC2016 # the inner tests are quoted
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# A tbuf that prints the right answer, and then ends as its argument says.
fake_tbuf() {
	mkdir -p fake
	cat >fake/tbuf <<-'END'
		#!/usr/bin/env bash
		ulimit -c 0
		echo right
		case $1 in
		crash) kill -SEGV $$ ;;
		linger) echo $$ >pid.new && mv pid.new pid && exec sleep 600 ;;
		*) exit "$1" ;;
		esac
	END
	chmod +x fake/tbuf
}

# print_tests BODY...: prints a file with a test for each.
print_tests() {
	local number=0 body
	printf '#!/usr/bin/env bash\n. %q\n' "$ROOT/tests/support/shell.sh"
	for body in "$@"; do
		printf 'test_%s() {\n%s\n}\n' $((++number)) "$body"
	done
	echo run_tests
}

# all_end VERDICT BODY...: the log is left in "out".
all_end() {
	fake_tbuf
	print_tests "${@:2}" >inner
	BUILD=$PWD/fake ONLY='' bash inner >out 2>&1 || true
	[ "$(grep -cE "^$1 - [0-9]+$" out)" = $(($# - 1)) ] || fail "not all $1:"$'\n'"$(cat inner out)"
}

PLACES=(
	'equal right "$(tbuf ENDING)"'
	'equal right "$(tbuf ENDING | cat)"'
	'equal right "$(cat <(tbuf ENDING))"'
	'equal right "$(timeout 120 env tbuf ENDING)"'
	'equal right "$(bash -c "tbuf ENDING; true")"'
	'local answer=$(tbuf ENDING)'
	'tbuf ENDING | cat || true'
	'if tbuf ENDING; then :; fi'
	'tbuf ENDING & wait'
)

test_a_good_ending_passes_in_every_place() {
	all_end ok "${PLACES[@]//ENDING/0}"
}

test_a_crash_fails_in_every_place() {
	all_end 'not ok' "${PLACES[@]//ENDING/crash}"
	equal ${#PLACES[@]} "$(grep -cx '# unexpected signal 11 of: tbuf crash' out)"
}

test_an_error_fails_in_every_place() {
	all_end 'not ok' "${PLACES[@]//ENDING/2}"
	equal ${#PLACES[@]} "$(grep -cx '# unexpected status 2 of: tbuf 2' out)"
}

test_only_the_status_that_is_named_is_allowed() {
	all_end ok 'exits 1 tbuf 1' 'equal right "$(allowing "1 3" tbuf 3)"' \
		'allowing 1 bash -c "tbuf 1; true"'
	all_end 'not ok' 'exits 1 tbuf 0' 'allowing 1 tbuf 2 || true' 'allowing 139 tbuf crash || true' \
		'exits 1 tbuf 1; tbuf 1 || true' 'eventually bash -c "tbuf crash; true"'
}

test_a_signal_from_the_test_reaches_the_program_and_is_expected() {
	local start='gone() { ! grep -qs "^State:.[^Z]" "/proc/$1/status"; }
		tbuf linger & eventually test -e pid'
	all_end ok "$start"'; kill $!; exits 143 wait $!; gone "$(cat pid)"' \
		"$start"'; kill -KILL $!; exits 137 wait $!; eventually gone "$(cat pid)"'
	all_end 'not ok' "$start"'; kill "$(cat pid)"; wait'
}

test_a_failure_or_a_missing_tool_in_a_substitution_counts() {
	all_end 'not ok' 'equal "" "$(equal 1 2)"' 'equal "" "$(no-such-tool)"' 'false; true'
}

test_a_sanitizer_report_fails_whatever_status_is_expected() {
	cat >faulty.c <<-'END'
		#include <limits.h>
		#include <stdlib.h>
		char *volatile block;
		int main(int argc, char **argv)
		{
			block = malloc(1);
			if (*argv[1] == 'o')
				block[argc] = 0;
			if (*argv[1] == 'u')
				argc += INT_MAX;
			if (*argv[1] == 'l')
				for (int i = 0; i < 100; i++)
					block = malloc(1);
			return argc / 2;
		}
	END
	mkdir fake
	cc -fsanitize=address,undefined -fno-sanitize-recover=all faulty.c -o fake/tbuf
	fake_tbuf() { :; }
	all_end ok 'exits 1 tbuf sound'
	all_end 'not ok' 'exits 1 tbuf '{overflow,undefined,leak} 'equal "" "$("$BUILD/tbuf" overflow)"'
	contains "$(cat out)" heap-buffer-overflow
}

test_only_shared_data_may_be_missing() {
	all_end 'not ok' 'needs_data /no/such/tool' 'tbuf crash || true; needs_data "$DATA/absent"'
}

test_skipped_tests_are_shown_and_not_counted() {
	mkdir -p tree/scripts/{lib,suites}
	cp "$ROOT"/scripts/{test,longest-tests} tree/scripts
	cp "$ROOT/scripts/lib/jobs.sh" tree/scripts/lib
	echo 'need_packages() { :; }' >tree/scripts/lib/packages.sh
	echo 'run_programs "$PWD" ./*_test.sh ./unit_test' >tree/scripts/suites/only
	print_tests true 'needs_data "$DATA/absent"; false' >tree/some_test.sh
	print_tests 'needs_data "$FIELD/absent"; false' >tree/none_test.sh
	chmod +x tree/*_test.sh
	cat >unit.c <<-'END'
		#include "unit.h"
		TEST(lacks_data) { assert_null(SHARED_FILE("data/absent")); }
		RUN_TESTS(cmocka_unit_test(lacks_data))
	END
	cc -I"$ROOT/tests/support" unit.c -lcmocka -o tree/unit_test

	ONLY='' exits 0 tree/scripts/test only
	equal "1 passed, 0 failed" "$(tail -n 1 out)"
	equal 3 "$(grep -c '^skipped ' out)"
	contains "$(cat out)" "2 (no ../shared/data/absent)"
	contains "$(cat out)" lacks_data
}

run_tests
