# A PC in 64-bit mode, booted by multiboot.

x86-64.tools := x86_64-linux-gnu-
x86-64.arch := x86
x86-64.folders := x86
x86-64.cpu_flags := -fno-pie -mgeneral-regs-only -mno-red-zone
x86-64.clang_target := x86_64

# A handler saves the general registers for its callees, and no others are in use.
x86-64.clang_flags := -Wno-interrupt-service-routine
