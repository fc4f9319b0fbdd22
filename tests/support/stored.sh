# shellcheck shell=bash
# Comparing what tbuf makes of a stored file with its expected output.
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

V1=$ROOT/tests/v1

# 1.0.0 listed a counter with no reader as 0. No counter that has one reads 0 in these files.
without_unset_counters() {
	awk '{ for (i = 8; i <= 9; i++) if ($i == "0") $i = "-" } 1'
}

# shows EXPECTED COMMAND FILE: the columns that EXPECTED has, whatever others there are by now.
shows() {
	local names options=()
	names=$(head -n 1 "$1" | tr , ' ')
	[[ $2 != @(list|switches|ready) ]] || options=(--all)
	exits 0 tbuf "$2" "$3" --format csv "${options[@]}"
	columns "$names" <out >got
	columns "$names" <"$1" >wanted
	[[ "$2 $names" != list*pmc1* ]] || columns "$names" <"$1" | without_unset_counters >wanted
	diff wanted got >&2 || fail "$2 of $3 has changed"
}

# tells FILE NAME: info has each key and value that is expected of NAME, whatever others it has.
tells() {
	exits 0 tbuf info "$1" --format csv
	equal "" "$(grep -vxFf out "$V1/expected/$2.info.csv" || true)"
}

# opens_as FILE NAME [EDIT]: FILE gives all that is expected of the file NAME, after that sed script.
opens_as() {
	local expected command
	for expected in "$V1/expected/${2%%-*}".*.csv; do
		command=${expected%.csv}
		sed "${3:-}" "$expected" >edited
		shows edited "${command##*.}" "$1"
	done
	tells "$1" "$2"
}

# is_as_listed FOLDER: no file there has changed, and none is missing from its SHA256SUMS.
is_as_listed() {
	(cd "$1" && sha256sum files/* expected/*) | sort >found
	sort "$1/SHA256SUMS" | diff - found
}
