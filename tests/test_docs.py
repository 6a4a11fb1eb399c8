import re
from pathlib import Path

import pytest

from urbimetry.scripts import reference

ROOT = Path(__file__).resolve().parents[1]


def test_the_references_are_what_the_dialogs_and_docstrings_say():
    for folder, pages in reference.generated_folders().items():
        written = {page.name: page.read_text(encoding="utf-8") for page in folder.iterdir()}
        assert written == pages, "run ./run docs"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
