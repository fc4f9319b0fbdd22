# The firmware of the profile suite.

PREEMPTED := $(filter-out %/workload.c,$(MINIKERNEL_CORTEX_M)) tests/firmware/preempted.c

preempted.boards := m3
preempted.sources := $(PREEMPTED)
preempted.flags := -DTICKS=0

instrumented.boards := m3
instrumented.sources := $(MINIKERNEL_CORTEX_M)
instrumented.flags := -DTICKS=40 -DENTRIES=16384 -finstrument-functions

.PHONY: profile-suite
profile-suite: $(BUILD)/tbuf $(BUILD)/tests/system/programs/calls firmware-preempted firmware-instrumented
