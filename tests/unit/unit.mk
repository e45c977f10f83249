# One program holds all the unit tests.

.PHONY: unit-tests

UNIT_OBJECTS = $(call objects,$(shell find tests/unit -name '*.c' | sort))

$(UNIT_OBJECTS): FILE_FLAGS = -DBUILD_FOLDER='"$(BUILD)"' $(shell pkg-config --cflags check)

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(CORE_OBJECTS)
	@$(LINK) $^ $(UNIT_LINK_FLAGS) $(LIBRARIES) $(shell pkg-config --libs check) -ldl -o $@

unit-tests: all $(BUILD)/unit-tests
	$(BUILD)/unit-tests
