# `make dist-runtime`: for each architecture a folder, $(BUILD)/dist/tbuf-ARCH, that drops into any
# firmware build. It holds tbuf.c, the public headers and a CMakeLists.txt.

DIST_ARCHES := $(notdir $(wildcard arch/*))
DIST_SOURCES := $(CORE_SOURCES) $(wildcard runtime/port/baremetal/*.c runtime/port/freertos/*.c)
DIST_HEADERS := $(filter-out $(addprefix include/tbuf/,reader% profile% hosted%),\
		  $(wildcard include/tbuf/*.h))

$(BUILD)/dist/tbuf-%/tbuf.c: $(DIST_SOURCES) $(DIST_HEADERS) scripts/amalgamate \
			     $(wildcard include/shared/* runtime/*.h runtime/port/baremetal/* runtime/port/freertos/* arch/*/*)
	$(call say,DIST)
	$(Q)rm -rf $(@D)
	$(Q)mkdir -p $(@D)/tbuf
	$(Q)cp $(DIST_HEADERS) $(@D)/tbuf
	$(Q)cp LICENSE runtime/port/baremetal/CMakeLists.txt $(@D)
	$(Q)scripts/amalgamate 'arch/$* runtime/port/baremetal include' $(DIST_SOURCES) $(wildcard arch/$*/*.c) >$@

.PHONY: dist-runtime
dist-runtime: $(DIST_ARCHES:%=$(BUILD)/dist/tbuf-%/tbuf.c)
