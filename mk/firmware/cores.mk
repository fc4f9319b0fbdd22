# Two cores with no atomic instruction, and RISC-V's supervisor mode.

# two_cores_image NAME, SCENE
define two_cores_image
$(1).boards := rv32-no-a
$(1).sources := tests/firmware/two_cores.c
$(1).flags = -DSCENE=$(2) $$(history.runtime_flags)
$(1).runtime_of := history
boards-suite: firmware-$(1)
endef

$(eval $(call two_cores_image,shared-tables,TABLES))
$(eval $(call two_cores_image,lock-held,LOCK_HELD))
$(eval $(call two_cores_image,exclusion,EXCLUSION))
$(eval $(call two_cores_image,shared-stream,STREAM))

supervisor.boards := rv32 rv64
supervisor.sources := tests/firmware/supervisor/supervisor.c
supervisor.runtime_flags := -Itests/firmware/supervisor
supervisor.joined := 1

boards-suite: firmware-supervisor
