"""Fills in the template of a page that runs no script and fetches nothing."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from tgls.reporting.differences import differences
from tgls.reporting.figures import show


def render(template: str, /, **values: object) -> str:
    """The template also gets `style`, and `style_hash` for its content security policy."""
    sheets = (files("tgls.reporting") / name for name in ("theme.css", "report.css"))
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    environment = Environment(
        loader=PackageLoader("tgls.reporting", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["show"] = show
    environment.globals["differences"] = differences
    return environment.get_template(template).render(values, style=style, style_hash=style_hash)
