# Formatters, linters, warnings, and the pages that are generated from the sources.

.PHONY: docs format lint lint-layers lint-man-page test-warnings

LINT_FLAGS = $(CLI_SWITCHES) -Itools/convert -DBUILD_FOLDER=\"build\"
TEST_PACKAGES += clang clang-format clang-tidy libclang-rt-dev groff-base

GENERATED_PAGES = operators coreml tflite

docs: python $(BUILD)/ingot
	@$(BUILD)/ingot --man-page >tools/package/ingot.1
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

# Groff tells of a fault, but succeeds all the same.
lint-man-page:
	@warnings=$$(groff -man -Tutf8 -ww -z tools/package/ingot.1 2>&1) && [ -z "$$warnings" ] || \
	    { echo "$$warnings" >&2; exit 1; }

lint-layers: python
	@$(PYTHON) tests/lint/layers.py

lint: python lint-layers lint-firmware lint-man-page
	@clang-format --dry-run --Werror $(C_FILES)
	@$(call tidy,$(filter-out $(FIRMWARE_FILES),$(filter %.c,$(C_FILES))),$(SWITCHES) $(LINT_FLAGS))
	@for page in $(GENERATED_PAGES); do \
	    $(PYTHON) tools/package/operator_table.py $$page | diff docs/$$page.md - || exit; done
	@$(PYTHON) -m ruff check --no-cache .
	@$(PYTHON) -m ruff format --no-cache --check .
	@$(PYTHON) -m mypy --cache-dir "$(INGOT_CACHE)/mypy" $(shell find tools examples -name '*.py')

# Clang's warnings all come before it generates code.
test-warnings:
	@printf '%s\n' $(filter-out $(FIRMWARE_FILES),$(filter %.c,$(C_FILES))) | xargs -P "$$(nproc)" -n 40 \
	    clang $(LANGUAGE) $(WARNINGS) $(SWITCHES) -Werror -fsyntax-only $(LINT_FLAGS)
	@$(AGAIN) WERROR=1 THREADS=0 CFLAGS=-O0 BUILD=$(BUILD)/no-threads $(BUILD)/no-threads/libingot.so
