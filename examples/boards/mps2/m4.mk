# A Cortex-M4 on the MPS2.

m4.tools := arm-none-eabi-
m4.arch := cortex-m
m4.folders := cortex-m mps2
m4.cpu_flags := -mcpu=cortex-m4 -mthumb
m4.clang_target := arm-none-eabi
