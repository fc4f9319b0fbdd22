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
$(eval $(call optional,URING,liburing))
$(eval $(call optional,ELFUTILS,libdw libelf))
$(eval $(call optional,YAML,yaml-0.1))
$(eval $(call optional,NCURSES,ncursesw))

# Only `tbuf web` loads it, when it starts.
ifeq ($(filter all MICROHTTPD,$(WITHOUT))$(shell $(PKG_CONFIG) --exists libmicrohttpd 2>/dev/null || echo no),)
OPTIONAL_DEFINES += -DHAVE_MICROHTTPD
endif

# libiberty has no pkg-config file.
ifeq ($(filter all LIBIBERTY,$(WITHOUT))$(shell $(CC) -E -include libiberty/demangle.h -x c /dev/null \
	>/dev/null 2>&1 || echo no),)
OPTIONAL_DEFINES += -DHAVE_LIBIBERTY
LIBIBERTY := -liberty
endif

# `linux:` needs libbpf 1.0, and a compiler for its BPF program.
BPF_CC ?= clang
ifneq ($(shell $(PKG_CONFIG) --atleast-version=1.0 libbpf 2>/dev/null && \
	       $(BPF_CC) -print-targets 2>/dev/null | grep -w bpf),)
$(eval $(call optional,BPF,libbpf))
endif

pkg_config = $(if $(OPTIONAL_MODULES),$(shell $(PKG_CONFIG) $(1) $(OPTIONAL_MODULES)))
OPTIONAL_CFLAGS := $(OPTIONAL_DEFINES) $(patsubst -I%,-isystem %,$(call pkg_config,--cflags-only-I))
OPTIONAL_LIBS := $(call pkg_config,--libs) $(LIBIBERTY)

# Rewritten only when the set changes, so that the reader is rebuilt just then.
.PHONY: always
$(BUILD)/libraries: always
	@mkdir -p $(@D)
	@echo '$(OPTIONAL_CFLAGS)' | cmp -s - $@ || echo '$(OPTIONAL_CFLAGS)' >$@
