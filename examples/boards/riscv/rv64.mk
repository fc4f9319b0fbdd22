# 64-bit RISC-V on QEMU's virt machine.

rv64.tools := riscv64-unknown-elf-
rv64.arch := riscv
rv64.folders := riscv
rv64.cpu_flags := -march=rv64imac -mabi=lp64 -mcmodel=medany
rv64.gcc_flags := -misa-spec=2.2
rv64.clang_target := riscv64

# lld 14 cannot relax.
rv64.clang_flags := -mno-relax
