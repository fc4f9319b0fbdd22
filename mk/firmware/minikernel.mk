# The minikernel on boards. machine_board.c takes -DTICKS, -DINHERIT, -DENTRIES and -DSTREAM.

MINIKERNEL_BOARD := $(MINIKERNEL_SOURCES) examples/minikernel/machine_board.c
MINIKERNEL_CORTEX_M := $(MINIKERNEL_BOARD) examples/minikernel/machine_cortex_m.c
MINIKERNEL_RISCV := $(MINIKERNEL_BOARD) examples/minikernel/machine_riscv.c

$(call firmware,minikernel,m0,$(MINIKERNEL_CORTEX_M),-DENTRIES=64 -DSTACK_BYTES=768)
$(call firmware,minikernel,m3 m4,$(MINIKERNEL_CORTEX_M))
$(call firmware,minikernel,rv32 rv64,$(MINIKERNEL_RISCV))

# The firmware of the live suite, and of the wire benchmark.

LIVE_LONG := -DTICKS=1000 -DENTRIES=8192
LIVE_WIRE := -DSTREAM=0 -DTICKS=10000 -DENTRIES=1024

$(call firmware,streaming,m3,$(MINIKERNEL_CORTEX_M),-DSTREAM=0 -DTICKS=1000 -DENTRIES=512)
$(call firmware,streaming,rv64,$(MINIKERNEL_RISCV),-DSTREAM=0 $(LIVE_LONG))
$(call firmware,streaming-text,m0,$(MINIKERNEL_CORTEX_M),-DSTREAM=TB_STREAM_TEXT -DENTRIES=64 \
	-DSTACK_BYTES=768 -DTB_CLASSES=TB_CLASS_SCHED)
$(call firmware,watched,m3,$(MINIKERNEL_CORTEX_M),$(LIVE_LONG))
$(call firmware,watched,rv64,$(MINIKERNEL_RISCV),$(LIVE_LONG))
$(call firmware,endless,m3,$(MINIKERNEL_CORTEX_M),-DTICKS=0 -DENTRIES=256)
$(call firmware,panic,m3,tests/firmware/panic.c)

$(call firmware,wire-cost,m3,tests/firmware/stream_cost.c)
$(call firmware,wire-sched,m3,$(MINIKERNEL_CORTEX_M),$(LIVE_WIRE) -DTB_CLASSES=TB_CLASS_SCHED)
$(call firmware,wire-all,m3,$(MINIKERNEL_CORTEX_M),$(LIVE_WIRE))
$(call firmware,wire-text,m3,$(MINIKERNEL_CORTEX_M),$(subst =0,=TB_STREAM_TEXT,$(LIVE_WIRE)) \
	-DTB_CLASSES=TB_CLASS_SCHED)
