# The firmware of the profile suite.

PREEMPTED := $(filter-out %/workload.c,$(MINIKERNEL_CORTEX_M)) tests/firmware/preempted.c

$(call firmware,preempted,m3,$(PREEMPTED),-DTICKS=0)
$(call firmware,instrumented,m3,$(MINIKERNEL_CORTEX_M),-DTICKS=40 -DENTRIES=16384 -finstrument-functions)

.PHONY: profile-suite
profile-suite: $(BUILD)/tbuf $(BUILD)/tests/system/programs/calls firmware-preempted firmware-instrumented
