# The minikernel as a process. A board builds MINIKERNEL_SOURCES with a machine layer of its own.

MINIKERNEL_SOURCES := $(addprefix examples/minikernel/,scheduler.c mutex.c queue.c pool.c report.c workload.c)
MINIKERNEL_HOSTED := $(call objects,$(MINIKERNEL_SOURCES) examples/minikernel/machine_hosted.c)

# The same kernel with its system calls, and the workload of clients and servers.
MICROKERNEL_PARTS := $(addprefix examples/minikernel/,syscalls.c servers.c)

$(MINIKERNEL_HOSTED) $(call objects,$(MICROKERNEL_PARTS)): $(BUILD)/obj/%.o: %.c
	$(call compile,$(STRICT) -D_GNU_SOURCE)

$(BUILD)/minikernel: $(MINIKERNEL_HOSTED) $(BUILD)/libtbuf.a
	$(call link)

$(BUILD)/minikernel-servers: $(filter-out %/workload.o,$(MINIKERNEL_HOSTED)) \
		$(call objects,$(MICROKERNEL_PARTS)) $(BUILD)/libtbuf.a
	$(call link)

.PHONY: minikernel
minikernel tests docs-suite: $(BUILD)/minikernel-servers
minikernel tests benchmarks: $(BUILD)/minikernel
