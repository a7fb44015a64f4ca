"""The page for trying the model: one reply, which may call this server and nothing else."""

import base64
import hashlib
from importlib.resources import files


def build_page() -> tuple[str, str]:
    """The HTML and its content security policy."""
    style = _read("tgls.reporting", "theme.css") + _read("tgls.serving", "page.css")
    script = _read("tgls.serving", "page.js")
    html = _read("tgls.serving", "page.html")
    html = html.replace("<style></style>", f"<style>{style}</style>")
    html = html.replace("<script></script>", f"<script>{script}</script>")
    return html, (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )


def _read(package: str, name: str) -> str:
    return (files(package) / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
