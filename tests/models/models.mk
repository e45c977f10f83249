# Whole models against other runtimes, and ONNX's own suite.

.PHONY: test-models test-all-models conformance

test-models: SELECTION = -m "not large"
test-models test-all-models: python
	@$(AGAIN) all
	@$(PYTHON) -m pytest -q -rs -p no:cacheprovider tests/models $(SELECTION) $(ARGS)

conformance: python
	@$(AGAIN) all
	@$(PYTHON) -m tests.models.conformance $(ARGS)
