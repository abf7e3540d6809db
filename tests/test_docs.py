"""The manual's examples run, print what it says, and its links lead somewhere.

A page's `python` blocks run in order. A `text` block right after one is its output. Code that needs
a server or a cluster is marked `py`, and is only compiled.
"""

import re
from pathlib import Path

import pytest

from nextwave.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted(page for folder in ("", "docs", "examples") for page in (ROOT / folder).glob("*.md"))
EXAMPLE = re.compile(r"^```(python|py)\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.M | re.S)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.M | re.S)


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub("`[^`\n]*`", "", prose(page)))
    return [link for link in found if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@each([page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))])
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "-o", "."]) == 0
    names = {}
    for language, code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        compiled = compile(code, f"an example in {page.name}", "exec")
        if language == "python":
            capsys.readouterr()
            exec(compiled, names)
            assert not shown or capsys.readouterr().out == shown


@each([page for page in PAGES if links(page)])
def test_relative_links_lead_to_a_file_and_its_heading(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= {*links(ROOT / "README.md")}
