# The frozen programs of each release, which tests/unit/released runs. See docs/compatibility.md.

.PHONY: replay-neon package-released

V1 = tests/released/v1
V1_BUILD = $(BUILD)/released/v1
V1_PROGRAMS = $(addprefix $(V1_BUILD)/,replay interface firmware plugin.so)
V1_FIRMWARE = $(V1)/firmware.c $(V1)/emitted/keywords.c

$(BUILD)/objects/$(V1)/%.o: FILE_FLAGS = -std=c99 -Itools/convert

$(V1_BUILD)/replay: $(call objects,$(wildcard $(V1)/replay/*.c) $(V1)/plugin.c $(RUNTIME_SOURCES))
$(V1_BUILD)/interface: $(call objects,$(wildcard $(V1)/interface/*.c) $(V1)/plugin.c) \
                       $(BUILD)/libingot_convert.a $(BUILD)/libingot.a
$(V1_BUILD)/firmware: $(call objects,$(V1_FIRMWARE)) $(BUILD)/libingot.a
$(V1_BUILD)/plugin.so: $(call objects,$(V1)/plugin.c)

$(V1_BUILD)/replay $(V1_BUILD)/firmware: V1_LINK_FLAGS = $(LIBRARIES)
$(V1_BUILD)/interface: V1_LINK_FLAGS = $(TOOL_LIBRARIES)
$(V1_BUILD)/plugin.so: V1_LINK_FLAGS = -shared

$(V1_PROGRAMS):
	@mkdir -p $(@D)
	@$(LINK) $^ $(V1_LINK_FLAGS) -o $@

NEXT_PINS = $(call objects,tests/released/v1.1/interface/pins.c)
$(NEXT_PINS): FILE_FLAGS = -Itools/convert

$(BUILD)/unit-tests: | $(V1_PROGRAMS) $(NEXT_PINS)

# Another architecture is held to the same expected outputs.
neon-suites: replay-neon
replay-neon: $(V1_BUILD)/replay
	@for model in $(V1)/models/*.ingot; do \
	    qemu-aarch64 -cpu cortex-a76 $< $$model $${model%%.*}.txt || exit; done
	@echo "Passed on neon: the released models"

# The emitted configuration must still select all that its model needs.
package-tests: package-released
package-released:
	@gcc -Og -I$(BUNDLE) -I$(V1)/emitted -DINGOT_CONFIG_FILE='"keywords_config.h"' \
	    $(BUNDLE)/ingot.c $(V1_FIRMWARE) -lm -o $(TRIAL)/released
	@$(TRIAL)/released

# A frozen file cannot follow a formatter's or a linter's changes of mind.
C_FILES := $(filter-out $(V1)/%,$(C_FILES))
