# shellcheck shell=bash
# shellcheck disable=SC2013,SC2016 # names and options are single words; the backquotes are Markdown's
# Finds what a page refers to that does not exist. Each wrong_* prints a line for each such thing.

# The options of other programs that the pages mention.
FOREIGN_OPTIONS='--gc-sections --static --show-lost-events --persist --reset-halt'

prose() {
	awk '/^ *```/ { inside = !inside; next } !inside' "$1"
}

# The code that a page's recipes add to the tree. The compiler checks its names.
added_code() {
	awk '/^ *```/ { inside = / adds=/; next } inside' "$1"
}

# The text between backquotes, a span a line.
spans() {
	prose "$1" | tr -s '\n ' ' ' | { grep -oP '`[^`]+`' || true; } | tr -d '`'
}

# As GitHub makes them from the headings.
anchors() {
	prose "$1" | sed -nE '/^#+ /{ s/^#+ //; s/[^A-Za-z0-9 _-]//g; s/ /-/g; s/.*/\L&/p }'
}

wrong_links() {
	local link file
	for link in $(prose "$1" | grep -oP '\]\(\K(?!https?://)[^)]+'); do
		file=$(dirname "$1")/${link%%#*}
		[[ $link != '#'* ]] || file=$1
		if [ ! -e "$file" ] || { [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <(anchors "$file"); }; then
			echo "$1: the link $link leads nowhere"
		fi
	done
}

# names_in PATH...: the tb_, TB_ and TBUF_ names there.
names_in() {
	{ grep -rohE '\b(tb|TB|TBUF)_\w+' "$@" || [ $? = 1 ]; } | sort -u
}

# wrong_names FILE KNOWN: KNOWN is a name a line. One in the file that ends in _ is a prefix.
wrong_names() {
	local name
	for name in $(comm -23 <(names_in "$1") <(added_code "$1" | names_in -)); do
		[[ $'\n'$2$'\n' == *$'\n'"$name"$'\n'* || ($name == *_ && $2 == *"$name"*) ]] ||
			echo "$1: there is no $name"
	done
}

# A word in capitals, or a last part NAME, stands for any.
wrong_paths() {
	local path name folder
	while read -r path name _; do
		case $path in
		scripts/test) folder=scripts/suites/ name=${name/#extended/} ;;
		scripts/bench) folder=tests/bench/ name=${name:+$name.sh} ;;
		*) folder=${path%/NAME} name='' ;;
		esac
		[[ $name != *[A-Z]* ]] || name=
		! grep -qE "^ *\`\`\`\w+ adds=$path\$" "$1" || continue
		[ -n "$(cd "$ROOT" && compgen -G "$folder$name")" ] || echo "$1: there is no $folder$name"
	done < <(spans "$1" | grep -E '^(arch|examples|include|mk|reader|runtime|scripts|tests)/')
}

all_help() {
	local command
	for command in $(tbuf_commands); do
		tbuf help "$command"
	done
	"$BUILD/minikernel" --help 2>&1
	echo "--help --version $FOREIGN_OPTIONS"
}

tbuf_commands() {
	tbuf --help | awk '/^[^ ]/ { inside = /^Commands/; next } inside && NF { print $1 }'
}

# wrong_options FILE ALL_HELP: in a span that begins with an option, or with "tbuf" and a command.
wrong_options() {
	local first second rest help option
	while read -r first second rest; do
		help=$2
		if [ "$first" = tbuf ] && ! help=$(tbuf help "$second" 2>&1); then
			echo "$1: there is no command $second"
		fi
		for option in $(grep -oP '(?<!\S)--[a-z][a-z_-]*' <<<"$first $second $rest"); do
			grep -qP -- "$option(?![a-z-])" <<<"$help" || echo "$1: there is no option $option for $first $second"
		done
	done < <(spans "$1" | grep -E '^(--[a-z]|tbuf [a-z])' | sort -u)
}
