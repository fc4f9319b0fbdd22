# The fuzzers: tests/fuzz/NAME.c becomes $(BUILD)/fuzz/NAME. They share one build of the reader,
# which clang instruments for libFuzzer, ASan and UBSan.

FUZZ_CC ?= clang
FUZZ_CFLAGS ?= -O1 -gline-tables-only
FUZZ_FLAGS = $(FUZZ_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all

FUZZERS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
FUZZED_SOURCES := $(LIBRARY_SOURCES) $(OUTPUT_SOURCES) $(CLI_SOURCES) \
		  $(wildcard tests/fuzz/support/*.c)

$(BUILD)/obj/fuzz/%.o: %.c $(BUILD)/libraries
	$(call say,CC)
	$(Q)mkdir -p $(@D)
	$(Q)$(FUZZ_CC) -std=c11 $(DEPEND) -Iinclude $(TEST_FLAGS) -UHAVE_BPF $(FUZZ_FLAGS) \
		$(FUZZ_OWN_FLAGS) -c $< -o $@

# Only the product's branches guide the search. Tracing comparisons finds magic numbers but is slow,
# so it is left to the sources.
FUZZ_BRANCHES := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth
$(BUILD)/obj/fuzz/reader/%.o: FUZZ_OWN_FLAGS := $(FUZZ_BRANCHES)
$(BUILD)/obj/fuzz/reader/source/%.o: FUZZ_OWN_FLAGS := -fsanitize=fuzzer-no-link
$(BUILD)/obj/fuzz/reader/cli/main.o: FUZZ_OWN_FLAGS := $(FUZZ_BRANCHES) -Dmain=tbuf_main

$(BUILD)/libfuzzed.a: $(patsubst %.c,$(BUILD)/obj/fuzz/%.o,$(FUZZED_SOURCES))
	$(archive)

# The calls that go to sandbox.c and clock.c in tests/fuzz/support, and to the mock debug servers.
FUZZ_MOCKED := open64 stat64 getaddrinfo clock_gettime nanosleep
$(BUILD)/fuzz/gdb $(BUILD)/fuzz/openocd: FUZZ_MOCKED += tcp_connect send recv poll
$(BUILD)/fuzz/index: FUZZ_MOCKED += recorder_add_piece recorder_link_index

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/obj/fuzz/tests/fuzz/%.o $(BUILD)/libfuzzed.a
	$(call say,LD)
	$(Q)mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $(FUZZ_MOCKED:%=-Wl,--wrap=%) $^ \
		$(OPTIONAL_LIBS) -lm -o $@

# The seeds that our own programs write.

FUZZ_STORY := $(BUILD)/tests/fuzz/seeds/story

$(BUILD)/story.inc: $(FUZZ_STORY)
	$(Q)$< scheduling | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/fuzz/tests/fuzz/support/story.o $(BUILD)/tidy/tests/fuzz/support/story: $(BUILD)/story.inc

$(BUILD)/seeds/made: tests/fuzz/seeds/derive $(FUZZ_STORY) $(BUILD)/tbuf \
		     $(BUILD)/tests/system/programs/dump_swap $(BUILD)/tests/system/programs/fiasco_ram \
		     $(BUILD)/tests/system/programs/play tests/support/unruly.awk \
		     tests/fuzz/seeds/fiasco.script
	$(call say,SEED)
	$(Q)$< $(BUILD)
	$(Q)touch $@

.PHONY: fuzzers
fuzzers: $(FUZZERS) $(BUILD)/seeds/made
