# Zephyr's own build compiles its port. Here it is compiled against a mock, for the tests that replay
# the kernel's hooks: as "one" core with a UART, and as two cores, "smp", with RTT.

ZEPHYR_SOURCES := $(wildcard runtime/port/zephyr/*.c)
ZEPHYR_MOCK := -Iruntime/port/zephyr/include -Itests/support/zephyr
ZEPHYR_REPLAY := -Itests/support/rtos $(ZEPHYR_MOCK)
zephyr.one := -DCONFIG_TBUF_STREAM_UART=1 -DCONFIG_PM=1 -DTB_ZEPHYR_WIDENS_CLOCK_ \
	-DCONFIG_TBUF_COUNTER_ADDRESS=mock_counter
zephyr.smp := -DCONFIG_TBUF_STREAM_RTT=1 -DCONFIG_SMP=1

# zephyr_replays VARIANT, TESTS
define zephyr_replays
$(BUILD)/obj/zephyr/$(1)/%.o: runtime/port/zephyr/%.c
	$$(call compile,$(STRICT) $$(FAKE_FLAGS) $(ZEPHYR_REPLAY) $(zephyr.$(1)))

$(2:%=$(BUILD)/obj/tests/unit/%.o) $(2:%=$(BUILD)/tidy/tests/unit/%): \
	TEST_FLAGS += $$(FAKE_FLAGS) $(ZEPHYR_REPLAY) $(zephyr.$(1))

$(2:%=$(BUILD)/tests/unit/%): $(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o \
		$(ZEPHYR_SOURCES:runtime/port/zephyr/%.c=$(BUILD)/obj/zephyr/$(1)/%.o) \
		$(BUILD)/libtest.a $(BUILD)/libtbuf-fake.a
	$$(call link,-lcmocka $$(OPTIONAL_LIBS))
endef

$(eval $(call zephyr_replays,one,zephyr_test zephyr_objects_test))
$(eval $(call zephyr_replays,smp,zephyr_smp_test))

# With the port's own tbuf_config.h, which the replays do not use.
$(BUILD)/tidy/runtime/port/zephyr/%: TIDY_FLAGS = $(ZEPHYR_MOCK) $(m4.tidy_flags) \
	-DCONFIG_TBUF_STREAM_UART=1 -DCONFIG_PM=1
