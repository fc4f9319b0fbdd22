# A Cortex-M0 on the BBC micro:bit.

m0.tools := arm-none-eabi-
m0.arch := cortex-m
m0.folders := cortex-m microbit
m0.cpu_flags := -mcpu=cortex-m0 -mthumb
m0.clang_target := arm-none-eabi
