# What scripts/bench cortex-m measures: one program, with each tracer in its hooks.

BENCH_M := tests/bench/cortex-m
BARECTF := $(BUILD)/obj/barectf
tracer = -DTRACER=\"$(1).h\"

bench-none.boards := m4
bench-none.sources := $(BENCH_M)/measure.c
bench-none.flags := $(call tracer,none)

bench-tbuf.boards := m4
bench-tbuf.sources := $(BENCH_M)/measure.c
bench-tbuf.flags := $(call tracer,with_tbuf)

bench-discard.boards := m4
bench-discard.sources := $(BENCH_M)/measure.c
bench-discard.flags := $(call tracer,with_tbuf) -DFLAGS=TB_CONFIG_DISCARD -DENTRIES=32768

bench-general.boards := m4
bench-general.sources := $(BENCH_M)/measure.c
bench-general.flags := $(call tracer,with_tbuf) -DARMED

bench-counters.boards := m4
bench-counters.sources := $(BENCH_M)/measure.c
bench-counters.flags := $(call tracer,with_tbuf)
bench-counters.runtime_flags := -include $(BENCH_M)/counters.h

bench-small.boards := m4
bench-small.sources := $(BENCH_M)/measure.c
bench-small.flags := $(call tracer,with_tbuf)
bench-small.runtime_flags := -DTB_SMALL -flto

bench-smallest.boards := m4
bench-smallest.sources := $(BENCH_M)/measure.c
bench-smallest.flags := $(call tracer,with_tbuf) -DTB_CLASSES=TB_CLASS_SCHED
bench-smallest.runtime_flags := -DTB_SMALL -flto

bench-none-lto.boards := m4
bench-none-lto.sources := $(BENCH_M)/measure.c
bench-none-lto.flags := $(call tracer,none)
bench-none-lto.runtime_flags := -flto

# The FreeRTOS port as users get it, in a mock kernel: with a ring alone, and with a history.
BENCH_FREERTOS := $(BENCH_M)/freertos.c $(BUILD)/dist/tbuf-cortex-m/tbuf_freertos.c
$(lastword $(BENCH_FREERTOS)): $(BUILD)/dist/tbuf-cortex-m/tbuf.c ;

bench-freertos.boards := m4
bench-freertos.sources := $(BENCH_FREERTOS)
bench-freertos.runtime_flags := -DTB_RTOS
bench-freertos.joined := 1

bench-freertos-history.boards := m4
bench-freertos-history.sources := $(BENCH_FREERTOS)
bench-freertos-history.runtime_flags := -DTB_RTOS -DTB_HISTORY_BYTES=8192
bench-freertos-history.joined := 1

# Only on request, so that `make firmware` does not need barectf.
ifneq ($(filter firmware-bench-barectf%,$(MAKECMDGOALS)),)
WITH_BARECTF := $(call tracer,with_barectf) -I$(BARECTF) -DNDEBUG -Wno-unused-function \
		-include $(BENCH_M)/inline_memcpy.h
bench-barectf.boards := m4
bench-barectf.sources := $(BENCH_M)/measure.c $(BARECTF)/barectf.c
bench-barectf.flags := $(WITH_BARECTF)

bench-barectf-bare.boards := m4
bench-barectf-bare.sources := $(BENCH_M)/measure.c $(BARECTF)/barectf.c
bench-barectf-bare.flags := $(WITH_BARECTF) -DBARE

$(foreach i,barectf barectf-bare,$(call firmware_objects,m4,bench-$(i),$(BENCH_M)/measure.c)): \
	$(BARECTF)/barectf.c

$(BARECTF)/barectf.c: $(BENCH_M)/barectf.yaml
	$(generate_barectf)
endif
