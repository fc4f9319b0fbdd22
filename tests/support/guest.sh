# shellcheck shell=bash
# Boots Debian's kernel in QEMU, with software emulation and no network. Only there are the module
# and the BPF program ever loaded. Source it from the top of the tree.

# shellcheck source=scripts/lib/kernel.sh
. scripts/lib/kernel.sh

GUEST_HANG_SECONDS=${GUEST_HANG_SECONDS:-300} # raise it on a busy machine

# add_program ROOT PROGRAM: with the shared libraries that it needs.
add_program() {
	local library
	cp "$2" "$1/bin/"
	for library in $(ldd "$2" | grep -o '/[^ ]*'); do
		[ -e "$1$library" ] || install -D "$library" "$1$library"
	done
}

# pack_guest FOLDER RELEASE SCRIPT FILE...: makes FOLDER/initramfs, whose init runs SCRIPT in the
# shared folder FOLDER/out. A FILE is a module, a shell script or a program.
pack_guest() {
	local root=$1/root release=$2 script=$3 file name
	shift 3
	mkdir -p "$root"/{bin,dev,etc,modules,out,proc,scripts,sys,tmp} "$root/../out"
	cp "$(command -v busybox)" "$root/bin/"
	cp tests/linux/guest/init "$root/"
	cp "$script" "$root/run"
	for name in "${GUEST_MODULES[@]}"; do
		file=$KERNELS/$release/modules/$name.ko
		[ ! -e "$file" ] || { cp "$file" "$root/modules/" && echo "$name" >>"$root/etc/modules"; }
	done

	for file in "$@"; do
		case $file in
		*.ko) cp "$file" "$root/modules/" ;;
		*.sh) cp "$file" "$root/scripts/" ;;
		*) add_program "$root" "$file" ;;
		esac
	done
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0 >../initramfs) && rm -r "$root"
}

# boot_guest FOLDER RELEASE KERNEL_ARGUMENTS QEMU_OPTION...: the console goes to FOLDER/console.
# The CPUs take turns on one thread. With a thread each, QEMU 7.2 can keep a stale translation of the
# breakpoint that Linux uses to patch a tracepoint, and the guest then traps on it for ever.
boot_guest() {
	local folder=$1 release=$2 arguments=$3
	shift 3
	timeout --foreground "$GUEST_HANG_SECONDS" qemu-system-x86_64 -accel tcg,thread=single \
		-nic none -nodefaults -no-reboot -display none -serial "file:$folder/console" -m 320 \
		-kernel "$KERNELS/$release/vmlinux" -initrd "$folder/initramfs" \
		-append "console=ttyS0 quiet tsc=reliable no_timer_check cryptomgr.notests $arguments" \
		-virtfs "local,path=$folder/out,mount_tag=out,security_model=none" "$@"
}
