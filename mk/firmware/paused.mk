# The SysTick clock across a tickless sleep.

paused.boards := m3
paused.sources := tests/firmware/default_clock/paused.c
paused.runtime_flags := -Itests/firmware/default_clock

boards-suite: firmware-paused
