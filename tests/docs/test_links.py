"""The manual's links to files of the project, and to headings in them."""

import re

import pytest

from tests.docs.manual import PAGES, ROOT, prose_of


def anchors_of(page):
    """As GitHub makes them: lower case, no punctuation, and a hyphen for each space."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each relative link's file and anchor."""
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links_of(page)
        if not (target.is_relative_to(ROOT) and target.exists())
        or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken


def test_each_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links_of(page) if target != page}
    assert set(ROOT.glob("docs/*.md")) <= linked
