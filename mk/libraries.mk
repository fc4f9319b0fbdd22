# The reader's optional libraries. Each one found defines HAVE_<NAME>, for make and for C.

PKG_CONFIG ?= pkg-config

# optional NAME, pkg-config modules
define optional
ifeq ($$(filter all $(1),$$(WITHOUT))$$(shell $$(PKG_CONFIG) --exists $(2) 2>/dev/null || echo no),)
HAVE_$(1) := 1
OPTIONAL_MODULES += $(2)
OPTIONAL_DEFINES += -DHAVE_$(1)
endif
endef

$(eval $(call optional,ZLIB,zlib))
$(eval $(call optional,ZSTD,libzstd))

pkg_config = $(if $(OPTIONAL_MODULES),$(shell $(PKG_CONFIG) $(1) $(OPTIONAL_MODULES)))
OPTIONAL_CFLAGS := $(OPTIONAL_DEFINES) $(patsubst -I%,-isystem %,$(call pkg_config,--cflags-only-I))
OPTIONAL_LIBS := $(call pkg_config,--libs)

# Rewritten only when the set changes, so that the reader is rebuilt just then.
.PHONY: always
$(BUILD)/libraries: always
	@mkdir -p $(@D)
	@echo '$(OPTIONAL_CFLAGS)' | cmp -s - $@ || echo '$(OPTIONAL_CFLAGS)' >$@
