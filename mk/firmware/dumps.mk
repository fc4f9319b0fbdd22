# The firmware of the dumps suite.

$(call firmware,crash,m3 rv64,tests/firmware/crash.c)
