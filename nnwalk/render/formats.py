"""The output formats. Each renderer is imported only when it is used."""

from __future__ import annotations

from nnwalk.render.blocks import Page

EXTENSIONS = {".txt": "text", ".json": "json"}
FORMATS = tuple(dict.fromkeys(EXTENSIONS.values()))


def render(page: Page, format: str, width: int = 80, ascii: bool = False) -> str | bytes:
    from nnwalk.render.terminal import Terminal

    return Terminal(width, ascii).text(page)
