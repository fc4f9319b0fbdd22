# The FreeRTOS port under the fake port, for the tests that replay the kernel's hooks.

MOCK_FLAGS := -Itests/support/freertos
MOCK_OBJECTS := $(patsubst runtime/%.c,$(BUILD)/obj/fake/%.o,$(wildcard runtime/port/freertos/*.c))

$(BUILD)/libtbuf-fake.a: $(MOCK_OBJECTS)
$(MOCK_OBJECTS): FAKE_FLAGS += $(MOCK_FLAGS)
$(BUILD)/obj/tests/unit/freertos_%.o $(BUILD)/tidy/tests/unit/freertos_%: TEST_FLAGS += $(MOCK_FLAGS)
$(BUILD)/tidy/runtime/port/freertos/%: TIDY_FLAGS = $(m4_TIDY)
