"""The output formats. Each renderer is imported only when it is used."""

from __future__ import annotations

from importlib import import_module

from nnwalk.extras import needs
from nnwalk.render.blocks import Page

SUFFIXES = {
    "text": ".txt",
    "json": ".json",
    "markdown": ".md",
    "latex": ".tex",
    "html": ".html",
    "pdf": ".pdf",
}
FORMATS = tuple(SUFFIXES)
SHORT_NAMES = {"txt": "text", "md": "markdown", "tex": "latex"}
EXTENSIONS = {suffix: name for name, suffix in SUFFIXES.items()}
EXTENSIONS |= {".markdown": "markdown", ".htm": "html"}


def require(format: str) -> None:
    """Refuse a format whose extra is absent, before any work is done."""
    if format == "pdf":
        needs("typst", "pdf")


def render(page: Page, format: str, width: int = 80, ascii: bool = False) -> str | bytes:
    """Bytes for a PDF. `width` and `ascii` are for text."""
    if format == "text":
        from nnwalk.render.terminal import Terminal

        return Terminal(width, ascii).text(page)
    content: str | bytes = import_module(f"nnwalk.render.{format}").document(page)
    return content
