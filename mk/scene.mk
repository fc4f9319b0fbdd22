# The programs that write traces with exact times, and so have the tests' port and not the hosted one.

SCENE_WRITERS := $(addprefix $(BUILD)/tests/system/programs/,scene crowd lives play workday jitter)

$(SCENE_WRITERS) $(addprefix $(BUILD)/tests/,v1/writer v2/writer fuzz/seeds/story): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libtbuf-fake.a
	$(call link)

$(BUILD)/tests/bench/read: $(BUILD)/obj/tests/bench/read.o $(BUILD)/libtest.a $(BUILD)/libtbuf-fake.a
	$(call link,$(OPTIONAL_LIBS))

benchmarks: $(SCENE_WRITERS) $(BUILD)/tests/system/programs/footprint
