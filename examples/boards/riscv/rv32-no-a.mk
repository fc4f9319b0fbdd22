# Two 32-bit RISC-V harts without the A extension, on QEMU's virt machine. They stand in for the
# RP2040's two cores.

rv32-no-a.tools := riscv64-unknown-elf-
rv32-no-a.arch := riscv
rv32-no-a.folders := riscv
rv32-no-a.cpu_flags := -march=rv32imc -mabi=ilp32
rv32-no-a.gcc_flags := -misa-spec=2.2
rv32-no-a.clang_target := riscv32

# lld 14 cannot relax.
rv32-no-a.clang_flags := -mno-relax
