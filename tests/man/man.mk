# Groff tells of a fault in the man page, but succeeds all the same.

.PHONY: lint-man-page
TEST_PACKAGES += groff-base

lint: lint-man-page
lint-man-page:
	@warnings=$$(groff -man -Tutf8 -ww -z tools/package/ingot.1 2>&1) && [ -z "$$warnings" ] || \
	    { echo "$$warnings" >&2; exit 1; }
