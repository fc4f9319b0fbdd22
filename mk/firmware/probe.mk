# The firmware that the live suite reads through OpenOCD.

probed.boards := m3
probed.sources := tests/firmware/probed.c
probed.runtime_flags := -DTB_HISTORY_BYTES=8192

rtt.boards := m3
rtt.sources := tests/firmware/probed.c
rtt.flags := -DRTT

rtt-console.boards := m3
rtt-console.sources := tests/firmware/probed.c
rtt-console.runtime_flags := -flto -DTB_HISTORY_BYTES=8192
rtt-console.flags := -DRTT -DCONSOLE
