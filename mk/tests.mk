# The test programs.
#
#   tests/unit/NAME_test.c     cmocka; the runtime under a port whose CPU and clocks the test sets
#   tests/system/NAME_test.c   cmocka; the runtime with the hosted port
#   tests/system/programs/*.c  what the shell tests trace; the hosted port
#   tests/bench/*.c            what scripts/bench runs; the hosted port

TEST_FLAGS = -Wall $(READER_FLAGS) -Itests/support
FAKE_FLAGS := -Iarch/generic -Itests/support/port
programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))

$(BUILD)/obj/fake/%.o: runtime/%.c
	$(call compile,$(STRICT) $(FAKE_FLAGS))

$(BUILD)/obj/tests/%.o: tests/%.c $(BUILD)/libraries
	$(call compile,$(TEST_FLAGS))

# This test looks inside the runtime.
$(BUILD)/obj/tests/unit/narrow_head_test.o $(BUILD)/tidy/tests/unit/narrow_head_test: \
	TEST_FLAGS += $(FAKE_FLAGS)

$(call objects,tests/system/programs/calls.c tests/bench/profile.c): TEST_FLAGS += -finstrument-functions

$(BUILD)/libtbuf-fake.a: $(patsubst runtime/%.c,$(BUILD)/obj/fake/%.o,$(CORE_SOURCES)) \
			 $(call objects,$(wildcard tests/support/port/*.c))
	$(archive)

$(BUILD)/libtest.a: $(call objects,$(wildcard tests/support/*.c) $(OUTPUT_SOURCES) $(LIBRARY_SOURCES))
	$(archive)

$(BUILD)/tests/unit/%_test: $(BUILD)/obj/tests/unit/%_test.o $(BUILD)/libtest.a $(BUILD)/libtbuf-fake.a
	$(call link,-lcmocka $(OPTIONAL_LIBS))

$(BUILD)/tests/unit/simulation_test: $(call objects,tests/unit/simulation_test.c $(wildcard tests/unit/simulation/*.c)) \
				     $(BUILD)/libtest.a $(BUILD)/libtbuf-fake.a
	$(call link,-lcmocka $(OPTIONAL_LIBS))

$(BUILD)/tests/system/%_test: $(BUILD)/obj/tests/system/%_test.o $(BUILD)/libtest.a $(BUILD)/libtbuf.a
	$(call link,-lcmocka $(OPTIONAL_LIBS))

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/libtest.a $(BUILD)/libtbuf.a
	$(call link,$(OPTIONAL_LIBS))

.PHONY: tests benchmarks
tests: all $(call programs,tests/unit/*_test.c tests/system/*_test.c tests/system/programs/*.c)
benchmarks: all $(call programs,tests/bench/*.c tests/system/programs/dump_buffer.c)
