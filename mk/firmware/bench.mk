# What scripts/bench cortex-m measures: one program, with each tracer in its hooks.

BENCH_M := tests/bench/cortex-m
BARECTF := $(BUILD)/obj/barectf
tracer = -DTRACER=\"$(1).h\"

$(call firmware,bench-none,m4,$(BENCH_M)/measure.c,$(call tracer,none))
$(call firmware,bench-tbuf,m4,$(BENCH_M)/measure.c,$(call tracer,with_tbuf))
$(call firmware,bench-general,m4,$(BENCH_M)/measure.c,$(call tracer,with_tbuf) \
	-DFLAGS=TB_CONFIG_DISCARD -DENTRIES=32768)
$(call firmware,bench-small,m4,$(BENCH_M)/measure.c,$(call tracer,with_tbuf),-DTB_SMALL -flto)
$(call firmware,bench-smallest,m4,$(BENCH_M)/measure.c,$(call tracer,with_tbuf) \
	-DTB_CLASSES=TB_CLASS_SCHED,-DTB_SMALL -flto)
$(call firmware,bench-none-lto,m4,$(BENCH_M)/measure.c,$(call tracer,none),-flto)

# Only on request, so that `make firmware` does not need barectf.
ifneq ($(filter firmware-bench-barectf%,$(MAKECMDGOALS)),)
WITH_BARECTF := $(call tracer,with_barectf) -I$(BARECTF) -DNDEBUG -Wno-unused-function \
		-include $(BENCH_M)/inline_memcpy.h
$(call firmware,bench-barectf,m4,$(BENCH_M)/measure.c $(BARECTF)/barectf.c,$(WITH_BARECTF))
$(call firmware,bench-barectf-bare,m4,$(BENCH_M)/measure.c $(BARECTF)/barectf.c,$(WITH_BARECTF) -DBARE)

$(foreach i,barectf barectf-bare,$(call firmware_objects,m4,bench-$(i),$(BENCH_M)/measure.c)): \
	$(BARECTF)/barectf.c

$(BARECTF)/barectf.c: $(BENCH_M)/barectf.yaml
	$(generate_barectf)
endif
