# AArch64 on QEMU's virt machine.

arm64.tools := aarch64-linux-gnu-
arm64.arch := arm64
arm64.folders := arm64 arm-virt
arm64.cpu_flags := -fno-pie -mgeneral-regs-only -mstrict-align -mno-outline-atomics
arm64.clang_target := aarch64
