# The firmware of the boards suite.

$(call firmware,count,m0,tests/firmware/count.c,-DENTRIES=128)
$(call firmware,count,$(filter-out m0,$(BOARDS)),tests/firmware/count.c)
