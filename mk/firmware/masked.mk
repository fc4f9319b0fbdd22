# Masked sections on the clock that is made from SysTick.

masked.boards := m0 m3
masked.sources := tests/firmware/default_clock/masked.c
masked.runtime_flags := -Itests/firmware/default_clock

boards-suite: firmware-masked
