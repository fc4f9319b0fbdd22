# The firmware of the boards suite.

count.boards := $(BOARDS)
count.sources := tests/firmware/count.c
count.m0.flags := -DENTRIES=128

count-lto.boards := m3
count-lto.sources := tests/firmware/count.c
count-lto.runtime_flags := -O2 -flto

counters.boards := $(BOARDS)
counters.sources := tests/firmware/counters.c

storm.boards := $(BOARDS)
storm.sources := tests/firmware/storm.c

reset.boards := $(BOARDS)
reset.sources := tests/firmware/reset.c

rdpmc.boards := x86-32 x86-64
rdpmc.sources := tests/firmware/rdpmc.c

clock.boards := m0 m3 rv32
clock.sources := tests/firmware/default_clock/clock.c
clock.runtime_flags := -Itests/firmware/default_clock -U__riscv_atomic

# The same on a board that has the default clock anyway.
cycles.boards := r5
cycles.sources := $(clock.sources)

dwt.boards := m4
dwt.sources := tests/firmware/dwt/dwt.c
dwt.runtime_flags := -Itests/firmware/dwt

$(BUILD)/tidy/tests/firmware/portable/%: TIDY_FLAGS = -Itests/firmware/portable

.PHONY: one-board-suite boards-suite
one-board-suite: $(BUILD)/tbuf $(patsubst %,$(BUILD)/firmware/m4/%.elf,count storm reset minikernel)
boards-suite: $(BUILD)/tbuf dist-runtime \
	      $(addprefix firmware-,count count-lto counters storm reset rdpmc clock cycles dwt minikernel)
