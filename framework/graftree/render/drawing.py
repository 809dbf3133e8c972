"""What all pictures share: fonts, plain text, and saving."""

import contextlib
import functools
import io
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib.style
from matplotlib import font_manager, ft2font
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from graftree.errors import GraftreeWarning

PICTURE_FORMATS = ("svg", "png", "pdf")
BASE_FONT = "DejaVu Sans"  # it comes with matplotlib
FONT_SIZE = 9.0
DPI, MOST_PIXELS, LONGEST_SIDE = 200, 60_000_000, 60_000


@functools.cache
def _covered(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()


def _preference(font: font_manager.FontEntry) -> tuple[bool, bool, bool, str]:
    """Regular before bold, sans before serif, and simplified Chinese before other forms."""
    return font.weight != 400, "Sans" not in font.name, "SC" not in font.name, font.name


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The installed fonts that together cover some texts, and the characters that none has."""
    lacking = {ord(each) for text in texts for each in text if each.isprintable()}
    lacking -= _covered(font_manager.findfont(BASE_FONT))
    families, manager = [BASE_FONT], font_manager.fontManager
    if lacking:  # matplotlib's own list is cached, and misses fonts installed since
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            with contextlib.suppress(OSError, RuntimeError, NotImplementedError):
                manager.addfont(path)
    for font in sorted(manager.ttflist, key=_preference):
        is_usable = font.style == "normal" and "Last Resort" not in font.name
        if lacking and is_usable and lacking & _covered(font.fname):
            families.append(font.name)
            lacking -= _covered(font.fname)
    return families, set(map(chr, lacking))


@contextlib.contextmanager
def drawing_style(texts: Iterable[str], forms: Iterable[str] = PICTURE_FORMATS) -> Iterator[None]:
    """Draw and save within this. A dollar sign is then just that, and any script finds its font."""
    families, lacking = fonts_for(texts)
    if lacking and set(forms) != {"svg"}:  # an SVG's viewer finds its own fonts
        warnings.warn(
            f"No installed font has {''.join(sorted(lacking)[:5])}, so PNG and PDF show boxes. "
            "Install one, such as Noto Sans CJK, or use SVG.",
            GraftreeWarning,
            stacklevel=3,
        )
    # Publishers prefer Type 42 to Type 3, but it holds only TrueType outlines.
    files = [font_manager.findfont(font_manager.FontProperties(family=[name])) for name in families]
    is_truetype = all(file.lower().endswith(".ttf") for file in files)
    style: Any = {
        "font.family": [*families, "sans-serif"],
        "font.size": FONT_SIZE,
        "text.parse_math": False,
        "text.hinting": "none",  # so that text is as wide in every format
        "svg.fonttype": "none",
        "svg.hashsalt": "graftree",
        "pdf.fonttype": 42 if is_truetype else 3,
    }
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def is_wide(character: str) -> bool:
    """As Chinese characters are."""
    return unicodedata.east_asian_width(character) in "WF"


def text_width(text: str, size: float = FONT_SIZE, bold: bool = False) -> float:
    """In points. Wide characters count as squares, whether or not a font here has them."""
    narrow = "".join(each for each in text if not is_wide(each))
    width = size * (len(text) - len(narrow))
    if narrow:
        font = font_manager.FontProperties(size=size, weight="bold" if bold else "normal")
        width += text_to_path.get_text_width_height_descent(narrow, font, ismath=False)[0]
    return float(width)


def picture(figure: Figure, form: str) -> bytes:
    buffer, (width, height) = io.BytesIO(), figure.get_size_inches()
    dpi = min(DPI, (MOST_PIXELS / (width * height)) ** 0.5, LONGEST_SIDE / max(width, height))
    undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}.get(form)
    figure.savefig(buffer, format=form, dpi=dpi, bbox_inches="tight", metadata=undated)
    return buffer.getvalue()
