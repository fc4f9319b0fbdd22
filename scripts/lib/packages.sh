# shellcheck shell=bash
# Installs the Debian packages that the lists in scripts/packages name. On a system without apt,
# it looks for what each package would bring, and lists those that are missing.

# The command or header by which a package is recognised, where that is not a command of its name.
# "-" stands for one that cannot be, which is left to fail in the test that needs it.
declare -A PROVIDES=(
	[binutils]=readelf
	[bsdextrautils]=hexdump
	[busybox-static]=busybox
	[fonts-dejavu-core]=-
	[gcc-aarch64-linux-gnu]=aarch64-linux-gnu-gcc
	[gcc-arm-none-eabi]=arm-none-eabi-gcc
	[gcc-powerpc-linux-gnu]=powerpc-linux-gnu-gcc
	[gcc-riscv64-unknown-elf]=riscv64-unknown-elf-gcc
	[groff-base]=groff
	[libbpf-dev]=bpf/libbpf.h
	[libc6-dev]=stdio.h
	[libc6-dev-powerpc-cross]=-
	[libclang-rt-dev]=-
	[libcmocka-dev]=cmocka.h
	[libdw-dev]=elfutils/libdw.h
	[libiberty-dev]=libiberty/demangle.h
	[libkmod2]=-
	[liblttng-ctl0]=-
	[liblttng-ust-dev]=lttng/tracepoint.h
	[libmicrohttpd-dev]=microhttpd.h
	[libncurses-dev]=curses.h
	[libnewlib-dev]=-
	[libpopt0]=-
	[liburing-dev]=liburing.h
	[libxml2]=-
	[libxml2-utils]=xmllint
	[libyaml-dev]=yaml.h
	[libzstd-dev]=zstd.h
	[llvm]=llvm-symbolizer
	[nodejs]=node
	[procps]=kill
	[protobuf-compiler]=protoc
	[python3-barectf]=barectf
	[qemu-system-misc]=qemu-system-riscv64
	[qemu-system-x86]=qemu-system-x86_64
	[qemu-user]=qemu-ppc
	[srecord]=srec_cat
	[util-linux]=taskset
	[xz-utils]=xz
	[zlib1g-dev]=zlib.h
)

# is_present COMMAND|HEADER|-
is_present() {
	case $1 in
	-) true ;;
	*.h) "${CC:-cc}" -E -include "$1" -x c /dev/null >/dev/null 2>&1 ;;
	*) type -P "$1" >/dev/null ;;
	esac
}

# list_missing PACKAGE...: fails if any is.
list_missing() {
	local package missing=()
	for package in "$@"; do
		is_present "${PROVIDES[$package]:-$package}" ||
			missing+=("${PROVIDES[$package]:-$package} (Debian's $package)")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	echo "This machine lacks the following. Install them with its package manager:"
	printf '  %s\n' "${missing[@]}" | sort -u
	return 1
}

# need_packages LIST...
need_packages() {
	local list package wanted=() missing=() sudo=()
	for list in "$@"; do
		mapfile -t -O "${#wanted[@]}" wanted < <(sed -e 's/ *#.*//' -e '/^$/d' "scripts/packages/$list")
	done

	if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
		list_missing "${wanted[@]}" >&2
		return
	fi

	for package in "${wanted[@]}"; do
		[ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | sort -u)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	echo "Installing the packages that this machine lacks: ${missing[*]}" >&2
	[ "$(id -u)" = 0 ] || sudo=(sudo)
	"${sudo[@]}" apt-get update -qq >&2 &&
		"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
			apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# download FOLDER PACKAGE...: for what is to be unpacked, and not installed.
download() {
	(mkdir -p "$1" && cd "$1" && shift && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@")
}
