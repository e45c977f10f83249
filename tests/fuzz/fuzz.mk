# libFuzzer targets, under ASan and UBSan. `make fuzz FUZZ_SECONDS=600 FUZZERS=onnx` runs one for
# longer. What a fuzzer learns stays in $(FUZZ)/corpus, and an input that fails goes to
# $(FUZZ)/failures; give that file to the fuzzer to see the failure again.

.PHONY: fuzz fuzzers fuzz-seeds

FUZZ = $(BUILD)/fuzz
FUZZ_SECONDS ?= 5
FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_HELPERS = $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c))

# The suites that are quick, and whose models or arrays make good seeds.
SEED_SUITES = $(patsubst tests/unit/%.c,%,$(wildcard tests/unit/runtime/ops/test_*.c \
                tests/unit/formats/onnx/test_*.c tests/unit/formats/npy/test_*.c \
                tests/unit/formats/flat/test_writer.c tests/unit/runtime/test_control.c \
                tests/unit/runtime/test_outputs.c tests/unit/runtime/test_state.c \
                tests/unit/formats/flat/test_normalizer.c tests/unit/formats/coreml/test_*.c \
                tests/unit/formats/coreml/*/test_*.c tests/unit/formats/tflite/test_*.c \
                $(patsubst %,tests/unit/tools/cli/data/test_%.c,csv csv_columns json wav) \
                tests/unit/tools/cli/test_saved_vectors.c \
                $(patsubst %,tests/unit/formats/hub/test_%.c,hub modules recipe table tokenizer \
                  settings folder_kind) \
                $(patsubst %,tests/unit/runtime/text/test_%.c,added_tokens byte_pairs unigram \
                  wordpiece words)))

fuzz:
	@$(AGAIN) fuzz-seeds
	@$(AGAIN) BUILD=$(FUZZ) CC=clang SANITIZE=address,undefined BLAS=0 \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' fuzzers
	@for name in $(FUZZERS); do tests/fuzz/run-fuzzer $(FUZZ) $$name $(FUZZ_SECONDS) || exit; done

fuzz-seeds: $(BUILD)/ingot $(BUILD)/unit-tests
	@tests/fuzz/gather-seeds $(BUILD) $(FUZZ)/seeds $(SEED_SUITES)

fuzzers: $(FUZZERS:%=$(BUILD)/fuzz-%)

$(BUILD)/fuzz-%: $(call objects,tests/fuzz/fuzz_%.c $(FUZZ_HELPERS)) $(LIBRARY_OBJECTS)
	@$(LINK) -fsanitize=fuzzer $^ $(CLI_LIBRARIES) -o $@

$(BUILD)/fuzz-input: $(call objects,$(filter-out %/readers.c,$(wildcard tools/cli/data/*.c)) \
                       $(addprefix tools/cli/,copy_word.c decoder.c ports.c print.c saved_vectors.c \
                         tensors.c))
