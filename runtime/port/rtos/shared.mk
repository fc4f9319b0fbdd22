# What the RTOS ports share. It goes into each tbuf_RTOS.c, and into the library of the replays.

RTOS_SHARED := $(wildcard runtime/port/rtos/*.c)
RTOS_SHARED_OBJECTS := $(patsubst runtime/%.c,$(BUILD)/obj/fake/%.o,$(RTOS_SHARED))

$(BUILD)/libtbuf-fake.a: $(RTOS_SHARED_OBJECTS)
$(RTOS_SHARED_OBJECTS): FAKE_FLAGS += -Itests/support/rtos
$(BUILD)/tidy/runtime/port/rtos/%: TIDY_FLAGS = $(m4.tidy_flags)
$(BUILD)/obj/tests/unit/rtos_test.o $(BUILD)/tidy/tests/unit/rtos_test: \
	TEST_FLAGS += $(FAKE_FLAGS) -Itests/support/rtos
