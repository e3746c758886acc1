"""Tables, and their places in the README and the manual."""

import re
import sys
from collections.abc import Iterable

from .cases import rounded
from .processes import CHECKOUT

DOCS = CHECKOUT / "docs"


def table(heads: list[str], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = [rounded(cell) if isinstance(cell, float) else str(cell or "") for cell in cells]
        return "| " + " | ".join(texts + [""] * (len(heads) - len(texts))) + " |"

    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)])


def publish(marker: str, text: str) -> None:
    """Replaces what stands between <!-- bench: MARKER --> and <!-- end -->."""
    start = f"<!-- bench: {marker} -->\n"
    place = re.compile(re.escape(start) + ".*?(?=<!-- end -->)", re.DOTALL)
    pages = [CHECKOUT / "README.md", *DOCS.glob("*.md")]
    pages = [page for page in pages if place.search(page.read_text())]
    if not pages:
        print(f"no page has a place for the table {marker}", file=sys.stderr)
    for page in pages:
        page.write_text(place.sub(lambda _: f"{start}{text}\n", page.read_text()))
