# Firmware for the emulated boards of examples/boards. One line in a file of mk/firmware/ adds an
# image, $(BUILD)/firmware/BOARD/NAME.elf, for each board named:
#
#   $(call firmware,NAME,BOARDS,SOURCES[,FLAGS[,RUNTIME_FLAGS]])
#
# FLAGS are for the image's own sources and its link. RUNTIME_FLAGS are for the runtime and the
# board too, of which the image then gets a copy of its own: -Ifolder for a tbuf_config.h there, say.
# `make firmware` builds all images, and `make firmware-NAME` one for all its boards.

# board NAME, tool prefix, folder of arch/, folders of examples/boards, clang's target, CPU flags,
#       flags for gcc alone
define board
BOARDS += $(1)
$(1)_TOOLS := $(2)
$(1)_FLAGS := -ffreestanding -Iinclude -Iarch/$(3) -Iruntime/port/baremetal -Iexamples/boards \
	      $(addprefix -Iexamples/boards/,$(4)) $(6)
$(1)_GCC := $(2)gcc $(7)
$(1)_TIDY = --target=$(5) $$($(1)_FLAGS)
$(1)_RUNTIME := $(CORE_SOURCES) $(wildcard runtime/port/baremetal/*.c arch/$(3)/*.c)
$(1)_SOURCES := examples/boards/board.c $(wildcard $(patsubst %,examples/boards/%/*.[cS],$(4)))
$(1)_SCRIPTS := examples/boards/$(lastword $(4))/memory.ld examples/boards/sections.ld
$(BUILD)/tidy/arch/$(3)/% $(foreach f,$(4),$(BUILD)/tidy/examples/boards/$(f)/%): TIDY_FLAGS = $$($(1)_TIDY)
endef

$(eval $(call board,m0,arm-none-eabi-,cortex-m,cortex-m microbit,arm-none-eabi,-mcpu=cortex-m0 -mthumb))
$(eval $(call board,m3,arm-none-eabi-,cortex-m,cortex-m mps2,arm-none-eabi,-mcpu=cortex-m3 -mthumb))
$(eval $(call board,m4,arm-none-eabi-,cortex-m,cortex-m mps2,arm-none-eabi,-mcpu=cortex-m4 -mthumb))
$(eval $(call board,rv32,riscv64-unknown-elf-,riscv,riscv,riscv32,-march=rv32imac -mabi=ilp32,-misa-spec=2.2))
$(eval $(call board,rv64,riscv64-unknown-elf-,riscv,riscv,riscv64,-march=rv64imac -mabi=lp64 \
	-mcmodel=medany,-misa-spec=2.2))
$(eval $(call board,arm64,aarch64-linux-gnu-,arm64,arm64,aarch64,-fno-pie -mgeneral-regs-only \
	-mstrict-align -mno-outline-atomics))
$(eval $(call board,x86-32,x86_64-linux-gnu-,x86,x86,i686,-m32 -fno-pie -mgeneral-regs-only))
$(eval $(call board,x86-64,x86_64-linux-gnu-,x86,x86,x86_64,-fno-pie -mgeneral-regs-only -mno-red-zone))

# The host's compiler has no 32-bit library unless multilib is installed.
x86-32_NO_LIBGCC := 1

FIRMWARE_CFLAGS ?= -Os -g
FIRMWARE_COMMON = -std=c11 $(FIRMWARE_CFLAGS) -ffunction-sections -fdata-sections \
		  -fno-asynchronous-unwind-tables -fno-stack-protector

FIRMWARE_MAKEFILES := mk/firmware.mk $(wildcard mk/firmware/*.mk)

firmware_folder = $(BUILD)/obj/firmware/$(1)/$(2)
firmware_objects = $(patsubst %,$(call firmware_folder,$(1),$(2))/%.o,$(3))

# firmware_compile BOARD, set of objects, flags
define firmware_compile
$(call firmware_folder,$(1),$(2))/%.o: % $(FIRMWARE_MAKEFILES)
	$$(call say,CC)
	$(Q)mkdir -p $$(@D)
	$(Q)$($(1)_GCC) -MMD -MP $(FIRMWARE_COMMON) $(3) $($(1)_FLAGS) -c $$< -o $$@
endef

# firmware_runtime BOARD, set of objects, RUNTIME_FLAGS
define firmware_runtime
$(call firmware_compile,$(1),$(2),$(STRICT) $(3))

$(call firmware_folder,$(1),$(2))/libtbuf.a: $(call firmware_objects,$(1),$(2),$($(1)_RUNTIME))
	$$(call say,AR)
	$(Q)rm -f $$@
	$(Q)$($(1)_TOOLS)gcc-ar rcs $$@ $$^
endef

# firmware_image NAME, BOARD, SOURCES, FLAGS, RUNTIME_FLAGS, the runtime's set of objects
define firmware_image
$(if $(5),$(call firmware_runtime,$(2),$(6),$(5)))
$(call firmware_compile,$(2),$(1),-Wall $(if $(WERROR),-Werror) $(5) $(4))

$(BUILD)/firmware/$(2)/$(1).elf: $(call firmware_objects,$(2),$(1),$(3)) \
		$(call firmware_objects,$(2),$(6),$($(2)_SOURCES)) \
		$(call firmware_objects,$(2),runtime,examples/boards/memory.c) \
		$(call firmware_folder,$(2),$(6))/libtbuf.a $($(2)_SCRIPTS)
	$$(call say,LD)
	$(Q)mkdir -p $$(@D)
	$(Q)$($(2)_GCC) $(FIRMWARE_COMMON) $(5) $(4) $($(2)_FLAGS) -nostdlib -static \
		-Wl,--gc-sections -Wl,--build-id=none $(addprefix -T ,$($(2)_SCRIPTS)) \
		$$(filter %.o %.a,$$^) $(if $($(2)_NO_LIBGCC),,-lgcc) -o $$@

.PHONY: firmware-$(1)
firmware firmware-$(1): $(BUILD)/firmware/$(2)/$(1).elf
$(patsubst %.c,$(BUILD)/tidy/%,$(filter %.c,$(3))): TIDY_FLAGS = $(filter -I% -D%,$(5) $(4)) $($(2)_TIDY)
endef

firmware = $(foreach b,$(2),$(eval $(call firmware_image,$(1),$(b),$(3),$(4),$(strip $(5)),$(if $(strip $(5)),$(1)-)runtime)))

$(foreach b,$(BOARDS),$(eval $(call firmware_runtime,$(b),runtime)))

$(addprefix $(BUILD)/tidy/,arch/generic/% runtime/port/baremetal/% examples/boards/%): TIDY_FLAGS = $(m4_TIDY)

.PHONY: firmware
include $(wildcard mk/firmware/*.mk)
