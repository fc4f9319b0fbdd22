# shellcheck shell=bash
# A terminal of 80 by 24 in a tmux server of our own, with its socket in the present folder.

terminal() {
	LC_ALL=C.UTF-8 tmux -S "$PWD/socket" -f /dev/null -u "$@"
}

# open_terminal COMMAND: runs it there. Once it has ended, the file "status" has its exit status, and
# "before" and "after" the terminal's modes.
open_terminal() {
	trap 'terminal kill-server 2>/dev/null || true; kill $(jobs -p) 2>/dev/null || true' EXIT
	terminal new-session -d -x 80 -y 24 bash -c \
		"export LC_ALL=C.UTF-8; trap : INT; echo shell prompt; stty -g >before; $1
		echo \$? >ended; stty -g >after; mv ended status; exec cat"
}

screen() {
	terminal capture-pane -p
}

screen_with_colours() {
	terminal capture-pane -p -e
}

press() {
	terminal send-keys "$@"
}

# answer KEY TEXT: opens a prompt, and fills it in.
answer() {
	press "$1" C-u
	[ -z "$2" ] || press -l "$2"
	press Enter
}

# see PATTERN: waits until a line of the screen matches. The limit, SCREEN_PATIENCE seconds, is
# against hangs.
see() {
	local end=$((SECONDS + ${SCREEN_PATIENCE:-60}))
	until grep -qE -- "$1" <<<"$(screen)"; do
		[ $SECONDS -lt $end ] || fail "never saw: $1"$'\n'"$(screen)"
		sleep 0.01
	done
}

# lacks PATTERN: of the screen as it is now.
lacks() {
	! grep -qE -- "$1" <<<"$(screen)" || fail "should not show: $1"$'\n'"$(screen)"
}

# ends_with STATUS: and leaves the terminal as it found it.
ends_with() {
	eventually test -f status
	equal "$1" "$(cat status)"
	equal "$(cat before)" "$(cat after)"
	see '^shell prompt'
	equal "0 1" "$(terminal display-message -p '#{alternate_on} #{cursor_flag}')"
}
