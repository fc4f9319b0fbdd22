# The ThreadX port, as mk/dist.mk describes.

threadx.sources := $(wildcard runtime/port/threadx/*.c)

# The tests that replay the kernel's hooks run it under the fake port, against a mock of the kernel.

THREADX_MOCK := -Itests/support/threadx
THREADX_OBJECTS := $(patsubst runtime/%.c,$(BUILD)/obj/fake/%.o,$(threadx.sources))

$(BUILD)/libtbuf-fake.a: $(THREADX_OBJECTS)
$(THREADX_OBJECTS): FAKE_FLAGS += $(THREADX_MOCK) -Itests/support/rtos
$(BUILD)/obj/tests/unit/threadx_%.o $(BUILD)/tidy/tests/unit/threadx_%: \
	TEST_FLAGS += $(FAKE_FLAGS) $(THREADX_MOCK) -Itests/support/rtos
$(BUILD)/tidy/runtime/port/threadx/%: TIDY_FLAGS = $(m4.tidy_flags) $(THREADX_MOCK)
