# What the tests of the command line run: the program, a plug-in, and a library that is none.

$(BUILD)/unit-tests: | $(BUILD)/ingot $(BUILD)/example-plugin.so $(BUILD)/libingot.so

$(BUILD)/example-plugin.so: $(call objects,examples/plugin/partition.c)
	@$(LINK) -shared $^ -o $@
