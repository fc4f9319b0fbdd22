# What scripts/bench history measures: one workload, with a history and without.

bench-history.boards := m4
bench-history.sources := tests/bench/history/motor.c
bench-history.runtime_flags := -Itests/bench/history

bench-no-history.boards := m4
bench-no-history.sources := tests/bench/history/motor.c
bench-no-history.runtime_flags := -Itests/bench/history -DWITHOUT_HISTORY
