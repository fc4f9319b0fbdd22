# shellcheck shell=bash
# Unpacks Debian's kernels under build/, where they are kept. None is installed.

# shellcheck source=scripts/lib/packages.sh
. "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

KERNELS=$PWD/build/kernels

# What a guest loads, in this order, to share a folder with its host. Newer kernels build some in.
GUEST_MODULES=(virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs
	fscache 9pnet 9pnet_virtio 9p)

dependencies() {
	apt-cache depends "$1" | awk '$1 == "Depends:" { print $2 }'
}

# kernel_release stable|newest: as uname -r gives it.
kernel_release() {
	local package=linux-headers-amd64
	[ "$1" = stable ] || package=$({
		echo $package
		apt-cache pkgnames linux-headers- | grep -E '^linux-headers-[0-9]+\.[0-9]+-amd64$' | sort -V
	} | tail -n 1)
	dependencies "$package" | sed -n 's/^linux-headers-//p' | grep . ||
		{ echo "apt does not know $package: this needs Debian on amd64, and apt-get update" >&2 && false; }
}

kernel_headers() {
	echo "$KERNELS/$1/usr/src/linux-headers-$1"
}

# fetch_headers RELEASE
fetch_headers() {
	local root=$KERNELS/$1 packages deb
	[ ! -e "$root/has-headers" ] || return 0

	mapfile -t packages < <(dependencies "linux-headers-$1" | grep -E '^linux-(headers|kbuild)-')
	download "$root" "linux-headers-$1" "${packages[@]}" || return
	for deb in "$root"/*.deb; do
		dpkg -x "$deb" "$root" && rm "$deb" || return
	done

	# Without vmlinux the kernel's build makes no BTF for a module, and so needs no pahole.
	rm -f "$(kernel_headers "$1")/vmlinux"
	# shellcheck disable=SC2016 # it is for make to expand
	sed -i 's|include /usr/src/|include $(dir $(lastword $(MAKEFILE_LIST)))../|' \
		"$(kernel_headers "$1")/Makefile" && touch "$root/has-headers"
}

# The ELF file inside a bzImage, which boots some seconds sooner. The header says where it lies.
extract_vmlinux() {
	local sectors offset bytes
	sectors=$(od -An -tu1 -j $((0x1f1)) -N 1 "$1")
	read -r offset bytes < <(od -An -tu4 -j $((0x248)) -N 8 "$1")
	dd if="$1" iflag=skip_bytes,count_bytes skip=$(((sectors + 1) * 512 + offset)) \
		count=$((bytes - 4)) bs=1M status=none >"$2.packed"
	{ xz -dc "$2.packed" 2>/dev/null || zstd -dc "$2.packed"; } >"$2" && rm "$2.packed"
}

# fetch_image RELEASE: leaves vmlinux, and the guest's modules in modules/.
fetch_image() {
	local root=$KERNELS/$1 names
	[ ! -e "$root/has-image" ] || return 0

	download "$root/image" "linux-image-$1" || return
	names=$(IFS='|' && echo "${GUEST_MODULES[*]}")
	dpkg -x "$root"/image/*.deb "$root/image" && mkdir -p "$root/modules" &&
		find "$root/image" -regextype posix-extended -regex ".*/($names)\.ko(\.xz)?" \
			-exec cp -t "$root/modules" {} + &&
		find "$root/modules" -name '*.xz' -exec xz -df {} + &&
		extract_vmlinux "$root/image/boot/vmlinuz-$1" "$root/vmlinux" &&
		rm -rf "$root/image" && touch "$root/has-image"
}
