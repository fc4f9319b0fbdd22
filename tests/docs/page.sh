# shellcheck shell=bash
# Takes a page apart, and gives each fenced block to the check that its fence names.
# CONTRIBUTING.md lists the fences. Source this after shell.sh.
# shellcheck source=tests/docs/commands.sh
. "$ROOT/tests/docs/commands.sh"
# shellcheck source=tests/docs/code.sh
. "$ROOT/tests/docs/code.sh"

# split_page PAGE FOLDER: saves each block there, named by its line, and prints that line and the
# words of its fence. Markdown's other two ways to show code would escape the test, so they fail.
split_page() {
	awk -v folder="$2" '
		function refuse(why) { print FILENAME ":" NR ": " why >"/dev/stderr"; wrong = 1 }
		match($0, /^ *```/) {
			if (block) { close(block); block = ""; next }
			indent = RLENGTH - 3
			block = folder "/" NR
			printf "" >block
			print NR, substr($0, RLENGTH + 1)
			next
		}
		block { print substr($0, indent + 1) >block; next }
		/^ *~~~/ || (blank && /^(    |\t)/) { refuse("code must stand between fences of backquotes") }
		{ blank = !NF }
		END { if (block) refuse("a block has no end"); exit wrong }' "$1"
}

# add_to_tree FILE PATH [TEXT]: as a new file, or below the first line that has TEXT.
add_to_tree() {
	local line
	own_the_checkout
	if [ -z "${3:-}" ]; then
		[ ! -e "$2" ] || fail "$2 exists already"
		install -D -m 644 "$1" "$2"
		return
	fi

	line=$(grep -nFm 1 -- "$3" "$2") || fail "$2 has no line with $3"
	sed -i "${line%%:*}r $1" "$2"
	# An addition to a header changes no object that was built without it, so spare their rebuild.
	[[ $2 != *.h ]] || touch -r "$ROOT/$2" "$2"
}

# check_block FILE WORD...
check_block() {
	local block=$1 word kind=() saved=
	if [[ ${3:-} == adds=* ]]; then
		word=${4:-}
		add_to_tree "$block" "${3#adds=}" "${word#after=}"
		return
	fi

	for word in "${@:2}"; do
		if [[ $word == file=* ]]; then
			saved=${word#file=}
			# A page builds its tbuf_config.h up, block by block.
			[ "$saved" = tbuf_config.h ] || rm -f "$saved"
			cat "$block" >>"$saved"
		else
			kind+=("$word")
		fi
	done

	case ${kind[*]}${saved:+ file} in
	sh) run_script "$block" ;;
	"sh needs=root" | "sh needs=hardware") parse_script "$block" ;;
	console | "console varies=numbers" | "console varies=rows") run_session "$block" "${kind[1]:-}" ;;
	"c file") compile_program "$saved" ;;
	"c on=board file") compile_configuration "$saved" ;;
	c | "c in=function" | "c on=board" | "c on=board in=function") compile_block "$block" "${kind[*]}" ;;
	cmake | gdb | ld | make) "check_${kind[0]}" "$block" ;;
	"text file") ;;
	text) ! grep -E '^(\$ |(sudo )?(build/)?tbuf [a-z]+ )' "$block" || fail "a command is no text" ;;
	*) fail "this fence does not say how to check its block: ${*:2}" ;;
	esac
}

# check_page PAGE: in the present folder, which becomes a checkout.
check_page() {
	local page=$1 blocks line words file
	make_checkout
	mkdir .blocks
	blocks=$(split_page "$page" .blocks)

	while read -r -u 3 line words; do
		[ -n "$line" ] || continue
		echo "${page#"$ROOT"/}:$line: $words"
		# shellcheck disable=SC2086 # the fence's words
		check_block ".blocks/$line" $words
	done 3<<<"$blocks"

	# The runtime itself reads tbuf_config.h.
	for file in $(grep -oP 'file=\K(?!tbuf_config.h)\S+' <<<"$blocks" || true); do
		grep -sqwF "$file" .commands || fail "no command uses $file"
	done
}
