# shellcheck shell=bash
# Runs the commands that a page shows, as a user at a terminal would, and compares their output.
# shellcheck source=tests/docs/fixtures.sh
. "$ROOT/tests/docs/fixtures.sh"
# shellcheck source=tests/support/screen.sh
. "$ROOT/tests/support/screen.sh"

COMMAND_HANG_SECONDS=120
NUMBER='(^|[^A-Za-z_0-9])(0x[0-9a-f]+|[0-9][0-9.]*( ?(ns|us|ms|s)\b)?)'

# What no command may name, once the servers that stand in for a target are set aside.
BEYOND_THE_TEST='\bsudo\b|/dev/|/sys/|/proc/|localhost|://|\b(linux|tcp|udp|gdb|openocd|serial):'

join_lines() {
	sed -e :again -e '/\\$/ { N; s/\\\n *//; b again }' "$1"
}

drop_comments() {
	sed -E 's/(^| +)# .*//'
}

stays_within_the_test() {
	! sed -E "s,$GDB_TARGET|$TCP_TARGET|$SERIAL_TARGET|/dev/null,,g" <<<"$1" |
		grep -oE "$BEYOND_THE_TEST" || fail "this would reach beyond the test: $1"
}

# browse COMMAND: waits for the browser's first screen, and leaves it.
browse() {
	open_terminal "$1"
	see 'entries.*switches'
	press q
	ends_with 0
	terminal kill-server
	rm status socket
}

# follow_a_while COMMAND [HEADING_LINES]: interrupts it once it has printed a row.
follow_a_while() {
	local follower
	bash -c "exec $1" >.out 2>.err &
	follower=$!
	eventually has_a_row_or_ended $follower "${2:-1}"
	kill $follower
	wait $follower
}

has_a_row_or_ended() {
	[ "$(wc -l <.out)" -gt "$2" ] || ! kill -0 "$1"
}

# run_command LINE: its output goes to ".out".
run_command() {
	local command expected=0 status=0
	command=$(drop_comments <<<"$1")
	[ -n "$command" ] || return 0
	[[ ! $1 =~ \#\ exits\ with\ ([0-9]+) ]] || expected=${BASH_REMATCH[1]}
	echo "\$ $command" | tee -a .commands
	stays_within_the_test "$command"

	provide_files "$command"
	start_targets "$command"
	: >.out
	: >.err
	case $AIMED in
	"tbuf view "*) browse "$AIMED" ;;
	"tbuf web "*) follow_a_while "${AIMED/ --no-open/} --no-open" 0 || status=$? ;;
	"tbuf "*--follow*) follow_a_while "$AIMED" || status=$? ;;
	*) allowing "$expected" timeout $COMMAND_HANG_SECONDS env -u BUILD bash -o pipefail -c "$AIMED" >.out 2>.err || status=$? ;;
	esac

	[ $status = "$expected" ] || fail "it ended with $status, not $expected: $(tail .out .err)"
	! grep -E 'matches no thread|names none of|after the last event' .err || fail "it chooses what the trace does not have"
}

run_script() {
	local line
	while IFS= read -r -u 4 line; do
		run_command "$line"
	done 4< <(join_lines "$1")
}

# plain VARIES: the text without what may differ between runs. The widths of columns always may.
plain() {
	sed -E 's/ +/ /g; s/^ //; s/ $//' | if [ -n "$1" ]; then sed -E "s/$NUMBER/\1#/g"; else cat; fi
}

# matches SHOWN VARIES: whether ".out" is as the page shows it. With nothing shown, any output is.
matches() {
	local shown=$1 line pattern=
	[ -n "$shown" ] || return 0
	[ "$2" != varies=rows ] || shown=$(sed -E "/$NUMBER/ s/.*/.../" <<<"$shown")
	grep -qvxE '(\.\.\.)?' <<<"$shown" || fail "no line of this output would be compared"

	# Each line is bracketed by newlines of its own, so that "..." can stand for whole lines only.
	while IFS= read -r line; do
		if [ "$line" = ... ]; then
			pattern+='*'
		else
			pattern+=$'\n'$(printf %s "$line" | sed 's/[^A-Za-z0-9 ]/\\&/g')$'\n'
		fi
	done < <(plain "$2" <<<"$shown")
	# shellcheck disable=SC2053 # it is a pattern
	[[ $(plain "$2" <.out | sed 's/.*/\n&/'; echo end) == ${pattern}end ]]
}

# run_session FILE VARIES: commands after "$ ", each followed by its output.
run_session() {
	local line command='' shown=''
	[[ $(head -n 1 "$1") == '$ '* ]] || fail "a session begins with its command"
	while IFS= read -r -u 4 line; do
		if [[ $line != '$ '* ]]; then
			shown+=${shown:+$'\n'}$line
			continue
		fi

		run_command "$command"
		matches "$shown" "$2" || fail "the page shows:"$'\n'"$shown"$'\n'"but it printed:"$'\n'"$(cat .out)"
		command=${line#'$ '} shown=
	done 4< <(join_lines "$1"; echo '$ ')
}

# parse_script FILE: for commands that cannot run here. xargs undoes their quoting, and expands nothing.
parse_script() {
	local words
	bash -n "$1"
	while IFS= read -r words; do
		xargs "$BUILD/tests/docs/parse" <<<"$words" || fail "tbuf would refuse: $words"
	done < <(join_lines "$1" | drop_comments | grep -oP '(^|[ /])tbuf \K.*?(?= [|>]|$)')
}
