# Programs that run themselves again and again, each time with another fault: tests/faults/sweep.

SWEEP := $(call objects,$(addprefix tests/faults/sweep/,main.c run.c verdict.c files.c inject.c \
	 allocator.c calls.c))
SWEPT_CALLS := main mmap mmap64 ftruncate64 posix_fallocate mkstemp64 mkostemp mkostemp64 mkdtemp \
	       rename write pwrite64 close read pread64 nanosleep setlocale regcomp
wrap = $(foreach name,$(1),-Xlinker --wrap=$(name))

$(BUILD)/faults/tbuf: $(SWEEP) $(call objects,tests/faults/sweep/mapping.c tests/faults/sweep/keyboard.c \
		      $(CLI_SOURCES) $(OUTPUT_SOURCES) $(LIBRARY_SOURCES))
	$(call link,$(call wrap,$(SWEPT_CALLS) mapped_open isatty screen_key screen_has_key) $(OPTIONAL_LIBS))

$(BUILD)/faults/%: $(SWEEP) $(BUILD)/obj/tests/faults/programs/%.o $(BUILD)/libtbuf-reader.a $(BUILD)/libtbuf.a
	$(call link,$(call wrap,$(SWEPT_CALLS)) $(OPTIONAL_LIBS))

# They write one of every entry, in every form.
tests: $(BUILD)/tests/v1/writer $(BUILD)/tests/v2/writer

.PHONY: faults
faults: all $(addprefix $(BUILD)/faults/,tbuf library_user traced careless) \
	$(addprefix $(BUILD)/tests/,system/programs/scene system/programs/play system/programs/calls system/programs/no_setup faults/programs/serve v1/writer)
