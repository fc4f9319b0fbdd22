#!/usr/bin/env bash
# What tracing adds to a context switch of Linux: the module, BPF and ftrace, in one guest.
set -eu -o pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tests/support/guest.sh
. tests/support/guest.sh

guest=$(mktemp -d)
trap 'rm -rf "$guest"' EXIT

release=$(kernel_release stable)
fetch_headers "$release"
fetch_image "$release"
make -s -j"$(getconf _NPROCESSORS_ONLN)" module KDIR="$(kernel_headers "$release")" \
	MODULE_DIR="build/module-$release" >/dev/null 2>"$guest/make" || { cat "$guest/make" && exit 1; }

pack_guest "$guest" "$release" tests/linux/guest/bench.sh tests/linux/guest/helpers.sh \
	build/tbuf build/tests/bench/linux "build/module-$release/tbuf.ko"
boot_guest "$guest" "$release" panic=-1 -smp 1 -icount shift=0,sleep=off

echo "Linux $release, instructions"
awk 'NF == 3 { yield[$1] = $2; wake[$1] = $3; measured++ }
END {
	if (measured != 4)
		exit 1
	printf "untraced_switch_instructions %.0f\n", yield["none"]
	split("module bpf ftrace", tracers)
	for (i = 1; i <= 3; i++) {
		t = tracers[i]
		added[t] = yield[t] - yield["none"]
		printf "%s_switch_instructions %.0f\n", t, added[t]
		printf "%s_switch_and_wake_instructions %.0f\n", t, wake[t] - wake["none"]
	}
	printf "module_vs_ftrace %.2f\n", added["module"] / added["ftrace"]
	printf "bpf_vs_ftrace %.2f\n", added["bpf"] / added["ftrace"]
}' "$guest/out/costs" || { cat "$guest/console" && exit 1; }
