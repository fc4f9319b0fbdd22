# The BPF program behind `linux:`, which the reader carries as an array of bytes.

BPF_FLAGS = -target bpf -mcpu=v3 -ffreestanding -Iinclude \
	    -idirafter /usr/include/$(subst -pc-,-,$(subst -unknown-,-,$(MACHINE))) $(OPTIONAL_CFLAGS)

# -g is for the BTF, by which libbpf fits the program to the running kernel.
$(BUILD)/obj/bpf/probes.bpf.o: runtime/port/bpf/probes.bpf.c
	$(call say,BPF)
	$(Q)mkdir -p $(@D)
	$(Q)$(BPF_CC) -std=gnu11 -O2 -g -fdebug-compilation-dir=. $(DEPEND) -Wall -Wextra -Wconversion \
		-Wno-unused-parameter $(if $(WERROR),-Werror) $(BPF_FLAGS) -c $< -o $@

$(BUILD)/probes.bpf.inc: $(BUILD)/obj/bpf/probes.bpf.o
	$(Q)od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

ifdef HAVE_BPF
$(BUILD)/obj/reader/source/linux/program.o $(BUILD)/tidy/reader/source/linux/program: \
	$(BUILD)/probes.bpf.inc
endif

$(BUILD)/tidy/runtime/port/bpf/%: TIDY_FLAGS = -std=gnu11 $(BPF_FLAGS)
