# compile_commands.json, for clangd and other tools: each source with the flags of its first build.

.PHONY: compile_commands.json
compile_commands.json:
	$(call say,JSON)
	$(Q)mkdir -p $(BUILD)
	$(Q)$(MAKE) --dry-run --always-make -j1 all tests benchmarks faults docs-suite guest-programs \
		firmware fuzzers >$(BUILD)/commands
	$(Q)awk -f scripts/lib/compile_commands.awk $(BUILD)/commands >$@
