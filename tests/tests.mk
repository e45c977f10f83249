# Tests, linters and benchmarks. The top-level Makefile includes this.

.PHONY: test test-deps test-sanitized test-threads test-warnings test-models test-all-models \
        conformance bench lint format docs python

AGAIN = $(MAKE) --no-print-directory $(PARALLEL)

test: | $(filter deps,$(MAKECMDGOALS))
	@pkg-config --exists check || { echo "The tests need Check: run make deps." >&2; exit 1; }
	@$(AGAIN) unit-tests

# The sanitized builds do without OpenBLAS, so that the tests run both with it and without.
test-sanitized:
	@$(AGAIN) BUILD=$(BUILD)/asan SANITIZE=address,undefined BLAS=0 CFLAGS='-O1 -g1' unit-tests

# The suites in which threads do work.
THREADED_SUITES = runtime/test_% runtime/text/test_embed tools/convert/test_output_file \
                  tools/convert/test_cache $(patsubst tests/unit/%.c,%,$(shell grep -rlE \
                    'threads' tests/unit/runtime/ops --include 'test_*.c'))

test-threads:
	@$(AGAIN) BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g1' SUITES='$(THREADED_SUITES)' unit-tests

# Clang's warnings all come before it generates code.
test-warnings:
	@printf '%s\n' $(filter-out $(FIRMWARE_FILES),$(filter %.c,$(C_FILES))) | xargs -P "$$(nproc)" -n 40 \
	    clang $(LANGUAGE) $(WARNINGS) $(SWITCHES) -Werror -fsyntax-only $(LINT_FLAGS)
	@$(AGAIN) WERROR=1 THREADS=0 CFLAGS=-O0 BUILD=$(BUILD)/no-threads $(BUILD)/no-threads/libingot.so

LINT_FLAGS = -Itools/convert -DBUILD_FOLDER=\"build\"
TEST_PACKAGES += clang clang-format clang-tidy libclang-rt-dev

test-deps:
	@tools/package/install-packages $(PACKAGES) $(TEST_PACKAGES)

# Python lives in a cache outside the tree.
INGOT_CACHE ?= $(HOME)/.cache/ingot
PYTHON = INGOT_CACHE="$(INGOT_CACHE)" INGOT_BUILD="$(BUILD)" PYTHONDONTWRITEBYTECODE=1 \
         "$(INGOT_CACHE)/python/bin/python"

python:
	@tests/models/install-python "$(INGOT_CACHE)/python"

test-models: SELECTION = -m "not large"
test-models test-all-models: python
	@$(AGAIN) all
	@$(PYTHON) -m pytest -q -rs -p no:cacheprovider tests/models $(SELECTION) $(ARGS)

conformance: python
	@$(AGAIN) all
	@$(PYTHON) -m tests.models.conformance $(ARGS)

BENCH_PROGRAMS = $(patsubst tools/%.c,$(BUILD)/%,$(wildcard tools/bench/*.c))

$(BUILD)/bench/%: $(BUILD)/objects/tools/bench/%.o $(BUILD)/libingot.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

# ARGS chooses among the benchmarks; ARGS=--help lists them. Only their report is on standard output.
bench: python
	@$(PYTHON) -m pip install -q --root-user-action=ignore --no-deps -r tools/bench/requirements.txt >&2
	@$(AGAIN) all $(BENCH_PROGRAMS) >&2
	@$(AGAIN) BUILD=$(BUILD)/no-simd CPPFLAGS=-DINGOT_NO_SIMD $(BUILD)/no-simd/libingot.so >&2
	@$(PYTHON) -m tools.bench $(ARGS)

C_FILES = $(shell find runtime kernels formats tools tests examples -name '*.[ch]' | sort)

GENERATED_PAGES = operators coreml tflite

docs: python
	@for page in $(GENERATED_PAGES); do text=$$($(PYTHON) tools/package/operator_table.py $$page) && \
	    printf '%s\n' "$$text" >docs/$$page.md || exit; done

format: python
	clang-format -i $(C_FILES)
	@$(PYTHON) -m ruff format --no-cache .

# How far the static analyzer follows a function. Its own default, 225000, takes four times as long.
TIDY_NODES ?= 50000

# $(call tidy,FILES,FLAGS)
tidy = printf '%s\n' $1 | xargs -r -P "$$(nproc)" -n 1 sh -c \
    '[ -z "$$1" ] || clang-tidy --quiet "$$1" -- $(LANGUAGE) $2 \
      -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)' - 2>&1 | \
    { ! grep -v 'warnings\? generated'; }

lint: python lint-firmware
	@clang-format --dry-run --Werror $(C_FILES)
	@$(call tidy,$(filter-out $(FIRMWARE_FILES),$(filter %.c,$(C_FILES))),$(SWITCHES) $(LINT_FLAGS))
	@for page in $(GENERATED_PAGES); do \
	    $(PYTHON) tools/package/operator_table.py $$page | diff docs/$$page.md - || exit; done
	@$(PYTHON) -m ruff check --no-cache .
	@$(PYTHON) -m ruff format --no-cache --check .
	@$(PYTHON) -m mypy --cache-dir "$(INGOT_CACHE)/mypy" $(shell find tools examples -name '*.py')

include $(wildcard tests/*/*.mk)
