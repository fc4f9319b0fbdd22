# shellcheck shell=bash
# Installs the Debian packages that the lists in scripts/packages name.

# need_packages LIST...
need_packages() {
	local list package wanted=() missing=() sudo=()
	for list in "$@"; do
		mapfile -t -O "${#wanted[@]}" wanted < <(sed -e 's/ *#.*//' -e '/^$/d' "scripts/packages/$list")
	done

	if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
		echo "This needs what Debian calls: ${wanted[*]}" >&2
		return 0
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
