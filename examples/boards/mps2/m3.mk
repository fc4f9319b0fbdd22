# A Cortex-M3 on the MPS2.

m3.tools := arm-none-eabi-
m3.arch := cortex-m
m3.folders := cortex-m mps2
m3.cpu_flags := -mcpu=cortex-m3 -mthumb
m3.clang_target := arm-none-eabi
