# The minikernel with the workloads of tests/firmware/stuck.c.

STUCK_SOURCES = $(filter-out %/workload.c,$(MINIKERNEL_CORTEX_M)) tests/firmware/stuck.c

deadlocked.boards := m4
deadlocked.sources = $(STUCK_SOURCES)
deadlocked.flags := -Iexamples/minikernel -DTICKS=0 -DSTARVE=0
deadlocked.runtime_flags := -DTB_HISTORY_BYTES=8192

starved.boards := m0 m4
starved.sources = $(STUCK_SOURCES)
starved.flags := -Iexamples/minikernel -DTICKS=0 -DSTARVE=1 -DENTRIES=64 -DSTACK_BYTES=768

boards-suite: firmware-deadlocked firmware-starved firmware-endless
