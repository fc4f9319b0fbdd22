# The minikernel with its system calls, and the workload of clients and servers.

servers.boards := m3 rv64
servers.flags := -DNAMES=32
servers.sources = $(filter-out %/workload.c,$(MINIKERNEL_CORTEX_M)) $(MICROKERNEL_PARTS)
servers.rv64.sources = $(filter-out %/workload.c,$(MINIKERNEL_RISCV)) $(MICROKERNEL_PARTS)

boards-suite: firmware-servers
