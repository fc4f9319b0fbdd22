# The programs that write traces with exact times, and so have the tests' port and not the hosted one.

SCENE_WRITERS := $(addprefix $(BUILD)/tests/system/programs/,scene crowd)

$(SCENE_WRITERS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libtbuf-fake.a
	$(call link)

benchmarks: $(SCENE_WRITERS)
