"""The headings, code blocks and links of Markdown pages."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.servers.local import CHECKOUT

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    heading: str  # The nearest one above it.
    language: str
    code: str


class Page:
    def __init__(self, name: str) -> None:
        self.name = name
        self.path = CHECKOUT / name
        self.text = self.path.read_text()

    def __str__(self) -> str:
        return self.name

    @property
    def blocks(self) -> list[Block]:
        return [
            Block(_headings(self.text[: match.start()])[-1], match[1], match[2])
            for match in FENCED.finditer(self.text)
        ]

    @property
    def anchors(self) -> set[str]:
        """As GitHub makes them, which numbers a repeated heading."""
        slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in _headings(self.text)]
        return {*slugs, *(f"{slug}-{number}" for slug in slugs for number in range(1, slugs.count(slug)))}

    @property
    def links(self) -> list[tuple[Path, str]]:
        """The file and the anchor of each relative link."""
        targets = re.findall(r"\]\(([^)\s]+)\)", FENCED.sub("", self.text))
        parts = [target.partition("#") for target in targets if "://" not in target]
        return [
            ((self.path.parent / (file or self.path.name)).resolve(), anchor) for file, _, anchor in parts
        ]


def _headings(text: str) -> list[str]:
    return HEADING.findall(FENCED.sub("", text))


def all_pages() -> list[Page]:
    paths = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]
    return [Page(str(path.relative_to(CHECKOUT))) for path in sorted(paths)]
