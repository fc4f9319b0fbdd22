# `make dist-runtime`: for each architecture a folder, $(BUILD)/dist/tbuf-ARCH, that drops into any
# firmware build. It holds tbuf.c, a tbuf_RTOS.c for each RTOS, the public headers and a CMakeLists.txt.
#
# An RTOS port is a folder runtime/port/RTOS with a file rtos.mk, which sets RTOS.sources and has
# the rules for the port's own tests. Each tbuf_RTOS.c begins with what they share, runtime/port/rtos.

RTOS_MAKEFILES := $(wildcard runtime/port/*/rtos.mk)
RTOS_PORTS := $(RTOS_MAKEFILES:runtime/port/%/rtos.mk=%)
include $(wildcard runtime/port/rtos/shared.mk) $(RTOS_MAKEFILES)

DIST_ARCHES := $(notdir $(wildcard arch/*))
DIST_SOURCES := $(CORE_SOURCES) $(wildcard runtime/port/baremetal/*.c)
DIST_HEADERS := $(filter-out $(addprefix include/tbuf/,reader% profile% hosted%),\
		  $(wildcard include/tbuf/*.h))
AMALGAMATOR := scripts/amalgamate scripts/lib/amalgamate.awk scripts/lib/hide_names.awk
AMALGAMATE = scripts/amalgamate $(1) 'arch/$* runtime/port/baremetal include'

$(BUILD)/dist/tbuf-%/tbuf.c: $(DIST_SOURCES) $(DIST_HEADERS) $(AMALGAMATOR) \
			     $(wildcard include/shared/* runtime/*.h runtime/stream/*.h runtime/port/baremetal/* arch/*/*) \
			     $(wildcard runtime/port/rtos/* $(RTOS_PORTS:%=runtime/port/%/*))
	$(call say,DIST)
	$(Q)rm -rf $(@D)
	$(Q)mkdir -p $(@D)/tbuf
	$(Q)cp $(DIST_HEADERS) $(@D)/tbuf
	$(Q)cp LICENSE runtime/port/baremetal/CMakeLists.txt $(@D)
	$(Q)$(foreach rtos,$(RTOS_PORTS),$(AMALGAMATE) $(RTOS_SHARED) $($(rtos).sources) >$(@D)/tbuf_$(rtos).c &&) \
		$(call AMALGAMATE,--hide) $(DIST_SOURCES) $(wildcard arch/$*/*.c) >$@

.PHONY: dist-runtime
dist-runtime: $(DIST_ARCHES:%=$(BUILD)/dist/tbuf-%/tbuf.c)
