# The web page, which the program carries as two arrays of bytes.
#
# Its modules are joined into one, without their imports, so that a saved report is a single file and
# no Node.js is needed. So a name at a module's top level must be unique among them all, an import
# takes one line, and as it loads a module may use only the variables of those before it.

PAGE := reader/web/page
PAGE_MODULES := $(addprefix $(PAGE)/,trace.js dom.js address.js units.js theme.js) \
		$(sort $(wildcard $(PAGE)/data/*.js $(PAGE)/views/*.js)) \
		$(addprefix $(PAGE)/timeline/,shelves.js layout.js pixels.js sweep.js paint.js \
			overlay.js camera.js details.js timeline.js gestures.js) $(PAGE)/main.js

as_bytes = od -An -v -td1 | sed 's/[0-9][0-9]*/&,/g'

$(BUILD)/page_script.inc: $(PAGE_MODULES) mk/page.mk
	$(call say,PAGE)
	$(Q)mkdir -p $(@D)
	$(Q)sed '/^import /d' $(PAGE_MODULES) | $(as_bytes) >$@

$(BUILD)/page_style.inc: $(PAGE)/page.css
	$(call say,PAGE)
	$(Q)mkdir -p $(@D)
	$(Q)<$< $(as_bytes) >$@

$(BUILD)/obj/reader/web/document.o $(BUILD)/tidy/reader/web/document: \
	$(BUILD)/page_script.inc $(BUILD)/page_style.inc

# What the page's tests and linters run on. Every build folder uses the same.
.PHONY: node-tools
node-tools: build/node/installed

build/node/installed: tests/web/package.json tests/web/package-lock.json
	$(call say,NPM)
	$(Q)mkdir -p $(@D)
	$(Q)cp $^ $(@D)
	$(Q)npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error >/dev/null
	$(Q)touch $@
