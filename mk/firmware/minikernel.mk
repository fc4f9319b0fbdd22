# The minikernel on boards. machine_board.c takes -DTICKS, -DINHERIT, -DENTRIES and -DSTREAM.

MINIKERNEL_BOARD := $(MINIKERNEL_SOURCES) examples/minikernel/machine_board.c
MINIKERNEL_CORTEX_M := $(MINIKERNEL_BOARD) examples/minikernel/machine_cortex_m.c
MINIKERNEL_RISCV := $(MINIKERNEL_BOARD) examples/minikernel/machine_riscv.c

minikernel.boards := m0 m3 m4 rv32 rv32-no-a rv64
minikernel.sources := $(MINIKERNEL_CORTEX_M)
minikernel.m0.flags := -DENTRIES=64 -DSTACK_BYTES=768
minikernel.rv32.sources := $(MINIKERNEL_RISCV)
minikernel.rv32-no-a.sources := $(MINIKERNEL_RISCV)
minikernel.rv64.sources := $(MINIKERNEL_RISCV)

# The firmware of the live suite, and of the wire benchmark.

LIVE_LONG := -DTICKS=1000 -DENTRIES=8192
LIVE_WIRE := -DSTREAM=0 -DTICKS=10000 -DENTRIES=1024

streaming.boards := m3 rv64
streaming.sources := $(MINIKERNEL_CORTEX_M)
streaming.flags := -DSTREAM=0 -DTICKS=1000 -DENTRIES=512
streaming.rv64.sources := $(MINIKERNEL_RISCV)
streaming.rv64.flags := -DSTREAM=0 $(LIVE_LONG)

streaming-text.boards := m0
streaming-text.sources := $(MINIKERNEL_CORTEX_M)
streaming-text.flags := -DSTREAM=TB_STREAM_TEXT -DENTRIES=64 -DSTACK_BYTES=768 -DTB_CLASSES=TB_CLASS_SCHED

watched.boards := m3 rv64
watched.sources := $(MINIKERNEL_CORTEX_M)
watched.flags := $(LIVE_LONG)
watched.rv64.sources := $(MINIKERNEL_RISCV)

endless.boards := m3
endless.sources := $(MINIKERNEL_CORTEX_M)
endless.flags := -DTICKS=0 -DENTRIES=256

panic.boards := m3
panic.sources := tests/firmware/panic.c

wire-cost.boards := m3
wire-cost.sources := tests/firmware/stream_cost.c

wire-sched.boards := m3
wire-sched.sources := $(MINIKERNEL_CORTEX_M)
wire-sched.flags := $(LIVE_WIRE) -DTB_CLASSES=TB_CLASS_SCHED

wire-all.boards := m3
wire-all.sources := $(MINIKERNEL_CORTEX_M)
wire-all.flags := $(LIVE_WIRE)

wire-history.boards := m3
wire-history.sources := $(MINIKERNEL_CORTEX_M)
wire-history.flags := $(LIVE_WIRE)
wire-history.runtime_flags := -DTB_HISTORY_BYTES=8192

wire-text.boards := m3
wire-text.sources := $(MINIKERNEL_CORTEX_M)
wire-text.flags := $(subst =0,=TB_STREAM_TEXT,$(LIVE_WIRE)) -DTB_CLASSES=TB_CLASS_SCHED
