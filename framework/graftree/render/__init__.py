"""Trees as text, pictures, pages and code."""

from pathlib import Path

from graftree.errors import GraftreeError, suggestion
from graftree.model import Model

SUFFIXES = {
    **{".txt": "text", ".rules": "rules", ".dot": "dot", ".gv": "dot", ".html": "html"},
    **{".svg": "svg", ".png": "png", ".pdf": "pdf", ".py": "python", ".sql": "sql"},
}
FORMATS = tuple(dict.fromkeys(SUFFIXES.values()))


def format_for(form: str | None, path: Path | None) -> str:
    """The format asked for; or else the one that the file's name suggests; or text."""
    if form is None and path and path.suffix and path.suffix.lower() not in SUFFIXES:
        raise GraftreeError(
            f"Cannot tell the format from the name {path.name}. {suggestion('', FORMATS)}"
        )
    form = form or SUFFIXES.get(path.suffix.lower() if path else "", "text")
    if form not in FORMATS:
        raise GraftreeError(f"There is no format {form!r}. {suggestion(form, FORMATS)}")
    return form


def render(model: Model, form: str, depth: int | None = None, details: bool = False) -> str | bytes:
    """Bytes for PNG and PDF, and otherwise text. A format's libraries load when it is used."""
    if depth is not None and (depth < 0 or form in ("python", "sql")):
        raise GraftreeError("`depth` must be 0 or more, and code always holds the whole tree.")
    match form:
        case "svg" | "png" | "pdf":
            from graftree.render.picture import as_picture

            picture = as_picture(model, form, depth)
            return picture.decode() if form == "svg" else picture
        case "html":
            from graftree.render.html import as_html

            return as_html(model, depth)
        case "python":
            from graftree.render.python import as_python

            return as_python(model)
        case "sql":
            from graftree.render.sql import as_sql

            return as_sql(model)
    from graftree.render.text import as_dot, as_rules, as_text

    if form == "text":
        return as_text(model, depth, details)
    return as_rules(model, depth) if form == "rules" else as_dot(model, depth)
