# The firmware of the dumps suite.

crash.boards := m3 rv64
crash.sources := tests/firmware/crash.c
