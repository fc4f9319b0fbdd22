# Masked sections on the clock that is made from SysTick, and on the board's own.

masked.boards := m0 m3
masked.sources := tests/firmware/default_clock/masked.c
masked.runtime_flags := -Itests/firmware/default_clock

masked-timer.boards := m3
masked-timer.sources := $(masked.sources)

boards-suite: firmware-masked firmware-masked-timer
