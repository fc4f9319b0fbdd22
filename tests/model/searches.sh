# shellcheck shell=bash
# The sizes that the tests search. Each must pass as it is, and fail with a step removed.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"

declare -A SWITCHES=(
	[overwrite]="WRITES=4"
	[discard]="DISCARD WRITES=4"
	[three_writers]="WRITERS=3"
	[nested]="NESTED WRITERS=3 WRITES=4"
	[masked]="MASKED NESTED WRITES=4"
	[masked_discard]="MASKED NESTED DISCARD WRITES=4"
	[owned]="OWNED WRITERS=3"
	[owned_discard]="OWNED DISCARD"
	[stops]="STOPS DISCARD"
	[timed]="TIMED"
	[timed_discard]="TIMED DISCARD"
	[long]="LONG WRITES=2"
	[long_discard]="LONG DISCARD NESTED"
	[two_readers]="READERS=2 DISCARD WRITERS=1 WRITES=4"
	[hide]="HIDE NESTED"
	[shuffled]="SHUFFLED"
	[four_slots]="SLOTS=4 NESTED WRITES=6"
	[history]="HISTORY"
	[history_discard]="HISTORY DISCARD"
)

# search STATUS NAME SWITCH...: that search must end so. Its report goes to the file "out".
search() {
	local expected=$1 switches status=0
	read -ra switches <<<"${SWITCHES[$2]}"
	"$ROOT/tests/model/search" "${switches[@]}" "${@:3}" >out || status=$?
	[ "$status" = "$expected" ] || fail "it ended with $status, not $expected: $(cat out)"
}

# holds NAME SITUATION...: the situations are those that the model marks with reached().
holds() {
	local situation
	search 0 "$1"
	for situation in "${@:2}"; do
		grep -qx "reached $situation" out || fail "the search never came to $situation"
	done
}

# breaks PROMISE NAME BUG: no other promise is checked, so no other can be the one that fails.
breaks() {
	search 1 "$2" "ONLY=$1" "BUG_$3"
}
