# The FreeRTOS port, as mk/dist.mk describes.

freertos.sources := $(wildcard runtime/port/freertos/*.c)

# The tests that replay the kernel's hooks run it under the fake port.

FREERTOS_MOCK := -Itests/support/freertos -Itests/support/rtos
FREERTOS_OBJECTS := $(patsubst runtime/%.c,$(BUILD)/obj/fake/%.o,$(freertos.sources))

$(BUILD)/libtbuf-fake.a: $(FREERTOS_OBJECTS)
$(FREERTOS_OBJECTS): FAKE_FLAGS += $(FREERTOS_MOCK)
$(BUILD)/obj/tests/unit/freertos_%.o $(BUILD)/tidy/tests/unit/freertos_%: TEST_FLAGS += $(FREERTOS_MOCK)
$(BUILD)/tidy/runtime/port/freertos/%: TIDY_FLAGS = $(m4.tidy_flags)
