# The single-step test again, with the runtime as it is on a core that has no atomic instruction,
# and on one whose exclusive stores always fail. no_monitor_test decides the fate of each itself.

MASKED_FLAGS := -fno-strict-aliasing -Itests/support/masked -Itests/support/port

# masked_test NAME, flags for the runtime
define masked_test
$(BUILD)/obj/$(1)/%.o: runtime/%.c
	$$(call compile,$$(STRICT) $(MASKED_FLAGS) $(2))

$(BUILD)/tests/unit/$(1)_test: $(BUILD)/obj/tests/unit/$(1)_test.o \
		$(patsubst runtime/%.c,$(BUILD)/obj/$(1)/%.o,$(CORE_SOURCES)) \
		$(call objects,$(wildcard tests/support/port/*.c)) $(BUILD)/libtest.a
	$$(call link,-lcmocka $$(OPTIONAL_LIBS))
endef

$(eval $(call masked_test,nmi_write))
$(eval $(call masked_test,failing_exclusives,-DFAILING_EXCLUSIVES))
$(eval $(call masked_test,no_monitor,-DNO_MONITOR))
