#!/usr/bin/env bash
# Boots the one guest of the linux suite, lets it play its scenes and panic, and dumps its memory.
# All that it leaves is in build/guest. The module must be built already.
#
#   tests/linux/run_guest.sh stable|newest
set -eu -o pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tests/support/guest.sh
. tests/support/guest.sh

guest=$PWD/build/guest
release=$(kernel_release "$1")
modules=build/module-$release
fetch_image "$release"

rm -rf "$guest"
pack_guest "$guest" "$release" tests/linux/guest/scenes.sh tests/linux/guest/helpers.sh \
	build/tbuf build/tests/linux/programs/{load,calls,device_test} "$modules/tbuf.ko" \
	"$modules/examples/linux-driver/tbuf_example.ko" "$modules/tests/linux/module/tbuf_nmi.ko"

dump_after_panic() {
	until grep -qs 'end Kernel panic' "$guest/console"; do
		[ ! -e "$guest/ended" ] || return 0
		sleep 0.2
	done
	printf '%s\n' stop "dump-guest-memory $guest/core" quit
}

dump_after_panic | {
	boot_guest "$guest" "$release" preempt=full -smp 2 -monitor stdio >"$guest/monitor" || true
	touch "$guest/ended"
}
[ -s "$guest/core" ] || { cat "$guest/console" "$guest/monitor" && exit 1; }
