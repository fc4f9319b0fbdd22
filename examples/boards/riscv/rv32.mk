# 32-bit RISC-V on QEMU's virt machine.

rv32.tools := riscv64-unknown-elf-
rv32.arch := riscv
rv32.folders := riscv
rv32.cpu_flags := -march=rv32imac -mabi=ilp32
rv32.gcc_flags := -misa-spec=2.2
rv32.clang_target := riscv32

# lld 14 cannot relax.
rv32.clang_flags := -mno-relax
