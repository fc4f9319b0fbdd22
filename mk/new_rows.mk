# tbuf with two more rows in its table of event types and no other change, for fields_test.sh.

$(BUILD)/tests/system/new_rows.c: reader/event/types.c tests/system/new_rows.h
	$(Q)mkdir -p $(@D)
	$(Q)sed '/^const struct event_type event_types/r tests/system/new_rows.h' $< >$@

$(BUILD)/obj/tests/system/new_rows.o: $(BUILD)/tests/system/new_rows.c $(BUILD)/libraries
	$(call compile,$(STRICT) $(READER_FLAGS))

$(BUILD)/tests/system/tbuf-with-new-rows: $(BUILD)/obj/tests/system/new_rows.o \
	$(call objects,$(filter-out reader/event/types.c,$(CLI_SOURCES) $(OUTPUT_SOURCES) $(LIBRARY_SOURCES)))
	$(call link,$(OPTIONAL_LIBS))

tests: $(BUILD)/tests/system/tbuf-with-new-rows
