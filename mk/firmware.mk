# Firmware for the emulated boards: $(BUILD)/firmware/BOARD/IMAGE.elf. `make firmware` builds all
# images, and `make firmware-IMAGE` one for all its boards.
#
# A board is a file examples/boards/FOLDER/BOARD.mk, which sets:
#
#   BOARD.tools          the prefix of its gcc
#   BOARD.arch           its folder of arch/
#   BOARD.folders        its folders of examples/boards; the last has memory.ld
#   BOARD.cpu_flags      for both compilers
#   BOARD.clang_target   for Clang and clang-tidy
#   BOARD.gcc_flags      optional: for gcc alone
#   BOARD.clang_flags    optional: for Clang alone
#   BOARD.no_libgcc      optional: links without it
#
# An image is these variables, in any file of mk/firmware/:
#
#   IMAGE.boards
#   IMAGE.sources
#   IMAGE.flags          optional: for its own sources and its link
#   IMAGE.runtime_flags  optional: also for the runtime and the board, of which it gets its own copy
#   IMAGE.runtime_of     optional: another image, whose copy it links
#   IMAGE.clang          optional: built by Clang and lld, with its own copy too
#   IMAGE.joined         optional: its own copy is the tbuf.c of `make dist-runtime`, which builds faster
#
# IMAGE.BOARD.sources and IMAGE.BOARD.flags replace those two on one board.

BOARD_MAKEFILES := $(sort $(wildcard examples/boards/*/*.mk))
IMAGE_MAKEFILES := $(sort $(wildcard mk/firmware/*.mk))
BOARDS := $(basename $(notdir $(BOARD_MAKEFILES)))

FIRMWARE_CFLAGS ?= -Os -g
FIRMWARE_COMMON = -std=c11 $(FIRMWARE_CFLAGS) -ffunction-sections -fdata-sections \
		  -fno-asynchronous-unwind-tables -fno-stack-protector

# firmware_objects BOARD, IMAGE or runtime, SOURCES
firmware_objects = $(patsubst %,$(BUILD)/obj/firmware/$(1)/$(2)/%.o,$(3))

include $(BOARD_MAKEFILES) $(IMAGE_MAKEFILES)
IMAGES := $(sort $(basename $(filter %.boards,$(.VARIABLES))))

# All that follows is expanded by the loops at the end, which set $(board) and $(image).

board_folders = $(addprefix examples/boards/,$($(board).folders))
board_flags = -ffreestanding -Iinclude -Iarch/$($(board).arch) -Iruntime/port/baremetal -Iexamples/boards \
	      $(addprefix -I,$(board_folders)) $($(board).cpu_flags)
board_gcc = $($(board).tools)gcc $($(board).gcc_flags)
board_sources = examples/boards/board.c $(wildcard $(addsuffix /*.[cS],$(board_folders)))
board_scripts = $(lastword $(board_folders))/memory.ld examples/boards/sections.ld
board_objects = $(BUILD)/obj/firmware/$(board)

image_compiler = $(if $($(image).clang),clang --target=$($(board).clang_target) $($(board).clang_flags),$(board_gcc))
gcc_link = $(board_gcc) $(FIRMWARE_COMMON) $(image_flags) $(board_flags) -nostdlib -static \
	   -Wl,--gc-sections -Wl,--build-id=none
image_link = $(if $($(image).clang),ld.lld --gc-sections,$(gcc_link))
image_libgcc = $(if $($(image).clang),`$(board_gcc) $($(board).cpu_flags) -print-libgcc-file-name`,-lgcc)
image_sources = $(or $($(image).$(board).sources),$($(image).sources))
image_flags = $($(image).runtime_flags) $(or $($(image).$(board).flags),$($(image).flags))

# The images that have no flags for the runtime share one copy of it.
has_own_runtime = $($(image).runtime_flags)$($(image).clang)
runtime_copy = $(if $(has_own_runtime),$(image)-,$(addsuffix -,$($(image).runtime_of)))runtime
runtime_sources = $(if $($(image).joined),$(BUILD)/dist/tbuf-$($(board).arch)/tbuf.c, \
		  $(CORE_SOURCES) $(wildcard runtime/port/baremetal/*.c arch/$($(board).arch)/*.c))

# compile_rule FOLDER, FLAGS
define compile_rule
$(board_objects)/$(1)/%.o: % mk/firmware.mk $(BOARD_MAKEFILES) $(IMAGE_MAKEFILES)
	$$(call say,CC)
	$(Q)mkdir -p $$(@D)
	$(Q)$(image_compiler) $$(DEPEND) $(FIRMWARE_COMMON) $(2) $(board_flags) -c $$< -o $$@
endef

define runtime_rules
$(call compile_rule,$(runtime_copy),$(STRICT) $($(image).runtime_flags))

$(board_objects)/$(runtime_copy)/libtbuf.a: $(call firmware_objects,$(board),$(runtime_copy),$(runtime_sources))
	$$(call say,AR)
	$(Q)rm -f $$@
	$(Q)$($(board).tools)gcc-ar rcs $$@ $$^
endef

define board_rules
$(runtime_rules)

$(board).tidy_flags := --target=$($(board).clang_target) $(board_flags)
$(patsubst %,$(BUILD)/tidy/%/%,arch/$($(board).arch) $(board_folders)): TIDY_FLAGS = $$($(board).tidy_flags)
endef

define image_rules
$(if $(has_own_runtime),$(runtime_rules))
$(call compile_rule,$(image),-Wall $(if $(WERROR),-Werror) $(image_flags))

$(BUILD)/firmware/$(board)/$(image).elf: $(call firmware_objects,$(board),$(image),$(image_sources)) \
		$(call firmware_objects,$(board),$(runtime_copy),$(board_sources)) \
		$(call firmware_objects,$(board),runtime,examples/boards/memory.c) \
		$(board_objects)/$(runtime_copy)/libtbuf.a $(board_scripts)
	$$(call say,LD)
	$(Q)mkdir -p $$(@D)
	$(Q)$(image_link) $(addprefix -T ,$(board_scripts)) \
		$$(filter %.o %.a,$$^) $(if $($(board).no_libgcc),,$(image_libgcc)) -o $$@

.PHONY: firmware firmware-$(image)
firmware firmware-$(image): $(BUILD)/firmware/$(board)/$(image).elf
$(patsubst %.c,$(BUILD)/tidy/%,$(filter %.c,$(image_sources))): \
	TIDY_FLAGS = $(filter -I% -D%,$(image_flags)) $($(board).tidy_flags)
endef

$(foreach board,$(BOARDS),$(eval $(board_rules)))
$(foreach image,$(IMAGES),$(foreach board,$($(image).boards),$(eval $(image_rules))))

$(addprefix $(BUILD)/tidy/,arch/generic/% runtime/port/baremetal/% examples/boards/%): TIDY_FLAGS = $(m4.tidy_flags)
