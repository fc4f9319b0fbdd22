# What the docs suite needs. It includes all that the pages' own `make` commands would build.

$(BUILD)/tests/docs/parse: $(call objects,tests/docs/parse.c $(filter-out %/main.c,$(CLI_SOURCES)) \
			     $(OUTPUT_SOURCES) $(LIBRARY_SOURCES))
	$(call link,$(OPTIONAL_LIBS))

.PHONY: docs-suite
docs-suite: all minikernel dist-runtime $(addprefix $(BUILD)/,tbuf.1 tests/docs/parse \
	    firmware/m4/minikernel.elf firmware/m3/streaming.elf firmware/m3/servers.elf \
	    tests/system/programs/brancher tests/system/programs/dump_buffer)
