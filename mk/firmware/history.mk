# The packed history on every board.

history.boards := $(BOARDS)
history.sources := tests/firmware/history.c
history.runtime_flags := -D'TB_HISTORY_BYTES=(8192*BOARD_CPUS)'
history.joined := 1

boards-suite: firmware-history

# What scripts/bench history measures: one workload, with a history, with one that keeps no states,
# and with none.

bench-history.boards := m4
bench-history.sources := tests/bench/history/motor.c
bench-history.runtime_flags := -Itests/bench/history

bench-bare-history.boards := m4
bench-bare-history.sources := tests/bench/history/motor.c
bench-bare-history.runtime_flags := -Itests/bench/history -DTB_HISTORY_STATES=0

bench-no-history.boards := m4
bench-no-history.sources := tests/bench/history/motor.c
bench-no-history.runtime_flags := -Itests/bench/history -DWITHOUT_HISTORY
