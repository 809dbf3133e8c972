"""What all pictures share: colours, fonts, and plain text."""

import contextlib
import functools
import io
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib
from matplotlib import font_manager, ft2font
from matplotlib.figure import Figure

from graftree.errors import GraftreeWarning

PICTURE_FORMATS = ("svg", "png", "pdf")
BASE_FONT = "DejaVu Sans"  # it comes with matplotlib
MOST_PIXELS = 60_000_000


@functools.cache
def _covered(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The installed fonts that together cover some texts, and the characters that none has."""
    lacking = {ord(each) for text in texts for each in text if each.isprintable()}
    lacking -= _covered(font_manager.findfont(BASE_FONT))
    families, manager = [BASE_FONT], font_manager.fontManager
    if lacking:  # matplotlib's own list is cached, and misses fonts installed since
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            with contextlib.suppress(OSError, RuntimeError, NotImplementedError):
                manager.addfont(path)
    upright = [
        font
        for font in manager.ttflist
        if font.style == "normal" and "Last Resort" not in font.name
    ]
    for font in sorted(
        upright,
        key=lambda font: (
            font.weight != 400,
            "Sans" not in font.name,
            "SC" not in font.name,
            font.name,
        ),
    ):
        if lacking and lacking & _covered(font.fname):
            families.append(font.name)
            lacking -= _covered(font.fname)
    return families, set(map(chr, lacking))


@contextlib.contextmanager
def drawing_style(texts: Iterable[str]) -> Iterator[None]:
    """Draw and save within this. A dollar sign is then just that, and any script finds its font."""
    families, lacking = fonts_for(texts)
    if lacking:
        warnings.warn(
            f"No installed font has {''.join(sorted(lacking)[:5])}, so PNG and PDF show boxes. "
            "Install one, such as Noto Sans CJK, or use SVG.",
            GraftreeWarning,
            stacklevel=3,
        )
    style: Any = {
        "font.family": [*families, "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,
        "text.usetex": False,
        "text.hinting": "none",  # so that text is as wide in every format
        "svg.fonttype": "none",
        "svg.hashsalt": "graftree",
        "pdf.fonttype": 42,  # publishers refuse Type 3
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def picture(figure: Figure, form: str) -> bytes:
    buffer, (width, height) = io.BytesIO(), figure.get_size_inches()
    dpi = min(150, (MOST_PIXELS / (width * height)) ** 0.5, 60_000 / max(width, height))
    undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}.get(form)
    figure.savefig(buffer, format=form, dpi=dpi, bbox_inches="tight", metadata=undated)
    return buffer.getvalue()
