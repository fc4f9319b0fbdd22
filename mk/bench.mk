# The write benchmark. Only on request, so that `make benchmarks` needs neither barectf nor LTTng.

BENCH_WRITE := tests/bench/write
WRITE_BARECTF := $(BUILD)/obj/barectf-write

define generate_barectf
$(Q)mkdir -p $(@D)
$(Q)barectf generate --code-dir=$(@D) --headers-dir=$(@D) --metadata-dir=$(@D) $<
endef

$(WRITE_BARECTF)/barectf.c: $(BENCH_WRITE)/barectf.yaml
	$(generate_barectf)

$(WRITE_BARECTF)/barectf.o: $(WRITE_BARECTF)/barectf.c
	$(call compile,-DNDEBUG)

WITH_BARECTF_TARGETS := $(call objects,$(BENCH_WRITE)/with_barectf.c) $(BUILD)/tidy/$(BENCH_WRITE)/with_barectf
$(WITH_BARECTF_TARGETS): $(WRITE_BARECTF)/barectf.c
$(WITH_BARECTF_TARGETS): TEST_FLAGS += -isystem $(WRITE_BARECTF)

$(BUILD)/$(BENCH_WRITE): $(call objects,$(wildcard $(BENCH_WRITE)/*.c) tests/support/single_step.c) \
			 $(WRITE_BARECTF)/barectf.o $(BUILD)/libtbuf.a
	$(call link,-llttng-ust -ldl)

.PHONY: bench-write
bench-write: $(BUILD)/$(BENCH_WRITE)
