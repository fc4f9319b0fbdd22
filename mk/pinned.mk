# The single-step test on the bare-metal port, with a CPU-local swap and counters compiled in.

PINNED_SOURCES := $(addprefix runtime/,buffer.c control.c counters.c events.c inspect.c mute.c ring.c text.c \
		    port/baremetal/start.c)

$(BUILD)/obj/pinned/%.o: runtime/%.c
	$(call compile,$(STRICT) -Iarch/$(HOST_ARCH) -Iruntime/port/baremetal -Itests/support/pinned)

$(BUILD)/tests/unit/pinned_write_test: $(BUILD)/obj/tests/unit/pinned_write_test.o \
		$(PINNED_SOURCES:runtime/%.c=$(BUILD)/obj/pinned/%.o) \
		$(call objects,$(wildcard tests/support/port/*.c)) $(BUILD)/libtest.a
	$(call link,-lcmocka $(OPTIONAL_LIBS))
