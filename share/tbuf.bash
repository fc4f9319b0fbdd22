# shellcheck shell=bash
# Bash completion for tbuf. Commands, options and columns come from the program's own help.

# _tbuf_section HEADING: the lines under it, of the help on standard input.
_tbuf_section() {
	awk -v heading="^$1.*:\$" '/^[^ ]/ { inside = $0 ~ heading; next } inside && NF'
}

_tbuf_commands() {
	"$1" --help 2>/dev/null | _tbuf_section Commands | awk '{ print $1 }'
}

# _tbuf_offer WORDS CURRENT: completes the last item of a list with commas.
_tbuf_offer() {
	local last=${2##*,}
	mapfile -t COMPREPLY < <(compgen -P "${2%"$last"}" -W "$1" -- "$last")
}

# An empty answer leaves it to bash, which offers files.
_tbuf() {
	local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} help word
	COMPREPLY=()

	for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
		[ "$word" != -- ] || return 0
	done
	if [ "$COMP_CWORD" = 1 ] || [ "$command" = help ]; then
		_tbuf_offer "$(_tbuf_commands "$program") --help --version" "$current"
		return 0
	fi

	help=$("$program" help "$command" 2>/dev/null) || return 0
	case $previous in
	--columns | --sort)
		_tbuf_offer "$(_tbuf_section Columns <<<"$help")" "$current"
		;;
	--format)
		_tbuf_offer "$(grep -e '^ *--format ' <<<"$help" | grep -owE 'table|csv|json|junit')" "$current"
		;;
	*)
		[[ $current != -* ]] || _tbuf_offer "--help $(_tbuf_section Options <<<"$help" |
			sed -nE 's/^ *(-., )?(--[a-z0-9-]+).*/\2/p')" "$current"
		;;
	esac
}

complete -o default -o bashdefault -F _tbuf tbuf
