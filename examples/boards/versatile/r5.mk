# A Cortex-R5 in Thumb state on QEMU's Versatile/PB.

r5.tools := arm-none-eabi-
r5.arch := armv7-ar
r5.folders := armv7-ar versatile
r5.cpu_flags := -mcpu=cortex-r5 -mthumb -mfloat-abi=soft
r5.clang_target := arm-none-eabi
