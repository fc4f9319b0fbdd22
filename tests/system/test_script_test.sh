#!/usr/bin/env bash
# scripts/test and .ci/run, with made-up suites, on a machine that has no apt.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# suite NAME TEXT
suite() {
	echo "$2" >"scripts/suites/$1"
	touch "scripts/packages/$1"
}

make_tree() {
	mkdir -p scripts/{suites,packages} .ci bin
	cp -r "$ROOT"/scripts/{test,longest-tests,lib} scripts
	cp "$ROOT/.ci/run" .ci
	touch scripts/packages/build
	for tool in awk basename bash cat cut dirname env false grep ls mktemp rm sed sleep sort timeout touch true wc; do
		ln -s "$(type -P $tool)" bin
	done
	printf '#!/bin/sh\nPATH="%s" exec cc "$@"\n' "$PATH" >bin/cc
	printf '#!/bin/sh\necho 1\n' >bin/getconf
	chmod +x bin/{cc,getconf}

	suite host 'step a true; queue_step b true'
	suite one-board 'queue_step c true'
	suite other 'queue_step d true'
	suite another 'queue_step e true'
}

# run STATUS COMMAND...
run() {
	exits "$1" env PATH="$PWD/bin" "${@:2}"
}

checks() {
	awk '$1 == "ok" { print $2 }' out | xargs
}

test_the_plain_and_the_extended_tests_are_each_suite_once() {
	make_tree
	run 0 scripts/test
	equal "a b c" "$(checks)"
	run 0 scripts/test extended
	equal "e d" "$(checks)"
	run 0 scripts/test other
	equal d "$(checks)"
	run 2 scripts/test others
}

test_ci_prints_one_total_and_goes_on_after_a_failure() {
	make_tree
	run 0 .ci/run
	equal "5 passed, 0 failed" "$(grep passed out)"

	suite one-board 'queue_step c false'
	run 1 .ci/run
	equal "4 passed, 1 failed" "$(grep passed out)"
	equal "4 passed, 1 failed" "$(tail -n 1 out)"
}

test_a_job_or_a_run_that_dies_is_a_failure() {
	make_tree
	suite other 'queue d exit 0'
	run 1 .ci/run
	equal "4 passed, 1 failed" "$(tail -n 1 out)"

	suite other 'exit 3'
	run 1 .ci/run
	equal "3 passed, 1 failed" "$(tail -n 1 out)"
}

test_a_program_gets_just_the_filters_that_its_suite_set() {
	make_tree
	# shellcheck disable=SC2016 # for the program to expand
	printf '#!/bin/sh\necho "${ONLY-none},${EXCEPT-none}" >>seen\necho ok 1\n' >program
	chmod +x program
	suite other 'ONLY="a b" run_programs . ./program; EXCEPT=c$ run_programs . ./program; run_programs . ./program'
	unset ONLY EXCEPT
	run 0 scripts/test other
	equal $'a b,none\nnone,c$\nnone,none' "$(cat seen)"
}

# A test program that hangs, and has a child which holds the lock on the file "held".
make_hanging_program() {
	printf '#!/bin/sh\n%s held sleep 600 &\nwait\n' "$(type -P flock)" >program
	chmod +x program
	touch held
}

is_held() {
	! flock --nonblock held true
}

test_a_timeout_leaves_no_process_behind() {
	make_tree
	make_hanging_program
	sed -i '2i trap "" TERM' program
	sed -i '$i trap - TERM' program
	suite other 'HANG_SECONDS=1; run_programs . ./program'
	run 1 scripts/test other
	contains "$(cat out)" "status 124"
	eventually flock --nonblock held true
}

test_an_interrupt_leaves_no_process_behind() {
	make_tree
	make_hanging_program
	suite other 'run_programs . ./program'
	env --default-signal=INT scripts/test other &
	eventually is_held
	kill -INT $!
	wait $! || true
	eventually flock --nonblock held true
}

test_the_longest_jobs_start_first() {
	make_tree
	printf '%s\n' c d >scripts/longest-tests
	run 0 scripts/test another other one-board
	equal "c d e" "$(checks)"
}

test_just_what_is_missing_is_listed_and_fails_the_run() {
	make_tree
	printf '%s\n' sed libc6-dev >scripts/packages/host
	run 0 scripts/test

	echo gcc-arm-none-eabi >scripts/packages/one-board
	run 1 scripts/test
	equal "  arm-none-eabi-gcc (Debian's gcc-arm-none-eabi)" "$(tail -n +2 err)"
	equal "0 passed, 1 failed" "$(cat out)"

	rm bin/cc
	run 1 scripts/test host
	equal "  stdio.h (Debian's libc6-dev)" "$(tail -n +2 err)"
}

test_every_suite_has_its_packages_and_every_long_test_exists() {
	cd "$ROOT"
	for suite in scripts/suites/*; do
		test -s "scripts/packages/${suite##*/}"
	done
	grep ^tests/ scripts/longest-tests | xargs ls
}

run_tests
