# A PC in 32-bit mode, booted by multiboot.

x86-32.tools := x86_64-linux-gnu-
x86-32.arch := x86
x86-32.folders := x86
x86-32.cpu_flags := -m32 -fno-pie -mgeneral-regs-only
x86-32.clang_target := i686

# A 64-bit compiler has no 32-bit libgcc unless multilib is installed.
x86-32.no_libgcc := 1

# A handler saves the general registers for its callees, and no others are in use.
x86-32.clang_flags := -Wno-interrupt-service-routine
