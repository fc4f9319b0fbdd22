# The reader's two libraries. Neither shows an internal name that could clash with one of its user's,
# and neither needs a GNU linker.

OBJCOPY ?= objcopy
NM ?= nm
VERSION_SCRIPT := $(shell find reader/ -name '*.map')

# succeeds COMMAND: not empty if it does. The command may write the file $$probe.
succeeds = $(shell probe=$$(mktemp) && { $(1); } >/dev/null 2>&1 && echo yes; rm -f "$$probe")
if_linker_takes = $(if $(call succeeds,$(CC) $(LDFLAGS) -shared $(1) -x c /dev/null -o "$$probe"),$(1))

# Without a version script, the objects' hidden visibility still keeps the internal names private.
SONAME_FLAG = -Wl,-soname,$(SONAME)
VERSIONS_FLAG := -Wl,--version-script,$(VERSION_SCRIPT)
AS_NEEDED_FLAG := -Wl,--as-needed
SHARED_FLAGS = -shared $(foreach flag,SONAME VERSIONS AS_NEEDED,$(call if_linker_takes,$($(flag)_FLAG)))

$(BUILD)/libtbuf-reader.so: $(call objects,$(LIBRARY_SOURCES)) $(VERSION_SCRIPT)
	$(call link,$(SHARED_FLAGS) $(OPTIONAL_LIBS))
	$(Q)ln -sf $(@F) $(@D)/$(SONAME)

# Visibility means nothing in an archive. Where the tools can, it holds one object whose internal
# names are local. Elsewhere the sources are compiled again, with a prefix on each such name.
ifneq ($(call succeeds,$(CC) -r -nostdlib -x c /dev/null -o "$$probe" && $(OBJCOPY) --localize-hidden "$$probe"),)
STATIC_OBJECTS := $(BUILD)/obj/reader.o
else
STATIC_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/prefixed/%.o)
endif

$(BUILD)/libtbuf-reader.a: $(STATIC_OBJECTS)
	$(archive)

$(BUILD)/obj/reader.o: $(call objects,$(LIBRARY_SOURCES))
	$(call say,LD)
	$(Q)$(CC) -r -nostdlib $(filter -m%,$(CFLAGS)) $(filter %.o,$^) -o $@
	$(Q)$(OBJCOPY) --localize-hidden $@

$(BUILD)/prefixes.h: $(call objects,$(LIBRARY_SOURCES))
	$(call say,NM)
	$(Q)$(NM) -gP $^ >$@.symbols
	$(Q)awk '$$2 ~ /^[BCDRST]$$/ && $$1 ~ /^[a-z][a-z0-9_]*$$/ && $$1 !~ /^tb_/ { \
		print "#pragma redefine_extname", $$1, "tb_reader_" $$1 "_" }' $@.symbols >$@

# The warnings were given the first time.
$(BUILD)/obj/prefixed/%.o: %.c $(BUILD)/prefixes.h
	$(call compile,-w -include $(BUILD)/prefixes.h $(READER_FLAGS) -fPIC -fvisibility=hidden)
