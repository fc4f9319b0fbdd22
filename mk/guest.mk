# The programs that the linux suite runs inside its guest.

$(BUILD)/tests/linux/programs/%: $(BUILD)/obj/tests/linux/programs/%.o
	$(call link,$(if $(filter %_test,$@),-lcmocka))

.PHONY: guest-programs
guest-programs: $(BUILD)/tbuf $(patsubst %.c,$(BUILD)/%,$(wildcard tests/linux/programs/*.c))
