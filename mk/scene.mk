# The program that writes traces with exact times, and so has the tests' port and not the hosted one.

$(BUILD)/tests/system/programs/scene: $(BUILD)/obj/tests/system/programs/scene.o $(BUILD)/libtbuf-fake.a
	$(call link)

benchmarks: $(BUILD)/tests/system/programs/scene
