# Every board once more, built by Clang. The history's image uses the most of the runtime: long
# entries, the packer, interrupts, all CPUs and a warm reset.

history-clang.boards := $(BOARDS)
history-clang.sources = $(history.sources)
history-clang.runtime_flags = $(history.runtime_flags)
history-clang.clang := 1
history-clang.joined := 1

boards-suite: firmware-history-clang
