# Whole models against other runtimes, and ONNX's own suite.

.PHONY: test-models test-all-models conformance

TEST_PACKAGES += graphviz

test-models: SELECTION = -m "not large"
test-models test-all-models: python
	@tools/package/install-packages graphviz
	@$(AGAIN) all
	@$(PYTHON) -m pytest -q -rs -p no:cacheprovider tests/models $(SELECTION) $(ARGS)

conformance: python
	@$(AGAIN) all
	@$(PYTHON) -m tests.models.conformance $(ARGS)
