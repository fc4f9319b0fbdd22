#!/usr/bin/env bash
# Both exports of a million entries, beside babeltrace2 decoding the CTF and doing nothing with it.
set -eu -o pipefail
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/cost.sh
. "$ROOT/tests/support/cost.sh"

ROUNDS=200000
ENTRIES=$((5 * ROUNDS + 6))
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# least_ms COMMAND...: the best of three.
least_ms() {
	for _ in 1 2 3; do
		cpu_ms "$@" || return
	done | sort -n | sed -n 1p
}

scene busy $ROUNDS
perfetto=$(least_ms tbuf export busy --to perfetto -o perfetto)
ctf=$(least_ms tbuf export busy --to ctf -o ctf)
peer=$(least_ms babeltrace2 ctf -o dummy)

awk -v entries=$ENTRIES -v perfetto="$perfetto" -v ctf="$ctf" -v peer="$peer" \
	-v perfetto_bytes="$(wc -c <perfetto)" -v ctf_bytes="$(cat ctf/* | wc -c)" 'BEGIN {
	printf "export_perfetto_vs_babeltrace2 %.2f\n", peer / perfetto
	printf "export_ctf_vs_babeltrace2 %.2f\n", peer / ctf
	printf "export_perfetto_bytes_per_entry %.1f\n", perfetto_bytes / entries
	printf "export_ctf_bytes_per_entry %.1f\n", ctf_bytes / entries
}'
