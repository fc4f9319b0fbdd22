# clang-tidy, a file at a time, each with the flags that it is built with. Code for another machine
# sets its own: $(BUILD)/tidy/FOLDER/%: TIDY_FLAGS = ...

TIDY_SOURCES := $(shell find arch runtime reader examples tests -name '*.c' 2>/dev/null)
TIDY_FLAGS = $(TEST_FLAGS)

# How far the analyser explores each function. Its own default, 225000, takes seven times as long.
TIDY_NODES ?= 15000

# These build only with a kernel's own flags, so the linux suite takes them to clang-tidy.
KERNEL_FOLDERS := runtime/port/linux examples/linux-driver tests/linux/module
TIDY_SOURCES := $(filter-out $(addsuffix /%,$(KERNEL_FOLDERS)),$(TIDY_SOURCES))

$(BUILD)/tidy/runtime/%: TIDY_FLAGS = $(HOSTED_FLAGS)

$(BUILD)/tidy/%: %.c .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- -std=c11 -Iinclude $(TIDY_FLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

.PHONY: tidy
tidy: $(patsubst %.c,$(BUILD)/tidy/%,$(TIDY_SOURCES))
