# The test programs that the compiler instruments.

$(call objects,tests/system/programs/calls.c tests/bench/profile.c): TEST_FLAGS += -finstrument-functions
