# `make install`, `make uninstall` and `make dist`.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
CMAKEDIR = $(LIBDIR)/cmake/tbuf

# The manual page comes from the program's own help. When cross-compiling, name a tbuf that runs here.
HELP_FROM ?= $(BUILD)/tbuf

$(BUILD)/tbuf.1: share/tbuf.1.in scripts/manual $(HELP_FROM)
	$(call say,MAN)
	$(Q)scripts/manual $(HELP_FROM) <$< >$@

# fill_in TEMPLATE, FILE. Not a rule, since PREFIX may change from one run to the next.
fill_in = sed -e 's|@PREFIX@|$(PREFIX)|;s|@LIBDIR@|$(LIBDIR)|;s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	      -e 's|@SONAME@|$(SONAME)|' \
	      -e 's|@DATADIR@|$(DATADIR)|;s|@VERSION@|$(VERSION)|;s|@LIBS@|$(OPTIONAL_LIBS)|' \
	      $(1) >"$(DESTDIR)$(2)" && chmod 644 "$(DESTDIR)$(2)"

# put MODE, FOLDER, FILES
put = install -d "$(DESTDIR)$(2)" && install -m $(1) $(3) "$(DESTDIR)$(2)"

# put_tree FOLDER, FROM, TREES
put_tree = (cd $(2) && find $(3) -type f) | while read -r file; do \
		$(call put,644,$(1)/$${file%/*},"$(2)/$$file") || exit; \
	   done

.PHONY: install uninstall dist
install: all dist-runtime $(BUILD)/tbuf.1
	$(Q)$(call put,755,$(BINDIR),$(BUILD)/tbuf)
	$(Q)$(call put,644,$(LIBDIR),$(BUILD)/libtbuf.a $(BUILD)/libtbuf-reader.a)
	$(Q)install -m 755 $(BUILD)/libtbuf-reader.so "$(DESTDIR)$(LIBDIR)/libtbuf-reader.so.$(VERSION)"
	$(Q)ln -sf libtbuf-reader.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	$(Q)ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libtbuf-reader.so"
	$(Q)$(call put,644,$(INCLUDEDIR)/tbuf,include/tbuf/*.h)
	$(Q)install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(DATADIR)/bash-completion/completions"
	$(Q)$(call fill_in,share/tbuf.pc.in,$(LIBDIR)/pkgconfig/tbuf.pc)
	$(Q)$(call fill_in,share/tbuf-reader.pc.in,$(LIBDIR)/pkgconfig/tbuf-reader.pc)
	$(Q)install -d "$(DESTDIR)$(CMAKEDIR)"
	$(Q)$(call fill_in,share/tbuf-config.cmake.in,$(CMAKEDIR)/tbuf-config.cmake)
	$(Q)$(call fill_in,share/tbuf-config-version.cmake.in,$(CMAKEDIR)/tbuf-config-version.cmake)
	$(Q)install -m 644 share/tbuf.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/tbuf"
	$(Q)$(call put,644,$(MANDIR)/man1,$(BUILD)/tbuf.1)
	$(Q)$(call put,644,$(MANDIR)/man3,share/tbuf.3 share/tbuf-reader.3)
	$(Q)$(call put,644,$(DATADIR)/doc/tbuf,LICENSE $(wildcard README.md CHANGELOG.md CONTRIBUTING.md))
	$(Q)$(call put_tree,$(DATADIR)/doc/tbuf,.,docs)
	$(Q)$(call put,644,$(DATADIR)/tbuf,scripts/tbuf.gdb)
	$(Q)$(call put_tree,$(DATADIR)/tbuf/src,.,arch runtime include)
	$(Q)$(call put_tree,$(DATADIR)/tbuf/firmware,$(BUILD)/dist,$(DIST_ARCHES:%=tbuf-%))
	@echo "Installed under $(DESTDIR)$(PREFIX). A program that uses the shared library may need ldconfig."

uninstall:
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/tbuf" "$(DESTDIR)$(DATADIR)/bash-completion/completions/tbuf" \
		$(foreach file,libtbuf.a $(addprefix libtbuf-reader.,a so so.$(VERSION)) $(SONAME) \
			  pkgconfig/tbuf.pc pkgconfig/tbuf-reader.pc,"$(DESTDIR)$(LIBDIR)/$(file)") \
		$(foreach page,man1/tbuf.1 man3/tbuf.3 man3/tbuf-reader.3,"$(DESTDIR)$(MANDIR)/$(page)")
	$(Q)rm -rf "$(DESTDIR)$(INCLUDEDIR)/tbuf" "$(DESTDIR)$(DATADIR)/tbuf" "$(DESTDIR)$(DATADIR)/doc/tbuf" \
		"$(DESTDIR)$(CMAKEDIR)"

# What git tracks, as it is now; in an unpacked archive, all but what was built.
DIST_FILES = $(if $(wildcard .git),git ls-files,find . -path ./build -prune -o ! -type d -print | cut -c3-)

dist:
	$(Q)mkdir -p $(BUILD)
	$(Q)$(DIST_FILES) | LC_ALL=C sort >$(BUILD)/dist-files
	$(Q)test -s $(BUILD)/dist-files
	$(Q)tar --owner=0 --group=0 --numeric-owner --transform 's|^|tbuf-$(VERSION)/|S' \
		-czf $(BUILD)/tbuf-$(VERSION).tar.gz -T $(BUILD)/dist-files
	@echo $(BUILD)/tbuf-$(VERSION).tar.gz
