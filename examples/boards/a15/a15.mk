# Cortex-A15s in Arm state on QEMU's virt machine.

a15.tools := arm-none-eabi-
a15.arch := armv7-ar
a15.folders := armv7-ar a15 arm-virt
a15.cpu_flags := -mcpu=cortex-a15 -marm -mfloat-abi=soft -mno-unaligned-access
a15.clang_target := arm-none-eabi
