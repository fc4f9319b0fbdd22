# The version of a recording's index. A checkpoint is right only for the code that made it, so the
# version is a checksum of all the source, and a program with other code ignores the index.

INDEXED_SOURCES := $(sort $(shell find reader include arch -name '*.[ch]'))

$(BUILD)/index_version.inc: $(INDEXED_SOURCES)
	$(Q)mkdir -p $(@D)
	$(Q)cat $^ | cksum | \
		awk '{ print "#ifndef INDEX_VERSION\n#define INDEX_VERSION " $$1 "u\n#endif" }' >$@

$(addsuffix /reader/source/recording/index/directory.o,$(addprefix $(BUILD)/obj,/fuzz /prefixed) $(BUILD)/obj) \
$(BUILD)/obj/tests/system/programs/other_version.o $(BUILD)/tidy/tests/system/programs/other_version \
$(BUILD)/tidy/reader/source/recording/index/directory: $(BUILD)/index_version.inc

$(BUILD)/tests/system/programs/simulate: $(BUILD)/obj/tests/system/programs/simulate.o \
		 $(BUILD)/libtest.a $(BUILD)/libtbuf-fake.a
	$(call link,$(OPTIONAL_LIBS))

$(BUILD)/tests/system/programs/other_version: $(BUILD)/obj/tests/system/programs/other_version.o \
		 $(call objects,$(CLI_SOURCES) $(OUTPUT_SOURCES) \
			$(filter-out %/index/directory.c,$(LIBRARY_SOURCES)))
	$(call link,$(OPTIONAL_LIBS))

# The tests of the index take their longer traces from it.
tests: $(BUILD)/tests/bench/read
