#!/usr/bin/env bash
# tbuf view on 10 M entries, in tmux: the time from a key to the screen that answers it, beside the
# same for `cat`, which is what tmux and this script cost by themselves.
set -eu -o pipefail
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/screen.sh
. "$ROOT/tests/support/screen.sh"

ROUNDS=2000000
ENTRIES=$((5 * ROUNDS + 6))
REPEATS=10
scratch=$(mktemp -d)
cd "$scratch"

# timed NAME PATTERN KEY...: notes how long the screen takes to show that, looking without a pause.
timed() {
	local name=$1 pattern=$2 start=${EPOCHREALTIME/[.,]/} end=$((SECONDS + 300))
	shift 2
	press "$@"
	until [[ $(screen) =~ $pattern ]]; do
		[ $SECONDS -lt $end ] || fail "never saw: $pattern"
	done
	echo "$name $((${EPOCHREALTIME/[.,]/} - start))" >>figures
}

scene busy $ROUNDS
open_terminal "read -r; tbuf view busy"
trap 'terminal kill-server; rm -rf "$scratch"' EXIT
see 'shell prompt'

timed view_first_screen 'row 1 of' Enter
timed view_key_while_reading 'row 2 of' Down
timed view_whole_read "of $ENTRIES . . for" Up
for ((i = 1; i <= REPEATS; i++)); do
	timed view_end "row $ENTRIES of" G
	timed view_page "row $((ENTRIES - 21)) of" PageUp
	timed view_go_to_time "> +$i\\.000000000" : ${i}s Enter
	timed view_switch_tab "> +$i\\.000003000" 2
	timed view_switch_tab "\\[1 entries" 1
done
timed view_timeline_whole '20\.00 s wide' 6
timed view_timeline_zoomed '19\.53 ms wide' + + + + + + + + + +
timed view_search_all "> +20\\.000001000" 1 g / "round $((ROUNDS - 1))" Enter
press q
eventually test -f status
for ((i = 1; i <= REPEATS; i++)); do
	timed view_floor "echo$i" "echo$i" Enter
done

# The median of each figure.
sort -s -k1,1 -k2,2n figures | awk '
	{ values[$1, ++count[$1]] = $2 / 1000 }
	count[$1] == 1 { keys[++total] = $1 }
	END {
		for (i = 1; i <= total; i++) {
			median[keys[i]] = values[keys[i], int((count[keys[i]] + 1) / 2)]
			printf "%s_ms %.1f\n", keys[i], median[keys[i]]
		}
		printf "view_first_screen_vs_floor %.2f\n", median["view_first_screen"] / median["view_floor"]
		printf "view_page_vs_floor %.2f\n", median["view_page"] / median["view_floor"]
	}'
