"""What the manual points to exists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE_PATH = re.compile(
    r"(?<![\w/.-])(?:assistant|helper|tools|memory|core|tests|benchmarks|docker)/[\w./]*"
)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


# The other page names files that its reader is about to write.
@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "extending.md"], ids=lambda page: page.name)
def test_source_paths_exist(page):
    named = {path.rstrip(".").partition("NNNN")[0] for path in SOURCE_PATH.findall(page.read_text("utf-8"))}
    assert [path for path in named if not (ROOT / path).exists()] == []
