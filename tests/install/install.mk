# Installing from the tarball and from a git clone, outside this tree, and using what is installed.

.PHONY: test-install

INSTALL_PACKAGES = cmake git
TEST_PACKAGES += $(INSTALL_PACKAGES)

test-install: python
	@tools/package/install-packages $(PACKAGES) $(INSTALL_PACKAGES)
	@$(PYTHON) -m pytest -q -rs -p no:cacheprovider tests/install $(ARGS)
