"""The threat model cites tests by name, with spaces for underscores."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
TEXT = (DOCS / "threat-model.md").read_text()
CITATION = re.compile(r"\[([^\]]+)\]\((\.\./tests/[^)]+)\)")


def test_every_cited_test_exists():
    cited = [(f"test_{words.replace(' ', '_')}", DOCS / path) for words, path in CITATION.findall(TEXT)]
    assert cited
    assert [name for name, path in cited if not path.exists() or f"\ndef {name}(" not in path.read_text()] == []


def test_every_claim_cites_a_test():
    tables = re.findall(r"\| Threat \| Defence \| Tests \|\n.*\n((?:\|.*\n)+)", TEXT)
    assert len(tables) == len("STRIDE")
    assert [row for table in tables for row in table.splitlines() if not CITATION.search(row)] == []
