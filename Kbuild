# The Linux module and its example driver, for the kernel's own build. `make module` runs this.

tbuf-arch := $(if $(CONFIG_X86),x86,generic)
tbuf-sources := $(wildcard $(src)/runtime/*.c $(src)/runtime/port/linux/*.c)

# Optional parts of the runtime that nothing in a kernel would call.
tbuf-sources := $(filter-out $(src)/runtime/block_encode.c $(src)/runtime/functions.c,$(tbuf-sources))

# The first two are all that a driver needs.
subdir-ccflags-y := -I$(src)/include -I$(src)/runtime/port/linux/include
ccflags-y := -I$(src)/runtime/port/linux -I$(src)/arch/$(tbuf-arch)
ccflags-$(CONFIG_ARM64) += $(call cc-option,-mno-outline-atomics)

obj-m := tbuf.o examples/linux-driver/ $(TBUF_MORE_MODULES)
tbuf-y := $(patsubst $(src)/%.c,%.o,$(tbuf-sources))
