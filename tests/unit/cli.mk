# The parts of the program that are tested by themselves. The rest is tested by running it.

$(BUILD)/unit-tests: $(call objects,$(addprefix tools/cli/,output/decimal.c text/decoder.c \
                       $(addprefix embed/,lines.c ranking.c saved_vectors.c similarity.c)))
