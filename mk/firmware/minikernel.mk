# The minikernel on boards. machine_board.c takes -DTICKS, -DINHERIT and -DENTRIES.

MINIKERNEL_BOARD := $(MINIKERNEL_SOURCES) examples/minikernel/machine_board.c
MINIKERNEL_CORTEX_M := $(MINIKERNEL_BOARD) examples/minikernel/machine_cortex_m.c
MINIKERNEL_RISCV := $(MINIKERNEL_BOARD) examples/minikernel/machine_riscv.c

$(call firmware,minikernel,m0,$(MINIKERNEL_CORTEX_M),-DENTRIES=64 -DSTACK_BYTES=768)
$(call firmware,minikernel,m3 m4,$(MINIKERNEL_CORTEX_M))
$(call firmware,minikernel,rv32 rv64,$(MINIKERNEL_RISCV))
