# The Linux module: $(BUILD)/tbuf.ko.
#
#   KDIR=DIR         the kernel's build tree or headers; by default the running kernel's
#   MODULE_DIR=DIR   where the kernel's build works, and leaves the example driver
#
# The kernel's build writes beside its sources, so it is given a tree of links to them.

KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_DIR ?= $(BUILD)/module
MODULE_INPUTS := Kbuild include arch runtime examples/linux-driver tests/linux/module

.PHONY: module
module:
	@test -f '$(KDIR)/Makefile' || { echo 'No kernel headers in $(KDIR).' \
		'Install linux-headers-$(shell uname -r), or set KDIR.' >&2; exit 1; }
	$(Q)mkdir -p $(MODULE_DIR)
	$(Q)find $(MODULE_DIR) -xtype l -delete
	$(Q)for input in $(MODULE_INPUTS); do \
		folder=$(MODULE_DIR)/$$(dirname $$input); \
		mkdir -p $$folder && cp -rsf $(CURDIR)/$$input $$folder || exit; \
	done
	$(Q)$(MAKE) -C '$(KDIR)' M=$(abspath $(MODULE_DIR)) modules
	$(Q)cp $(MODULE_DIR)/tbuf.ko $(BUILD)/tbuf.ko
