# shellcheck shell=bash
# Traces with exact times, from tests/system/programs/scene.c.

# scene NAME [ROUNDS]: writes the file NAME.
scene() {
	"$BUILD/tests/system/programs/scene" "$1" "$@"
}

# lines LINE...: joins them, for `equal`.
lines() {
	printf '%s\n' "$@"
}

# csv COMMAND SOURCE COLUMNS [OPTION...]: those columns, with no heading.
csv() {
	tbuf "$1" "$2" --format csv --columns "$3" "${@:4}" | tail -n +2
}

# refused PART ARGUMENT...: tbuf ends with status 2, no output, and one line that has PART.
refused() {
	exits 2 tbuf "${@:2}"
	contains "$(cat err)" "$1"
	equal "1 0" "$(wc -l <err) $(wc -c <out)"
}
