# Builds the program and its two libraries. Each file in mk/ adds one further job.
#
#   BUILD=DIR      where the results go
#   SANITIZE=1     with ASan and UBSan
#   WERROR=1       warnings stop the build
#   WITHOUT=...    optional libraries to leave out, by their names in mk/libraries.mk, or "all"

BUILD ?= build
CFLAGS ?= -O2 -g

STRICT := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	  $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

# A dependency file names its object through $(BUILD), so that it holds for any path to that folder.
DEPEND = -MMD -MP -MT '$$(BUILD)/$(patsubst $(BUILD:./%=%)/%,%,$@)'
COMPILE = $(CC) -std=c11 $(DEPEND) -Iinclude $(CPPFLAGS) $(CFLAGS) $(SANITIZERS)
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -pthread

Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-4s %s\n' $(1) $@)

.PHONY: all reader clean
.DELETE_ON_ERROR:
.SECONDARY:
all: reader $(BUILD)/libtbuf.a
reader: $(BUILD)/tbuf $(BUILD)/libtbuf-reader.a $(BUILD)/libtbuf-reader.so

clean:
	rm -rf $(BUILD)

include mk/libraries.mk

# compile FLAGS: the recipe for an object file. archive, link LIBRARIES: likewise.
define compile
$(call say,CC)
$(Q)mkdir -p $(@D)
$(Q)$(COMPILE) $(1) -c $< -o $@
endef

define archive
$(call say,AR)
$(Q)rm -f $@
$(Q)$(AR) rcs $@ $(filter %.o,$^)
endef

define link
$(call say,LD)
$(Q)mkdir -p $(@D)
$(Q)$(LINK) $(filter %.o %.a,$^) $(1) $(LDLIBS) -lm -o $@
endef

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# The runtime, with the hosted port.

MACHINE := $(shell $(CC) -dumpmachine)
HOST_ARCH := $(if $(filter x86_64-% i%86-%,$(MACHINE)),x86,generic)
CORE_SOURCES := $(wildcard runtime/*.c runtime/stream/*.c)
HOSTED_SOURCES := $(CORE_SOURCES) $(wildcard runtime/port/hosted/*.c)
HOSTED_FLAGS := -D_GNU_SOURCE -Iarch/$(HOST_ARCH) -Iruntime/port/hosted

# No vectors: a wide load of two words that were just stored one by one stalls the write.
$(BUILD)/obj/runtime/%.o: runtime/%.c
	$(call compile,$(STRICT) $(HOSTED_FLAGS) -fPIE -fno-tree-slp-vectorize)

$(BUILD)/libtbuf.a: $(call objects,$(HOSTED_SOURCES))
	$(archive)

# The reader. The program adds further analyses, output and commands to what the library holds.

# A host is some folders of reader/os. Only Linux has its own yet, and source/linux is its tracer.
HOST_OS ?= posix $(if $(findstring linux,$(MACHINE)),linux)
HOST_FOLDERS := $(filter %/,$(wildcard reader/os/*/)) reader/source/linux/
OTHER_HOSTS := $(addsuffix %,$(filter-out $(foreach os,$(HOST_OS),%/$(os)/),$(HOST_FOLDERS)))

reader_sources = $(filter-out $(OTHER_HOSTS),$(sort $(shell find $(addprefix reader/,$(1)) -name '*.c')))
PROGRAM_ONLY := reader/base/must.c $(addprefix %/,folder.c journal.c library.c process.c spill.c spool.c \
		keeper.c self.c terminal.c writer.c writer_file.c)
LIBRARY_SOURCES := $(filter-out $(PROGRAM_ONLY), \
		   $(call reader_sources,base os event symbols source time sched trace analysis/calls))
OUTPUT_SOURCES := $(filter-out $(LIBRARY_SOURCES),$(call reader_sources,base os analysis table view export tui web))
CLI_SOURCES := $(call reader_sources,cli)
READER_FLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I$(BUILD) $(OPTIONAL_CFLAGS)

VERSION := $(shell sed -n 's/.*define TB_VERSION "\(.*\)"/\1/p' include/tbuf/reader.h)
SONAME := libtbuf-reader.so.1

# No vectors here either: packing the members of a row costs more than storing them one by one.
$(BUILD)/obj/reader/%.o: reader/%.c $(BUILD)/libraries
	$(call compile,$(STRICT) $(READER_FLAGS) -fPIC -fvisibility=hidden -fno-tree-slp-vectorize)

$(BUILD)/tbuf: $(call objects,$(CLI_SOURCES) $(OUTPUT_SOURCES) $(LIBRARY_SOURCES))
	$(call link,$(OPTIONAL_LIBS))

.PHONY: list-reader-objects
list-reader-objects: $(call objects,$(CLI_SOURCES) $(OUTPUT_SOURCES) $(LIBRARY_SOURCES))
	@echo $^

include $(filter-out mk/libraries.mk,$(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
