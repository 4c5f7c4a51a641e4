"""The links of the manual, and the generated API reference."""

import runpy
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from support.markdown import ROOT, list_anchors, list_links

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@cache
def read_anchors(path):
    return list_anchors(path.read_text("utf-8"))


def list_broken_links(page):
    broken_links = []
    for link in list_links(page.read_text("utf-8")):
        url = urlsplit(link)
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        anchor = unquote(url.fragment)
        if not url.scheme and (not target.exists() or (anchor and anchor not in read_anchors(target))):
            broken_links.append(link)
    return broken_links


def test_list_broken_links_finds_missing_files_and_anchors(tmp_path):
    (tmp_path / "a.md").write_text(
        "# The `Full` solver: 2.5 mm\n\n## Limits\n## Limits\n\n```sh\n# comment [x](code.md)\n```\n\n"
        "| [a](#the-full-solver-25-mm) | [b](a.md#comment) |\n|---|---|\n\n"
        '[c](a.md#limits-1) [d](b.md) ![e](e.png) <img src="f.png"> [g](https://example.org)\n'
    )
    assert list_broken_links(tmp_path / "a.md") == ["a.md#comment", "b.md", "e.png", "f.png"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    assert not list_broken_links(page)


def test_api_reference_is_current():
    expected = runpy.run_path(str(ROOT / "docs/api/generate.py"))["generate_pages"]()
    actual = {path.name: path.read_text("utf-8") for path in (ROOT / "docs/api").glob("*.md")}
    outdated = sorted(name for name in expected | actual if expected.get(name) != actual.get(name))
    assert not outdated, "run python docs/api/generate.py"
