# The firmware of the boards suite.

$(call firmware,count,m0,tests/firmware/count.c,-DENTRIES=128)
$(call firmware,count,$(filter-out m0,$(BOARDS)),tests/firmware/count.c)
$(call firmware,count-lto,m3,tests/firmware/count.c,,-O2 -flto)
$(call firmware,counters,$(BOARDS),tests/firmware/counters.c)
$(call firmware,storm,$(BOARDS),tests/firmware/storm.c)
$(call firmware,reset,$(BOARDS),tests/firmware/reset.c)
$(call firmware,rdpmc,x86-32 x86-64,tests/firmware/rdpmc.c)
$(call firmware,clock,m0 m3 rv32,tests/firmware/default_clock/clock.c,,\
	-Itests/firmware/default_clock -U__riscv_atomic)
$(call firmware,dwt,m4,tests/firmware/dwt/dwt.c,,-Itests/firmware/dwt)

$(BUILD)/tidy/tests/firmware/portable/%: TIDY_FLAGS = -Itests/firmware/portable

.PHONY: boards-suite
boards-suite: $(BUILD)/tbuf dist-runtime \
	      $(addprefix firmware-,count count-lto counters storm reset rdpmc clock dwt minikernel)
